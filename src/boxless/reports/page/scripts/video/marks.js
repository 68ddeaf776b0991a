// The user's marks, which this browser keeps for each clip of the folder of results.
// Pages from the disk share one storage, as do all that one port serves. So a key names the folder.
const STORE = `boxless marks ${clip.results} `;
const OWN = STORE + clip.id;

// By store: a clip's name, whether it is `complete`, and its `marks` by key.
// A mark is { words, start, end, answer }. It knows no track, since labels.csv does not.
let clips = new Map();
let undoable = []; // this clip as it was before each change
let isUnsaved = false;

const ownClip = () => ({ complete: false, marks: {}, ...clips.get(OWN), ...clip });

function loadClips() {
  if (isUnsaved) return;
  try {
    const stores = Object.keys(localStorage).filter((store) => store.startsWith(STORE));
    clips = new Map(stores.map((store) => [store, JSON.parse(localStorage.getItem(store))]));
    if (clips.has(OWN)) clips.set(OWN, ownClip()); // under the name that the latest run gave it
  } catch {
    isUnsaved = true;
  }
}

function keepClip(store, kept) {
  const isEmpty = !kept.complete && !Object.keys(kept.marks).length;
  if (isEmpty) clips.delete(store);
  else clips.set(store, kept);
  try {
    if (isEmpty) localStorage.removeItem(store);
    else localStorage.setItem(store, JSON.stringify(kept));
  } catch {
    isUnsaved = true;
  }
  dispatchEvent(new Event("marks"));
}

function changeClip(change) {
  const before = ownClip(), after = { ...before, ...change };
  if (JSON.stringify(after) === JSON.stringify(before)) return;
  undoable.push(before);
  keepClip(OWN, after);
}

const putMark = (key, { words, start, end, answer }) =>
  changeClip({ marks: { ...ownClip().marks, [key]: { words, start, end, answer } } });

function removeMark(key) {
  const { [key]: _, ...marks } = ownClip().marks;
  changeClip({ marks });
}

const undo = () => undoable.length && keepClip(OWN, undoable.pop());

// After a change in another tab, or one made while this page waited for Back.
function catchUp() {
  const before = JSON.stringify(ownClip());
  loadClips();
  if (JSON.stringify(ownClip()) !== before) undoable = [];
  dispatchEvent(new Event("marks"));
}
addEventListener("storage", catchUp);
addEventListener("pageshow", ({ persisted }) => persisted && catchUp());
