// A label's candidates: singling one out, and marking it right or wrong.
const COLUMNS = {
  score: ["Score", "How well the pair fits the label, by the matcher"],
  subject_score: ["Subj.", "How well its subject fits the label"],
  confidence: ["Conf.", "The detector's confidence in the object"],
  iou: ["IoU", "Its overlap with the nearest true pair; true from 0.5"],
};

const pairName = ({ subject, object }) => (subject === object ? `${subject} alone` : `${subject} → ${object}`);

function correctionOf(card, { subject, object }) {
  const boxOf = (number) => card.marks.find(({ detection }) => detection === number).xyxy;
  return rowOf(card, [...boxOf(subject), ...boxOf(object)], false);
}

// Its own key, then those of given rows that fit it with other boxes, as of another detector.
const keysOf = (card, candidate) =>
  [keyOf(correctionOf(card, candidate)), ...(candidate.rows ?? []).map((row) => keysByRow.get(row))];
const saidOf = (card, candidate) => keysOf(card, candidate).map(rowAt).find(Boolean);

// The keys of marks on pairs for which the table has since gained a row, with boxes of its own.
const retypedKeys = () => new Set(graphs.cards.flatMap((card) => card.candidates
  .filter((candidate) => candidate.rows)
  .map((candidate) => keysOf(card, candidate))
  .filter(([own, ...others]) => rowAt(own) && isChanged(own) && others.some((key) => key !== own && rowAt(key)))
  .map(([own]) => own)));

// A null verdict takes the mark back.
function mark(card, candidates, verdict) {
  edit(Object.fromEntries(candidates.flatMap((candidate) => {
    const [own, ...others] = keysOf(card, candidate);
    const row = verdict && { ...correctionOf(card, candidate), verdict };
    return [...others.map((key) => [key, null]), [own, row]];
  })));
}

function toggle(card, candidate, verdict) {
  if (saidOf(card, candidate)?.verdict === verdict) return mark(card, [candidate], null);
  if (verdict === "right") makeRoomForRight(card);
  return mark(card, [candidate], verdict);
}

function singleOut(frame, candidate) {
  const wanted = candidate && [`${candidate.subject}`, `${candidate.object}`, "truth"];
  for (const node of frame.querySelectorAll("[data-detection]")) {
    const isWanted = wanted?.includes(node.dataset.detection);
    node.classList.toggle("faded", isWanted === false);
    node.classList.toggle("pointed", isWanted === true);
  }
}

// The row of the one pair that R and W mark: the last to be singled out, by pointer or by keys.
let onShow;
function putOnShow(row) {
  onShow?.classList.remove("shown");
  onShow?.draw(false);
  onShow = row;
  onShow?.classList.add("shown");
  onShow?.draw(true);
}

const markOnShow = (verdict) => () => {
  if (onShow && isInSight(onShow.querySelector(".pair"))) onShow.querySelector(`.say.${verdict}`)?.click();
};
addEventListener("keydown", (event) => {
  if (!event.target.matches("input, select")) onKeys({ r: markOnShow("right"), w: markOnShow("wrong") })(event);
});

// A tap on the picture lists only the pairs of the smallest box under it. Another lists all.
function narrowByTap(card, frame, rows) {
  let narrowed;
  frame.addEventListener("click", (event) => {
    const { x, y } = pointOn(frame, event);
    const area = ({ xyxy: [x1, y1, x2, y2] }) => (x2 - x1) * (y2 - y1);
    const [smallest] = card.marks
      .filter(({ detection, xyxy: [x1, y1, x2, y2] }) => detection >= 0 && x1 <= x && x <= x2 && y1 <= y && y <= y2)
      .sort((a, b) => area(a) - area(b));
    narrowed = smallest?.detection === narrowed ? undefined : smallest?.detection;
    card.candidates.forEach(({ subject, object }, at) => {
      rows[at].hidden = ![undefined, subject, object].includes(narrowed);
    });
    rows.find((row) => !row.hidden).querySelector("button").focus({ preventScroll: true });
  });
}

