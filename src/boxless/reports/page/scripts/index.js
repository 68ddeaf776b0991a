// A study's totals: a row for each thing found in each clip, and one for a clip that has none.
const ROWS_AT_A_TIME = 100, STARTS_AT_FIRST = 4;
const { triplets, clips } = dataIn("data");
const form = byId("filter");
const sorters = [...document.querySelectorAll("#totals thead button")];
const titles = Object.fromEntries(sorters.map(({ value, textContent }) => [value, textContent]));
const FIGURES = {
  count: (count) => count.toLocaleString("en"),
  total_seconds: clock,
  share: (share) => `${(100 * share).toFixed(1)}%`,
  mean_seconds: clock,
};
let sort = "video";

// A file's name has words between its dots and dashes too, as in day-1/cage.3.mp4.
const spaced = (name) => name.replace(/[^\p{L}\p{M}\p{N}]/gu, " ");
const byName = new Intl.Collator("en", { numeric: true }).compare;
const ranksOf = (names) => new Map([...names].sort(byName).map((name, rank) => [name, rank]));
const [videoRanks, textRanks] = [clips.map(({ name }) => name), triplets].map(ranksOf);

// A row's `video` and `text` are ranks, so that every column sorts as numbers.
function rowsOf(clip, fitting, nothing) {
  const video = videoRanks.get(clip.name);
  const row = (said, figures) => ({ ...figures, clip, said, video, text: textRanks.get(said) });
  if (clip.fault) return [row(clip.fault, {})];
  const found = clip.found.filter(({ triplet }) => fitting.has(triplet));
  if (!found.length) return [row(nothing, { count: 0, total_seconds: 0, share: 0 })];
  return found.map((figures) => row(triplets[figures.triplet], figures));
}

function drawStarts({ clip, said, starts }) {
  const link = (t) => html("a", {
    href: clip.link + asFragment({ t: `${t}`, q: said }), "aria-label": `${said} in ${clip.name} at ${clock(t)}`,
  }, clock(t));
  const rest = starts.slice(STARTS_AT_FIRST);
  function showRest({ target }) {
    const links = rest.map(link);
    target.replaceWith(...links);
    links[0].focus();
  }
  return [...starts.slice(0, STARTS_AT_FIRST).map(link),
    rest.length > 0 && html("button", { type: "button", click: showRest }, `${rest.length} more`)];
}

function drawRow(row) {
  const { clip, said, starts } = row;
  const name = html("th", { class: "video", scope: "row" }, clip.fault ? clip.name : html("a", { href: clip.link }, clip.name));
  if (clip.fault) {
    return html("tr", {}, name, html("td", { class: "text", colspan: 6 }, html("span", { class: "badge wrong" }, "failed"), " ", said));
  }
  const cell = (column, ...content) => html("td", { class: column, "data-title": titles[column] }, ...content);
  return html("tr", { class: starts ? "" : "zero" }, name, html("td", { class: "text" }, said),
    ...Object.entries(FIGURES).map(([column, written]) => (column in row ? cell(column, written(row[column])) : cell(column))),
    cell("first_onset", ...(starts ? drawStarts(row) : [])));
}

const showRows = inParts(byId("rows"), byId("more"), ROWS_AT_A_TIME, drawRow);

function show(count) {
  const [what, where] = [form.q.value, spaced(form.clip.value)].map(wordsOf);
  const fitting = new Set([...triplets.keys()].filter((place) => hasWords(triplets[place], what)));
  const nothing = fitting.size === 1 ? triplets[[...fitting][0]] : what.length ? "nothing with these words" : "no events";
  // A mistyped word must not give a table of zeros.
  const isUnknown = what.length > 0 && !fitting.size;
  const chosen = isUnknown ? [] : clips.filter(({ name }) => hasWords(spaced(name), where));

  const column = sort.replace(/^-/, ""), sign = sort === column ? 1 : -1;
  const lacks = (row) => row[column] === undefined; // and comes last in either direction
  const rows = chosen.flatMap((clip) => rowsOf(clip, fitting, nothing))
    .sort((a, b) => lacks(a) - lacks(b) || sign * (a[column] - b[column]) || a.video - b.video);
  for (const { value, parentNode } of sorters) parentNode.ariaSort = value !== column ? null : sign > 0 ? "ascending" : "descending";

  const having = new Set(rows.filter((row) => row.count).map((row) => row.clip)).size;
  const failed = chosen.filter(({ fault }) => fault).length;
  byId("found").textContent = isUnknown ? "No clip has an event with these words."
    : `${counted(chosen.length, "clip")}: ${having.toLocaleString("en")} with events, `
      + `${(chosen.length - having - failed).toLocaleString("en")} without${failed ? `, ${failed} failed` : ""}.`;
  showRows(rows, count);
}

function change() {
  show();
  putInAddress({ q: form.q.value, clip: form.clip.value, sort: sort === "video" ? "" : sort, rows: "" });
}

// Amounts start with the largest, and names and times with the first.
for (const button of sorters) {
  const [first, second] = button.value in FIGURES ? [`-${button.value}`, button.value] : [button.value, `-${button.value}`];
  button.addEventListener("click", () => {
    sort = sort === first ? second : first;
    change();
  });
}
form.addEventListener("input", change);
form.addEventListener("submit", (event) => event.preventDefault());
// So that Back from a clip finds its row.
byId("more").addEventListener("click", () => putInAddress({ rows: byId("rows").childElementCount }));
followAddress((address) => {
  [form.q.value, form.clip.value] = [address.q ?? "", address.clip ?? ""];
  sort = Object.hasOwn(titles, address.sort?.replace(/^-/, "")) ? address.sort : "video";
  show(Math.max(Number(address.rows) || 0, ROWS_AT_A_TIME));
});
