// The timeline, which zooms by growing wider than its panel.
const ROWS_AT_A_TIME = 100;
const MOST_PIXELS = 200; // of a second
const NARROW = 16, PICKABLE = 48; // pixels; choosing a narrow bar zooms in until it is pickable
const SIGNS = { yes: "✓", no: "✗" };
const timeline = byId("timeline");
let shownRows = ROWS_AT_A_TIME, zoom = 1;
let bars = new Map(); // by their item's id

const share = (seconds) => `${(100 * seconds) / duration}%`;
const placeOf = ({ start, end }) => ({ left: share(start), width: share(end - start) });
const pixelsPerSecond = () => byId("ticks").getBoundingClientRect().width / duration;
const timeAt = (x) => (x - byId("ticks").getBoundingClientRect().left) / pixelsPerSecond();

function timesInView() {
  const { left } = timeline.getBoundingClientRect();
  return [left + byId("corner").offsetWidth, left + timeline.clientWidth].map(timeAt);
}

function drawBar(item, level) {
  const title = [sentence(item), timesOf(item), figuresOf(item), ANSWERS[item.answer]].filter(Boolean).join(", ");
  const { left, width } = placeOf(item), tone = colourOf(item.tracks.findLast((track) => track !== undefined));
  const bar = html("button", {
    class: item.answer ?? "", title, "aria-label": title,
    style: `left: ${left}; width: ${width}; --level: ${level}; --tone: ${tone}`,
  }, [SIGNS[item.answer], item.rank ?? (item.end - item.start > duration / 9 && item.score?.toFixed(2))].filter(Boolean).join(" "));
  return Object.assign(bar, { item });
}

// Spans that overlap in time lie under each other.
function drawRow({ words: [first, text, last], tracks, items: own }) {
  const ends = [], levels = new Map();
  for (const item of own.toSorted((a, b) => a.start - b.start)) {
    const free = ends.findIndex((end) => end <= item.start);
    levels.set(item, free < 0 ? ends.length : free);
    ends[levels.get(item)] = item.end;
  }
  const thing = (name, track) => (track === undefined ? [name]
    : [`${name}\u00a0`, html("span", { class: "track", style: `--tone: ${colourOf(track)}` }, track)]);
  return html("li", { class: "row" },
    html("div", { class: "label" },
      html("span", { class: "said" }, ...thing(first, tracks[0]), " ", html("b", {}, text), " ", ...thing(last, tracks[1])),
      " ", html("small", { class: "times" }, own.length ? "" : "no moment found")),
    html("div", { class: "lane", style: `--levels: ${ends.length || 1}` }, ...own.map((item) => drawBar(item, levels.get(item)))));
}

// Only rows that have changed are drawn again, since a page may have thousands of bars.
function drawRows() {
  const focused = document.activeElement.item?.id, drawn = [...byId("rows").children];
  const wanted = new Map(rows.slice(0, shownRows).map((row) => [JSON.stringify(row), row]));
  for (const node of drawn) if (!wanted.has(node.content)) node.remove();
  [...wanted].forEach(([content, row], place) => {
    const there = byId("rows").children[place] ?? null;
    if (there?.content !== content) byId("rows").insertBefore(Object.assign(drawRow(row), { content }), there);
  });
  while (byId("rows").children.length > wanted.size) byId("rows").lastChild.remove();
  bars = new Map([...byId("rows").querySelectorAll("button")].map((bar) => [bar.item.id, bar]));
  byId("more").hidden = shownRows >= rows.length;
  byId("timed").hidden = !items.length && !questions.length;
  bars.get(focused)?.focus({ preventScroll: true });
  drawTicks();
}

function drawTicks() {
  if (byId("timed").hidden) return;
  const [from, to] = timesInView(), scale = pixelsPerSecond();
  const steps = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
  const step = steps.find((each) => each * scale >= 70) ?? 3600 * Math.ceil(70 / scale / 3600);
  const ticks = [];
  for (let time = Math.max(step * Math.floor(from / step), 0); time < Math.min(to, duration - 40 / scale); time += step) {
    ticks.push(html("span", { style: `left: ${share(time)}` }, clock(time, +(step < 1))));
  }
  byId("ticks").replaceChildren(...ticks);
}

// The time `about` keeps its place on the screen.
function zoomBy(factor, about) {
  const [from, to] = timesInView(), scale = pixelsPerSecond();
  about ??= from <= now && now <= to ? now : (from + to) / 2;
  zoom = Math.max(zoom * Math.min(factor, MOST_PIXELS / scale), 1);
  const { scrollLeft } = timeline;
  byId("sheet").style.width = `calc(var(--label) + (100% - var(--label)) * ${zoom})`;
  timeline.scrollLeft = scrollLeft + about * (pixelsPerSecond() - scale);
  drawTicks();
}

// Only the timeline scrolls, so that the button that was pressed stays under the finger.
function reveal(item) {
  if (!bars.has(item.id)) {
    shownRows = rows.findIndex((row) => row.items.includes(item)) + ROWS_AT_A_TIME;
    drawRows();
  }
  const width = (item.end - item.start) * pixelsPerSecond();
  if (width < NARROW) zoomBy(PICKABLE / width, item.start);
  const [from, to] = timesInView();
  if (item.start < from || item.end > to) bringIntoView(item.start);
  const row = bars.get(item.id).closest(".row").getBoundingClientRect();
  const top = byId("ruler").getBoundingClientRect().bottom, bottom = timeline.getBoundingClientRect().top + timeline.clientHeight;
  timeline.scrollTop += Math.min(row.top - top, Math.max(row.bottom - bottom, 0));
}

function bringIntoView(time) {
  const [from, to] = timesInView();
  timeline.scrollLeft += (time - from - (to - from) / 5) * pixelsPerSecond();
}

// The view follows the playhead, unless the user has scrolled away from it.
let headAt = 0;
addEventListener("time", () => {
  const [from, to] = timesInView(), isInView = (time) => from <= time && time <= to;
  if (!player.paused && isInView(headAt) && !isInView(now)) bringIntoView(now);
  byId("playhead").style.left = share(Math.min((headAt = now), duration));
  const { time } = moments[sampleAt(now)];
  for (const bar of bars.values()) bar.classList.toggle("current", bar.item.start <= time && time < bar.item.end);
});

filled(timeline, {
  scroll: drawTicks,
  click({ target, clientX }) {
    if (target.item) choose(target.item);
    else if (target.matches(".lane, #ticks span")) seek(timeAt(clientX));
  },
  focusin({ target }) {
    if (!target.item || !target.matches(":focus-visible")) return;
    target.closest(".row").querySelector(".times").textContent = timesOf(target.item);
    target.scrollIntoView({ block: "nearest", inline: "nearest" });
  },
  focusout: ({ target }) => target.item && target.closest(".row").querySelector(".times").replaceChildren(),
}, []);
addEventListener("resize", drawTicks);
byId("closer").onclick = () => zoomBy(2);
byId("further").onclick = () => zoomBy(1 / 2);
byId("whole").onclick = () => zoomBy(0);
byId("more").onclick = () => {
  const first = rows[shownRows];
  shownRows += ROWS_AT_A_TIME;
  redraw();
  bars.get(first.items[0]?.id)?.focus();
};
