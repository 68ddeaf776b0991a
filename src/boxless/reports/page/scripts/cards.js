// The card of one weak label.
const placeOf = ({ video, frame }) => (graphs.stills ? video : `${video} · frame ${frame}`);
const tripletOf = (card) => `${card.subject_class} ${card.predicates.join(", ")} ${card.object_class}`.trimEnd();
const nameOf = (card) => `${tripletOf(card)}, in ${placeOf(card)}`;
const drawTriplet = (card) => html("h3", {},
  card.subject_class, " ", html("em", {}, card.predicates.join(", ")), " ", card.object_class);

// Each prompt is a button that shows or hides its attention map.
function drawPrompts(card, frame) {
  const buttons = card.prompts.map(({ role, text }, index) => html("button", {
    class: "prompt",
    title: `Show or hide the attention for the ${role}`,
    click: ({ target }) => show(isPressed(target) ? null : index),
  }, text));
  function show(chosen) {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    const layer = frame.querySelector(".attention");
    if (!layer) return;
    layer.style.display = chosen === null ? "none" : "";
    if (chosen !== null) layer.setAttribute("href", card.prompts[chosen].source);
  }
  show(buttons.length ? 0 : null);
  return buttons;
}

// `experiment` is named only beside another's card.
function drawCard(card, experiment, enlarged = false) {
  const frame = drawFrame(graphs.pictures[card.picture], card.marks, nameOf(card), enlarged ? 2 : 1);
  const badged = (kind, badge, words) => html("p", {}, html("span", { class: `badge ${kind}` }, badge), " ", words);
  return html("article", { class: "card" },
    experiment && html("h4", {}, experiment),
    drawPicture(frame, !enlarged && (() => drawCard(card, experiment, true))),
    html("div", { class: "account" },
      drawTriplet(card),
      html("p", { class: "note place" }, `${placeOf(card)} · label ${card.label}`),
      ...drawPrompts(card, frame),
      graphs.checked && badged(`verdict ${card.verdict}`, card.verdict, card.judgement),
      badged("reason", inWords(card.reason), card.decision),
      ...card.corrections.map((words) => badged("correction", "correction", words)),
      card.candidates.length > 0 && drawCandidates(card, frame, enlarged),
      graphs.matchings[card.matching].correctable && card.picture !== null && drawDrawn(card, frame),
      enlarged && card.candidates.length > 1 && html("p", { class: "note" }, "Click or tap a box to list only its pairs.")));
}
