// The corrections: the rows that the run was given, under the changes made in this browser.
const graphs = dataIn("data");
const CORNERS = ["x1", "y1", "x2", "y2"];
const STORE = `boxless ${graphs.dataset} ${location.pathname}`;
const FIRST_DOWNLOAD = "corrections.csv";

// A review asks about a pair, and a correction about a pair and a label.
const keyOf = ({ video, frame, subject_class, object_class, predicates, review, boxes }) => JSON.stringify(
  [video, frame, subject_class, object_class, review || predicates, boxes.map((at) => at.toFixed(1))]);
const given = new Map(graphs.corrections.map((row) => [keyOf(row), row]));
const keysByRow = new Map(graphs.corrections.map((row) => [row.row, keyOf(row)]));

// Oldest first. Each is a row, with the verdict that it `was` and the `downloads` that hold it.
// No verdict is null.
let changes = [];
let current = given;

const rowAt = (key) => current.get(key);
const verdictOf = (row) => row?.verdict ?? null;
const isChanged = (key) => verdictOf(rowAt(key)) !== verdictOf(given.get(key));

function rowOf({ video, frame, subject_class, object_class, predicates }, boxes, review) {
  return { video, frame, subject_class, object_class, predicates: predicates.join(" | "), boxes, review };
}

// A change holds only while its row says what it said then, so an edited table wins. So it is in
// corrections/downloads.py. Returns the changes that hold.
function replay() {
  current = new Map(given);
  return changes.filter((change) => {
    const key = keyOf(change);
    if (verdictOf(rowAt(key)) !== change.was) return false;
    if (change.verdict) current.set(key, change);
    else current.delete(key);
    return true;
  });
}

function keep() {
  replay();
  try {
    localStorage.setItem(STORE, JSON.stringify(changes));
  } catch {
    byId("unsaved").hidden = false;
  }
  dispatchEvent(new Event("choices"));
}

// By key: a row, or null to take one back.
function edit(rows) {
  byId("overruled").hidden = true;
  for (const [key, row] of Object.entries(rows)) {
    const undownloaded = changes.find((change) => !change.downloads.length && keyOf(change) === key);
    const was = undownloaded ? undownloaded.was : verdictOf(rowAt(key));
    changes = changes.filter((change) => change !== undownloaded);
    if (was !== verdictOf(row)) changes.push({ ...(rowAt(key) ?? row), verdict: verdictOf(row), was, downloads: [] });
  }
  keep();
}

function storedChanges() {
  try {
    const stored = JSON.parse(localStorage.getItem(STORE)) ?? [];
    // Earlier pages kept rows by key, and not what they replaced.
    return Array.isArray(stored) ? stored
      : Object.values(stored).filter(Boolean).map((row) => ({ ...row, was: null, downloads: [] }));
  } catch {
    return []; // and `keep` says that nothing can be kept
  }
}

// Once the run has read a download, the files alone speak for its changes.
function loadChanges() {
  const wasRead = (name) => (name === FIRST_DOWNLOAD ? graphs.has_table
    : graphs.downloads.some((read) => read.startsWith(name.replace(/\.csv$/, ""))));
  changes = storedChanges().filter(({ downloads }) => !downloads.some(wasRead));
  const wanted = new Map(changes.map((change) => [keyOf(change), change.verdict]));
  const holding = replay();
  const retyped = retypedKeys();
  changes = holding.filter((change) => !retyped.has(keyOf(change)));
  keep();
  const lost = [...wanted].filter(([key, verdict]) => !retyped.has(key) && verdictOf(rowAt(key)) !== verdict).length + retyped.size;
  byId("overruled").hidden = !lost;
  byId("overruled").textContent = `Your table was edited since, and overrules ${counted(lost, "mark")} made in this browser.`;
}

// Only the first download is a table. Later ones lie beside it, so none replaces what a user typed.
function nextDownload() {
  if (changes.every(({ downloads }) => downloads.length)) return changes.at(-1).downloads.at(-1);
  if (!graphs.has_table && changes.every(({ downloads }) => !downloads.length)) return FIRST_DOWNLOAD;
  return `${graphs.dataset}.changes.${new Date().toISOString().replace(/[-:.]/g, "")}.csv`;
}

function download() {
  const name = nextDownload();
  for (const { downloads } of changes) if (!downloads.includes(name)) downloads.push(name);
  const isTable = name === FIRST_DOWNLOAD;
  const corners = ["subject", "object"].flatMap((role) => CORNERS.map((corner) => `${role}_${corner}`));
  const header = ["video", "frame", "subject", "object", "verdict", ...corners, "predicates", "origin"];
  const lines = changes.map((row) => [
    row.video, row.frame || "", row.subject_class, row.object_class, row.verdict ?? row.was, ...row.boxes,
    row.predicates, row.review ? "review" : "gallery",
    ...(isTable ? [] : [!row.was ? "added" : row.verdict ? "reversed" : "removed", row.downloads[0]]),
  ]);
  if (!isTable) header.push("report_change", "first_download");
  downloadCsv(name, header, lines);
  keep();
}

addEventListener("choices", () => {
  const answers = [...current.values()].filter((row) => row.review).length;
  const unrun = [...new Set(changes.map(keyOf))].filter(isChanged).length;
  byId("chosen").textContent = `${counted(current.size - answers, "correction")}, ${counted(answers, "answer")}.`
    + (unrun ? ` ${counted(unrun, "change")} not yet run.` : "");
  byId("download").disabled = byId("discard").hidden = !changes.length;
});
// From another tab, which may show another run: so nothing is dropped, or written back.
addEventListener("storage", ({ key }) => {
  if (key !== STORE) return;
  changes = storedChanges();
  replay();
  dispatchEvent(new Event("choices"));
});
byId("download").addEventListener("click", download);
byId("discard").addEventListener("click", () => {
  if (!confirm("Discard the changes made in this browser since the last run?")) return;
  changes = [];
  keep();
});
