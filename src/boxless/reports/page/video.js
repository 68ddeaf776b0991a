// A video's page. Users' words only ever become text nodes, never markup.
const ROWS_AT_A_TIME = 100;
const UNCOLOURED = "#C3CAD9";
const GRAPH = { width: 400, node: 104, line: 15, gap: 22 };
const { duration, colours, phrases, events } = JSON.parse(byId("data").textContent);
const moments = JSON.parse(byId("moments").textContent);
const player = byId("player");
let found = [], bars = [], now = 0, drawn = null;

const colourOf = (track) => colours[track] ?? UNCOLOURED;
const share = (seconds) => `${(100 * seconds) / duration}%`;
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

// A thing is [track, name]. Some predicates read from the object to the subject.
function inOrder(subject, predicate, object) {
  const { text, reversed } = phrases[predicate];
  return reversed ? [object, text, subject] : [subject, text, object];
}
function sentence(...triplet) {
  const [first, text, last] = inOrder(...triplet);
  return `${first[1]} ${first[0]} ${text} ${last[1]} ${last[0]}`;
}

// The timeline has a row for each triplet of tracks.
const rows = new Map();
for (const [subject, predicate, object, start, end, score] of events) {
  const triplet = [subject, predicate, object], text = sentence(...triplet);
  const key = `${subject[0]} ${predicate} ${object[0]}`;
  if (!rows.has(key)) rows.set(key, { triplet, text, spans: [] });
  rows.get(key).spans.push({ start, end, score });
}

function drawRow({ triplet, text, spans }) {
  const [first, words, last] = inOrder(...triplet);
  const thing = ([track, name]) =>
    [`${name}\u00a0`, html("span", { class: "track", style: `--tone: ${colourOf(track)}` }, track)];
  const buttons = spans.map(({ start, end, score }) => {
    const title = `${text}, ${clock(start)} to ${clock(end)}, score ${score.toFixed(2)}`;
    const style = `left: ${share(start)}; width: ${share(end - start)}`;
    const button = html("button", { type: "button", title, "aria-label": title, style });
    if (end - start > duration / 9) button.append(score.toFixed(2));
    button.onclick = () => seek(start);
    bars.push({ button, start, end });
    return button;
  });
  return html("li", { class: "row" },
    html("span", { class: "said" }, ...thing(first), " ", html("b", {}, words), " ", ...thing(last)),
    html("div", { class: "lane", style: `--tone: ${colourOf(triplet[2][0])}` }, ...buttons));
}

function showMore() {
  const count = byId("rows").children.length;
  const added = found.slice(count, count + ROWS_AT_A_TIME).map(drawRow);
  byId("rows").append(...added);
  byId("more").hidden = count + added.length === found.length;
  show(now);
  return added;
}

function filter() {
  const wanted = wordsOf(byId("search").value);
  found = [...rows.values()].filter(({ text }) => hasWords(text, wanted));
  const count = found.reduce((sum, { spans }) => sum + spans.length, 0);
  byId("count").textContent = wanted.length ? `${count} of ${events.length}` : count;
  byId("rows").replaceChildren();
  bars = [];
  showMore();
}

function drawRuler() {
  const steps = [0.5, 1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600];
  const step = steps.find((each) => duration / each <= 6) ?? 3600 * Math.ceil(duration / 21600);
  for (let time = 0; time < 0.88 * duration; time += step) {
    byId("ticks").append(html("span", { style: `left: ${share(time)}` }, clock(time, +(step < 1))));
  }
}

function drawNode([track, name], x, y) {
  const { node } = GRAPH;
  return svg("g", { class: "node", transform: `translate(${x} ${y})` },
    svg("title", {}, `${name} ${track}`),
    svg("rect", { x: -node / 2, y: -13, width: node, height: 26, rx: 13, fill: colourOf(track) }),
    svg("text", { y: 4 }, `${shortened(name, 13 - `${track}`.length)} ${track}`));
}

