// The events as marked, in a row for each triplet of tracks. A draft has a row for each question.
let items = []; // the found events, and the marks that belong to none of them
let rows = []; // that pass the filter
let inTurn = []; // their items, in the order of Next

function arrange() {
  const { marks } = ownClip(), foundKeys = new Set(found.map(({ key }) => key));
  const own = Object.keys(marks).filter((key) => !foundKeys.has(key)).map((key) => ({ id: key, key, tracks: [] }));
  items = [...own, ...found].map((item) => ({ ...item, ...marks[item.key] }));

  const all = new Map();
  function rowOf({ words, tracks = [] }) {
    const row = { words, tracks: isDraft ? [] : tracks, items: [] }, key = JSON.stringify(row);
    return all.get(key) ?? all.set(key, row).get(key);
  }
  for (const words of questions) rowOf({ words: words.map(plain) });
  for (const item of items) rowOf(item).items.push(item);

  const wanted = wordsOf(plain(byId("search").value));
  const byStart = (a, b) => a.start - b.start;
  const byRank = (a, b) => (a.rank ?? items.length) - (b.rank ?? items.length) || byStart(a, b);
  rows = [...all.values()].filter((row) => hasWords(sentence(row), wanted));
  inTurn = rows.flatMap((row) => row.items.sort(isDraft ? byRank : byStart));
  if (!isDraft) inTurn.sort(byStart);
  byId("count").textContent = wanted.length ? `${inTurn.length} of ${items.length}` : items.length;
}

const figuresOf = ({ rank, score }) =>
  (score === undefined ? "your own mark" : `${rank ? `rank ${rank}, ` : ""}score ${score.toFixed(2)}`);
