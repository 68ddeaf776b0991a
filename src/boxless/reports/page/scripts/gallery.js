// The gallery of pseudo-labels, for one experiment or two side by side.
const matchingOf = (experiment) => graphs.matchings.findIndex(({ experiments }) => experiments.includes(experiment));
const labelKey = ({ video, frame, label }, matching) => JSON.stringify([video, frame, label, matching]);
const cardsByKey = new Map(graphs.cards.map((card) => [labelKey(card, card.matching), card]));
const names = new Set(graphs.cards.flatMap((card) => [card.video, placeOf(card)]));
const ORDERS = {
  mistakes: (card) => graphs.verdicts.indexOf(card.verdict),
  doubt: (card) => -card.doubt,
};

const twinKey = (card) => JSON.stringify([card.matching, placeOf(card), tripletOf(card)]);
const twins = new Map();
for (const card of graphs.cards) twins.set(twinKey(card), (twins.get(twinKey(card)) ?? 0) + 1);
for (const card of graphs.cards) card.twins = twins.get(twinKey(card));

function drawCompared(card, { experiment, differs }) {
  if (!differs) return drawCard(card, null);
  const other = cardsByKey.get(labelKey(card, matchingOf(differs)));
  return html("div", { class: "compared" }, drawCard(card, experiment),
    other ? drawCard(other, differs) : html("p", { class: "lacking" }, `${differs} has no such label.`));
}

function describe({ experiment, differs }) {
  const own = matchingOf(experiment);
  document.querySelectorAll(".tally").forEach((tally, at) => { tally.hidden = at !== own; });
  const total = graphs.differences[[own, matchingOf(differs)].sort((a, b) => a - b).join("-")] ?? 0;
  byId("differences").hidden = !differs;
  byId("differences").textContent = `${experiment} and ${differs} differ on ${counted(total, "label")} of the whole dataset.`;
}

shapeFrames(byId("gallery"), graphs.pictures);
browse(byId("gallery"), graphs.cards, {
  draw: drawCompared,
  tests: {
    experiment: (card, experiment) => card.matching === matchingOf(experiment),
    differs: (card, experiment) => card.differs.includes(matchingOf(experiment)),
    video: (card, typed) => (names.has(typed) ? [card.video, placeOf(card)].includes(typed)
      : placeOf(card).toLowerCase().includes(typed.trim().toLowerCase())),
    order: () => true,
  },
  arrange(found, chosen) {
    describe(chosen);
    return found.sort((a, b) => ORDERS[chosen.order](a) - ORDERS[chosen.order](b));
  },
});

// An excluded frame leads to the cards of the frame that should have labelled it.
for (const link of document.querySelectorAll("#exclusions a[data-origin]")) {
  const { experiment } = link.closest("details").dataset;
  const video = placeOf({ video: link.textContent, frame: link.dataset.origin });
  if (names.has(video)) link.href = `?${new URLSearchParams({ experiment, video })}#gallery`;
}