function drawCandidates(card, frame, enlarged) {
  const columns = Object.keys(COLUMNS).filter((name) => card.candidates.some((each) => name in each));
  const correctable = graphs.matchings[card.matching].correctable;
  let held; // the pair that stays singled out when the pointer leaves
  const heldRow = () => rows[card.candidates.indexOf(held)];

  function hold(candidate) {
    held = candidate;
    card.candidates.forEach((each, at) => rows[at].querySelector("button").setAttribute("aria-pressed", each === held));
  }

  // The table is one stop for Tab: the arrows move within it.
  function enter(row) {
    for (const button of table.querySelectorAll("button")) button.tabIndex = row.contains(button) ? 0 : -1;
  }
  const step = (by) => ({ target, currentTarget }) => {
    const listed = rows.filter((row) => !row.hidden);
    const place = [...currentTarget.querySelectorAll("button")].indexOf(target);
    listed[listed.indexOf(currentTarget) + by]?.querySelectorAll("button")[place].focus();
  };

  const figure = (candidate, name) => html("td", { class: name }, candidate[name]?.toFixed(2) ?? "–",
    name === "iou" && html("b", { class: candidate.true ? "right" : "wrong", role: "img", "aria-label": candidate.true ? "true" : "false" },
      candidate.true ? "✓" : "✗"));

  const rows = card.candidates.map((candidate) => {
    const name = pairName(candidate);
    const say = (verdict) => () => toggle(card, candidate, verdict);
    const choice = (verdict) => html("button",
      { class: `say ${verdict}`, "aria-label": `${name} is ${verdict}`, click: say(verdict) }, verdict);
    const press = () => {
      hold(held === candidate ? undefined : candidate);
      putOnShow(heldRow());
    };
    const row = html("tr", {
      class: candidate.taken ? "taken" : "",
      // Not on entering, which a resting pointer does when the keys scroll a row under it.
      pointermove: () => onShow !== row && putOnShow(row),
      pointerleave: () => onShow === row
        && putOnShow(document.querySelector(".candidates tr:has(:focus-visible)") ?? heldRow()),
      focusin: () => { enter(row); putOnShow(row); },
      focusout: () => onShow === row && putOnShow(heldRow()),
      keydown: onKeys({ arrowdown: step(1), arrowup: step(-1) }),
    },
    html("th", { class: "text", scope: "row" },
      html("button", { class: "pair", "aria-label": `Single out ${name}`, click: press }, name),
      html("small", {}, candidate.fate)),
    ...columns.map((column) => figure(candidate, column)),
    correctable && html("td", {}, choice("right"), choice("wrong")));
    row.draw = (shown) => singleOut(frame, shown ? candidate : held);
    return row;
  });

  const heads = html("tr", {}, html("th", { class: "text" }, "Pair"),
    ...columns.map((name) => html("th", {}, html("abbr", { title: COLUMNS[name][1] }, COLUMNS[name][0]))),
    correctable && html("th", {}, "You say"));
  const table = html("table", {}, html("thead", {}, heads), html("tbody", {}, ...rows));
  const unmarked = () => card.candidates.filter((candidate, at) => !rows[at].hidden && !saidOf(card, candidate));
  const node = html("div", { class: "candidates" }, html("div", { class: "scrolls" }, table),
    correctable && html("button", { class: "rest", click: () => mark(card, unmarked(), "wrong") }, "Mark the rest wrong"));
  node.showChoices = () => card.candidates.forEach((candidate, at) => {
    const verdict = saidOf(card, candidate)?.verdict;
    for (const button of rows[at].querySelectorAll(".say")) {
      button.setAttribute("aria-pressed", button.classList.contains(verdict));
    }
  });
  node.showChoices();
  hold(undefined);
  enter(rows[0]);
  if (enlarged) narrowByTap(card, frame, rows);
  return node;
}

addEventListener("choices", () => document.querySelectorAll(".candidates, .drawn").forEach((node) => node.showChoices()));
