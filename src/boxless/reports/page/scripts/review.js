// The review: one match of the random sample at a time, and the precision that the answers give.
const Z = 1.959964;

// As `interval` in corrections/review.py.
function interval(right, reviewed, matches) {
  if (reviewed === matches) return [right / reviewed, right / reviewed];
  const spread = Z ** 2 * (matches - reviewed) / (matches - 1) / reviewed;
  return [-1, 1].map((side) => {
    const share = Math.min(Math.max((right + side / 2) / reviewed, 0), 1);
    const reach = Math.sqrt(spread * share * (1 - share) + spread ** 2 / 4);
    return (share + spread / 2 + side * reach) / (1 + spread);
  });
}

const answerRows = graphs.questions.map((question) => rowOf(question, question.marks.flatMap(({ xyxy }) => xyxy), true));

// Up to the first that is missing.
function answers() {
  const verdicts = answerRows.map((row) => rowAt(keyOf(row))?.verdict);
  return verdicts.slice(0, [...verdicts, undefined].indexOf(undefined));
}

function answer(verdict) {
  const row = answerRows[answers().length - (verdict ? 0 : 1)];
  if (row) edit({ [keyOf(row)]: verdict && { ...row, verdict } });
}

function showReview() {
  const own = answers();
  const { matches } = graphs.estimate;
  const reviewed = graphs.estimate.reviewed + own.length;
  const right = graphs.estimate.right + own.filter((verdict) => verdict === "right").length;
  const [share, lower, upper] = [right / reviewed, ...interval(right, reviewed, matches)].map((at) => (100 * at).toFixed(1));
  byId("estimate").textContent = !reviewed ? "No match has been reviewed yet."
    : `Precision ${share}%, and between ${lower}% and ${upper}% with 95% confidence: ${right} right of ${reviewed} reviewed.`;

  const question = graphs.questions[own.length];
  const end = reviewed === matches ? "There is no other match to review."
    : "That is all that this page holds. Download your answers and run again for more.";
  byId("question").replaceChildren(...(!question ? [html("p", {}, end)] : [
    drawTriplet(question),
    html("p", { class: "note" }, `Match ${reviewed + 1} of ${matches} · ${placeOf(question)}`),
    html("p", {}, `Is this true of the ${question.subject_class} in the blue box${
      question.object_class && ` and the ${question.object_class} in the orange one`}?`),
  ]));
  byId("sampled").replaceChildren(...(question ? [drawFrame(graphs.pictures[question.picture], question.marks, nameOf(question))] : []));
  // Not `disabled`, which would drop the focus.
  for (const [id, usable] of [["yes", question], ["no", question], ["undo", own.length]]) {
    byId(id).setAttribute("aria-disabled", !usable);
  }
}

const REPLIES = { yes: "right", no: "wrong", undo: null };
const DOUBLE_TAP = 350; // milliseconds; not every browser counts taps in `detail`
let lastClick = -Infinity;
for (const [id, verdict] of Object.entries(REPLIES)) {
  byId(id).addEventListener("click", ({ detail, timeStamp }) => {
    if (!detail) return answerInSight(verdict); // by a key
    if (timeStamp - lastClick > DOUBLE_TAP) answer(verdict);
    lastClick = timeStamp;
  });
}

// The focus stays here when the page is scrolled away. A key then only brings the match back.
function answerInSight(verdict) {
  const picture = byId("sampled").firstChild;
  if (picture && !isInSight(picture)) picture.scrollIntoView({ block: "center" });
  else answer(verdict);
}
const reply = (id) => () => answerInSight(REPLIES[id]);
byId("review").addEventListener("keydown", onKeys({ y: reply("yes"), n: reply("no"), u: reply("undo") }));
addEventListener("choices", showReview);
