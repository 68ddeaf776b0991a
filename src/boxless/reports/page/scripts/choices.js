// The table of corrections: the rows that the run was given, under the edits made in this browser.
const graphs = dataIn("data");
const CORNERS = ["x1", "y1", "x2", "y2"];
const STORE = `boxless ${graphs.dataset} ${location.pathname}`;

// A review asks about a pair, and a correction about a pair and a label.
const keyOf = ({ video, frame, subject_class, object_class, predicates, review, boxes }) => JSON.stringify(
  [video, frame, subject_class, object_class, review || predicates, boxes.map((at) => at.toFixed(1))]);
const given = new Map(graphs.corrections.map((row) => [keyOf(row), row]));
const keysByRow = new Map(graphs.corrections.map((row) => [row.row, keyOf(row)]));
let edits = {}; // by key: a row, or null for one that was taken back

const rowAt = (key) => (key in edits ? edits[key] : given.get(key));

function rowOf({ video, frame, subject_class, object_class, predicates }, boxes, review) {
  return { video, frame, subject_class, object_class, predicates: predicates.join(" | "), boxes, review, notes: {} };
}

function edit(changes) {
  edits = Object.fromEntries(Object.entries({ ...edits, ...changes })
    .filter(([key, row]) => row?.verdict !== given.get(key)?.verdict));
  try {
    localStorage.setItem(STORE, JSON.stringify(edits));
  } catch {
    byId("unsaved").hidden = false;
  }
  dispatchEvent(new Event("choices"));
}

function loadEdits() {
  try {
    edits = JSON.parse(localStorage.getItem(STORE)) ?? {};
  } catch {
    edits = {}; // and `edit` says that nothing can be kept
  }
  edit({});
}

const allRows = () => [...new Set([...given.keys(), ...Object.keys(edits)])].map(rowAt).filter(Boolean);

// Quoted, and with a mark before any text that a spreadsheet would run as a formula.
const asCell = (value) => (typeof value === "number" ? value
  : `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`);

function download() {
  const rows = allRows();
  const notes = [...new Set(rows.flatMap((row) => Object.keys(row.notes)))];
  const corners = ["subject", "object"].flatMap((role) => CORNERS.map((corner) => `${role}_${corner}`));
  const header = ["video", "frame", "subject", "object", "verdict", ...corners, "predicates", "origin", ...notes];
  const lines = rows.map((row) => [
    row.video, row.frame || "", row.subject_class, row.object_class, row.verdict, ...row.boxes,
    row.predicates, row.review ? "review" : "gallery", ...notes.map((name) => row.notes[name] ?? ""),
  ].map(asCell));
  // Without the byte-order mark, Excel misreads any accent.
  const file = new Blob(["\ufeff", [header, ...lines].join("\r\n"), "\r\n"], { type: "text/csv" });
  html("a", { href: URL.createObjectURL(file), download: "corrections.csv" }).click();
}

addEventListener("choices", () => {
  const rows = allRows();
  const answers = rows.filter((row) => row.review).length;
  const changes = Object.keys(edits).length;
  byId("chosen").textContent = `${counted(rows.length - answers, "correction")}, ${counted(answers, "answer")}.`
    + (changes ? ` ${counted(changes, "change")} not yet run.` : "");
  byId("download").disabled = !rows.length && !changes;
  byId("discard").hidden = !changes;
});
addEventListener("storage", ({ key }) => key === STORE && loadEdits()); // from another tab
byId("download").addEventListener("click", download);
byId("discard").addEventListener("click", () => {
  if (!confirm("Discard the changes made in this browser since the last run?")) return;
  edits = {};
  edit({});
});