// Subjects stand on the left and objects on the right, and each edge has a level of its own.
function drawGraph({ time, nodes, edges }) {
  const { width, node, line, gap } = GRAPH, names = new Map(nodes);
  const thing = (track) => [track, names.get(track)];
  const levels = [], rights = new Map(), lefts = new Map();
  let height = 0;
  for (const [subject, object, said] of [...edges].sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    height += said.length * line + gap;
    const y = height - 15;
    levels.push({ subject, object, said, y });
    lefts.set(subject, [...(lefts.get(subject) ?? []), y]);
    if (!rights.has(object)) rights.set(object, y);
  }
  for (const [track, ys] of lefts) lefts.set(track, (ys[0] + ys.at(-1)) / 2);

  const lines = levels.map(({ subject, object, said, y }) => {
    const [from, to, end] = [lefts.get(subject), rights.get(object), width - node];
    const path = `M${node} ${from}c14 0 6 ${y - from} 20 ${y - from}H${end - 20}c14 0 6 ${to - y} 20 ${to - y}`;
    const labels = said.map(([predicate, score], place) => {
      const { text, reversed } = phrases[predicate];
      const words = `${shortened(text, 17)} ${score.toFixed(2)}`;
      return svg("text", { x: width / 2, y: y - 5 - (said.length - 1 - place) * line },
        svg("title", {}, sentence(thing(subject), predicate, thing(object))),
        reversed ? `← ${words}` : `${words} →`);
    });
    return svg("g", { class: "edge" }, svg("path", { d: path }), ...labels);
  });
  const places = [
    ...[...lefts].map(([track, y]) => [track, node / 2 + 1, y]),
    ...[...rights].map(([track, y]) => [track, width - node / 2 - 1, y]),
  ];
  if (!edges.length) {
    nodes.forEach(([track], n) => {
      places.push([track, ((n % 3) + 0.5) * (width / 3), 20 + 40 * Math.floor(n / 3)]);
    });
    height = 40 * Math.ceil(nodes.length / 3);
  }
  const told = levels.flatMap(({ subject, object, said }) =>
    said.map(([predicate]) => sentence(thing(subject), predicate, thing(object))));
  const label = (told.length ? told : nodes.map(([track, name]) => `${name} ${track}`)).join("; ");
  byId("graph").replaceChildren(...lines, ...places.map(([n, x, y]) => drawNode(thing(n), x, y)));
  for (const text of byId("graph").querySelectorAll(".node text")) {
    if (text.getComputedTextLength() <= node - 12) continue; // fonts differ in width
    text.setAttribute("textLength", node - 12);
    text.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
  filled(byId("graph"), { viewBox: `0 0 ${width} ${height || 1}`, "aria-label": label }, []);
  byId("nothing").hidden = nodes.length > 0;
  byId("sampled").textContent = `at ${clock(time)}`;
}

// An event starts halfway between two samples, or at a cut, and there the later one wins.
function nearest(time) {
  let [low, high] = [0, moments.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    const [before, after] = [moments[middle], moments[middle + 1]];
    const change = before.shot === after.shot ? (before.time + after.time) / 2 : after.time;
    if (time + 0.002 < change) high = middle;
    else low = middle + 1;
  }
  return moments[low];
}

function show(time) {
  now = time;
  byId("timeline").style.setProperty("--now", share(Math.min(time, duration)));
  const moment = nearest(time);
  for (const { button, start, end } of bars) {
    button.classList.toggle("current", start <= moment.time && moment.time < end);
  }
  if (moment !== drawn) drawGraph((drawn = moment));
}

function seek(time) {
  player.currentTime = time;
  show(time);
}

function follow() {
  show(player.currentTime);
  if (!player.paused) requestAnimationFrame(follow);
}

player.onplay = follow;
player.onseeking = () => show(player.currentTime);
player.onerror = () => (byId("unplayable").hidden = false);
if (player.error) player.onerror();
byId("search").oninput = filter;
byId("more").onclick = () => showMore()[0].querySelector("button").focus();
byId("timeline").onclick = ({ target, clientX }) => {
  const lane = !target.closest("button") && target.closest(".lane")?.getBoundingClientRect();
  if (lane) seek((duration * (clientX - lane.left)) / lane.width);
};
drawRuler();
followAddress(({ t, q }) => {
  byId("search").value = q ?? "";
  filter();
  seek(Number(t) || 0);
});
