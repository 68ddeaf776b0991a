// The gallery of the boxes that each method chose.
const located = dataIn("located");

function drawMap(card, { title, source, legend }) {
  const name = `The map of ${title.toLowerCase()} of ${card.image}`;
  const chosen = card.marks.slice(0, 1);
  return html("figure", {}, drawFrame({ ...located.pictures[card.picture], source }, chosen, name),
    html("ul", { class: "legend" }, html("li", {}, html("b", {}, title)),
      ...legend.map(([entry, colour]) => html("li", {}, html("i", { style: `--tone: ${colour}` }), entry))));
}

function drawLocated(card, enlarged = false) {
  const frame = drawFrame(located.pictures[card.picture], card.marks, `${card.class_name}, in ${card.image}`);
  return html("article", { class: "card" },
    drawPicture(frame, !enlarged && (() => drawLocated(card, true))),
    html("div", { class: "account" },
      html("h3", {}, card.class_name, " ", card.iou !== null
        && html("span", { class: `badge ${card.verdict}` }, `${card.verdict} · IoU ${card.iou.toFixed(2)}`)),
      html("p", { class: "note place" }, card.image, card.nearest && ` · most like ${card.nearest.join(", ")}`),
      html("div", { class: "views" }, ...card.maps.map((map) => drawMap(card, map)))));
}

shapeFrames(byId("boxes"), located.pictures);
browse(byId("boxes"), located.cards, {
  draw: (card) => drawLocated(card),
  tests: { box_verdict: (card, verdict) => card.verdict === verdict },
});
