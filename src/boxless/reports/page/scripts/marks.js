// The list of the user's own marks and answers, the newest first.
const MARKS_AT_A_TIME = 12;
const marked = new Map(given); // by key, in the order in which they were first seen
const undone = new Map(); // what Redo brings back; such a mark keeps its place, so that nothing shifts
const pictureNumbers = new Map([...graphs.questions, ...graphs.cards].map((card) => [placeOf(card), card.picture]));
let marksShown = MARKS_AT_A_TIME;

function undo(key) {
  if (rowAt(key)) undone.set(key, rowAt(key));
  edit({ [key]: given.get(key) ?? null });
}

function drawMark(key, enlarged = false) {
  const row = rowAt(key) ?? undone.get(key) ?? marked.get(key);
  const label = { ...row, predicates: row.predicates.split(" | ") };
  const name = nameOf(label);
  const boxes = (row.object_class ? ROLES : ["subject"]).map((style, at) => ({ style, xyxy: row.boxes.slice(4 * at, 4 * at + 4) }));
  const picture = graphs.pictures[pictureNumbers.get(placeOf(row))];

  const verdict = verdictOf(rowAt(key));
  const said = row.review ? { right: "yes", wrong: "no" }[verdict] : verdict;
  const state = isChanged(key) ? "not yet run" : verdict && "in your table";
  const [action, act] = isChanged(key) ? ["Undo", () => undo(key)]
    : undone.has(key) ? ["Redo", () => edit({ [key]: undone.get(key) })]
      : ["Take back", () => edit({ [key]: null })];
  return html(enlarged ? "article" : "li", { class: "card", "data-key": key },
    picture ? drawPicture(drawFrame(picture, boxes, name), !enlarged && (() => drawMark(key, true)))
      : html("p", { class: "frame note" }, "Not in this page"),
    html("div", { class: "account" },
      drawTriplet(label),
      html("p", { class: "note" }, [placeOf(row), row.review && "review", state].filter(Boolean).join(" · ")),
      html("span", { class: `badge ${verdict ?? ""}` }, said ?? (isChanged(key) ? "taken back" : "undone")),
      !enlarged && html("button", { class: "undo", "aria-label": `${action}: ${name}`, click: act }, action)));
}

function showMarks() {
  for (const change of changes) marked.set(keyOf(change), change);
  const keys = [...marked.keys()].filter((key) => rowAt(key) || given.has(key) || undone.has(key)).reverse();
  byId("marks").hidden = byId("to-marks").hidden = !keys.length;
  if (!byId("marks").open) return;
  const focused = document.activeElement.closest("#marked li")?.dataset.key;
  const items = keys.slice(0, marksShown).map((key) => drawMark(key));
  byId("marked").replaceChildren(...items);
  byId("more-marks").hidden = marksShown >= keys.length;
  items[keys.indexOf(focused)]?.querySelector(".undo").focus({ preventScroll: true });
}

addEventListener("choices", showMarks);
byId("marks").addEventListener("toggle", showMarks);
byId("more-marks").addEventListener("click", () => {
  marksShown += MARKS_AT_A_TIME;
  showMarks();
  byId("marked").children[marksShown - MARKS_AT_A_TIME].querySelector("button").focus();
});
byId("to-marks").addEventListener("click", () => {
  byId("marks").open = true;
  showMarks();
  byId("marks").scrollIntoView();
  byId("marks").querySelector("summary").focus();
});
