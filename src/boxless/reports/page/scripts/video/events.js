// What was found in the video, and how it reads.
const { duration, colours, phrases, events, questions, isDraft, clip, reader } = dataIn("data");
const moments = dataIn("moments");
const colourOf = (track) => colours[track] ?? "#C3CAD9";
const between = (low, value, high) => Math.min(Math.max(value, low), high);
const timesOf = ({ start, end }) => `${clock(start)} to ${clock(end)}`;

// A thing is [track, name]. Some predicates read from the object to the subject.
// An action with no object has its subject's track twice.
function inOrder(subject, predicate, object) {
  const { text, reversed } = phrases[predicate];
  if (subject[0] === object[0]) return [subject, text, []];
  return reversed ? [object, text, subject] : [subject, text, object];
}

// Words are spelt as the reader of labels.csv spells them, so that both see the same triplets.
const plain = (word = "") => wordsOf(word.normalize("NFKC")).join(" ").replace(/[. ]+$/, "");
function worded(...triplet) {
  const [first, text, last] = inOrder(...triplet);
  return { words: [first[1], text, last[1]].map(plain), tracks: [first[0], last[0]] };
}
const sentence = ({ words: [first, text, last], tracks = [] }) =>
  [first, tracks[0], text, last, tracks[1]].filter((part) => part || part === 0).join(" ");

// An event's mark is kept under its `key`, which another run gives to the same find.
const found = events.map(([subject, predicate, object, start, end, score, rank], id) => {
  const triplet = [subject, predicate, object], said = worded(...triplet);
  return { id, key: JSON.stringify([...said.words, start, end]), triplet, ...said, start, end, score, rank };
});

// The place of the sample that is shown at a time.
// An event starts halfway between two samples, or at a cut, and there the later one wins.
function sampleAt(time) {
  let [low, high] = [0, moments.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    const [before, after] = [moments[middle], moments[middle + 1]];
    const change = before.shot === after.shot ? (before.time + after.time) / 2 : after.time;
    if (time + 0.002 < change) high = middle;
    else low = middle + 1;
  }
  return low;
}
