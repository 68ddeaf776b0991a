// The scene graph of the moment. An edge is [track, track, [[predicate, score], ...]].
const GRAPH = { width: 400, node: 104, line: 15, gap: 22 };
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function drawNode([track, name], x, y) {
  const { node } = GRAPH;
  return svg("g", { class: "node", transform: `translate(${x} ${y})` },
    svg("title", {}, `${name} ${track}`),
    svg("rect", { x: -node / 2, y: -13, width: node, height: 26, rx: 13, fill: colourOf(track) }),
    svg("text", { y: 4 }, `${shortened(name, 13 - `${track}`.length)} ${track}`));
}

// Subjects stand on the left and objects on the right, and each edge has a level of its own.
function drawGraph({ time, nodes, edges }, marked) {
  const { width, node, line, gap } = GRAPH, names = new Map(nodes);
  const thing = (track) => [track, names.get(track)];
  const told = (subject, predicate, object) => sentence(worded(thing(subject), predicate, thing(object)));
  const levels = [], rights = new Map(), lefts = new Map();
  let height = 0;
  for (const [subject, object, said] of [...edges].sort((a, b) => a[0] - b[0] || a[1] - b[1])) {
    height += said.length * line + gap;
    const y = height - 15;
    levels.push({ subject, object, said, y });
    lefts.set(subject, [...(lefts.get(subject) ?? []), y]);
    if (object !== subject && !rights.has(object)) rights.set(object, y);
  }
  for (const [track, ys] of lefts) lefts.set(track, (ys[0] + ys.at(-1)) / 2);

  const lines = levels.map(({ subject, object, said, y }) => {
    const [from, to, end] = [lefts.get(subject), rights.get(object), width - node];
    const isAlone = subject === object;
    const path = `M${node} ${from}c14 0 6 ${y - from} 20 ${y - from}H${end - 20}${isAlone ? "" : `c14 0 6 ${to - y} 20 ${to - y}`}`;
    const isMarked = (predicate) => `${[subject, predicate, object]}` === `${marked}`;
    const labels = said.map(([predicate, score], place) => {
      const { text, reversed } = phrases[predicate];
      const words = `${shortened(text, 17)} ${score?.toFixed(2) ?? ""}`.trim();
      return svg("text", { class: isMarked(predicate) ? "chosen" : "", x: width / 2, y: y - 5 - (said.length - 1 - place) * line },
        svg("title", {}, told(subject, predicate, object)),
        isAlone ? words : reversed ? `← ${words}` : `${words} →`);
    });
    return svg("g", { class: "edge" }, svg("path", { d: path }), ...labels);
  });
  const places = [
    ...[...lefts].map(([track, y]) => [track, node / 2 + 1, y]),
    ...[...rights].map(([track, y]) => [track, width - node / 2 - 1, y]),
  ];
  if (!edges.length) {
    nodes.forEach(([track], n) => {
      places.push([track, ((n % 3) + 0.5) * (width / 3), 20 + 40 * Math.floor(n / 3)]);
    });
    height = 40 * Math.ceil(nodes.length / 3);
  }
  const all = levels.flatMap(({ subject, object, said }) => said.map(([predicate]) => told(subject, predicate, object)));
  const label = (all.length ? all : nodes.map(([track, name]) => `${name} ${track}`)).join("; ");
  byId("graph").replaceChildren(...lines, ...places.map(([n, x, y]) => drawNode(thing(n), x, y)));
  for (const text of byId("graph").querySelectorAll(".node text")) {
    if (text.getComputedTextLength() <= node - 12) continue; // fonts differ in width
    text.setAttribute("textLength", node - 12);
    text.setAttribute("lengthAdjust", "spacingAndGlyphs");
  }
  filled(byId("graph"), { viewBox: `0 0 ${width} ${height || 1}`, "aria-label": label }, []);
  byId("nothing").hidden = nodes.length > 0;
  byId("sampled").textContent = `at ${clock(time)}`;
}

// A moment holds only its best triplets. The chosen one joins them, with no score if it is not among them.
function withTriplet({ time, nodes, edges }, [subject, predicate, object]) {
  const own = edges.find(([from, to]) => from === subject[0] && to === object[0]);
  const said = own?.[2] ?? [];
  const edge = [subject[0], object[0], said.some(([each]) => each === predicate) ? said : [...said, [predicate]]];
  return { time, nodes: [object, subject, ...nodes], edges: own ? edges.with(edges.indexOf(own), edge) : [...edges, edge] };
}

let graphed = [];
addEventListener("time", () => {
  const moment = moments[sampleAt(now)], triplet = isChosenNow() ? chosen.triplet : undefined;
  if (moment === graphed[0] && triplet === graphed[1]) return;
  graphed = [moment, triplet];
  if (triplet) drawGraph(withTriplet(moment, triplet), [triplet[0][0], triplet[1], triplet[2][0]]);
  else drawGraph(moment);
});
