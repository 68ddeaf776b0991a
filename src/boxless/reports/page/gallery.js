// The gallery. Users' words only ever become text nodes, never markup.
"use strict";

const CARDS_AT_A_TIME = 12;
const byId = (id) => document.getElementById(id);
const { styles, cards, pictures } = JSON.parse(byId("data").textContent);
const filters = byId("filters");
const menus = [...filters.querySelectorAll("select")];
// Every card's frame has the shape of the typical picture.
const aspects = pictures.map(({ width, height }) => width / height).sort((a, b) => a - b);
const aspect = Math.max(aspects[aspects.length >> 1] ?? 2, 1);
let found = [];

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter((child) => child !== null && child !== false));
  return node;
}
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const inWords = (name) => name.replaceAll("_", " ");

function drawBox({ style, xyxy: [x, y, right, bottom], detection, faint }) {
  const { colour, width, dashed } = styles[style];
  const box = { x, y, width: Math.max(right - x, 0), height: Math.max(bottom - y, 0) };
  if (dashed) box["stroke-dasharray"] = "6 4";
  return svg("g", { class: `outline ${faint ? "faint" : ""}`, "data-detection": detection ?? "truth" },
    svg("rect", { ...box, stroke: "#0007", "stroke-width": width + 1.5 }),
    svg("rect", { ...box, stroke: colour, "stroke-width": width }));
}

// `unit` is about one pixel of a card, in the picture's pixels.
function drawTag({ style, xyxy: [x, y], detection, faint }, unit) {
  if (detection === null) return null;
  const transform = `translate(${Math.max(x, 0)} ${Math.max(y - 13 * unit, 0)}) scale(${unit})`;
  const width = 6 + 7 * `${detection}`.length;
  return svg("g", { transform, class: faint ? "faint" : "", "data-detection": detection },
    svg("rect", { width, height: 13, rx: 2, fill: styles[style].colour }),
    svg("text", { x: 3, y: 10.5 }, detection));
}

function drawFrame(card, magnification) {
  if (card.picture === null) return html("div", { class: "frame" }, "This frame was unreadable.");
  const { width, height, source } = pictures[card.picture];
  const whole = { width, height, preserveAspectRatio: "none" };
  const unit = Math.max(width / 340, height * aspect / 340) / magnification;
  return svg("svg", { class: "frame", viewBox: `0 0 ${width} ${height}`, role: "img" },
    svg("image", { ...whole, href: source }),
    svg("image", { ...whole, class: "attention" }),
    ...card.marks.map(drawBox),
    ...card.marks.map((mark) => drawTag(mark, unit)));
}

// Each prompt is a button that shows or hides its attention map.
function drawPrompts(card, frame) {
  const buttons = card.prompts.map(({ role, text }) =>
    html("button", { class: "prompt", title: `Show or hide the attention for the ${role}` }, text));
  function show(chosen) {
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", index === chosen));
    const layer = frame.querySelector(".attention");
    if (!layer) return;
    layer.style.display = chosen === null ? "none" : "";
    if (chosen !== null) layer.setAttribute("href", card.prompts[chosen].source);
  }
  buttons.forEach((button, index) => {
    button.onclick = () => show(button.getAttribute("aria-pressed") === "true" ? null : index);
  });
  show(buttons.length ? 0 : null);
  return buttons;
}

function drawCandidates({ candidates }, frame) {
  const titles = { score: "Score", subject_score: "Subject", confidence: "Conf.", true: "True" };
  const columns = Object.keys(titles).filter((name) => candidates.some((c) => c[name] !== null));
  const cell = (value) => (typeof value === "boolean" ? (value ? "✓" : "·") : value?.toFixed(2));
  function pointAt(detections) {
    for (const mark of frame.querySelectorAll("[data-detection]")) {
      const wanted = !detections || detections.includes(mark.dataset.detection);
      mark.classList.toggle("faded", !wanted);
      mark.classList.toggle("pointed", wanted && detections !== null);
    }
  }
  const rows = candidates.map((candidate) => {
    const row = html("tr", { class: candidate.taken ? "taken" : "" },
      html("td", { class: "text" }, `${candidate.subject} → ${candidate.object}`),
      ...columns.map((name) => html("td", { class: name }, cell(candidate[name]) ?? "–")),
      html("td", { class: "text" }, candidate.fate));
    row.onpointerenter = () => pointAt([`${candidate.subject}`, `${candidate.object}`, "truth"]);
    row.onpointerleave = () => pointAt(null);
    return row;
  });
  const heads = html("tr", {}, html("th", { class: "text" }, "Pair"),
    ...columns.map((name) => html("th", {}, titles[name])), html("th", { class: "text" }, "Fate"));
  return html("div", { class: "scrolls" }, html("table", {}, html("thead", {}, heads), ...rows));
}

function drawCard(card, enlarged = false) {
  const frame = drawFrame(card, enlarged ? 2 : 1);
  if (!enlarged) {
    frame.setAttribute("tabindex", 0);
    frame.onclick = () => enlarge(card);
    frame.onkeydown = (event) => event.key === "Enter" && enlarge(card);
  }
  return html("article", { class: "card" }, frame, html("div", { class: "account" },
    html("h3", {}, card.subject_class, " ", html("em", {}, card.predicates.join(", ")), " ",
      card.object_class),
    html("p", { class: "note" }, `${card.video} · frame ${card.frame} · label ${card.label}`),
    ...drawPrompts(card, frame),
    html("p", {}, html("span", { class: `badge ${card.verdict}` }, card.verdict), " ", card.judgement),
    html("p", {}, html("span", { class: "badge" }, inWords(card.reason)), " ", card.decision),
    card.candidates.length > 0 && drawCandidates(card, frame)));
}

function enlarge(card) {
  byId("enlarged").replaceChildren(drawCard(card, true));
  byId("enlarged").showModal();
}

function showMore() {
  const shown = byId("cards").childElementCount;
  byId("cards").append(...found.slice(shown, shown + CARDS_AT_A_TIME).map((card) => drawCard(card)));
  byId("more").hidden = shown + CARDS_AT_A_TIME >= found.length;
}

function applyFilters() {
  const video = filters.elements.video.value.trim().toLowerCase();
  const fits = (card, { name, value }) => !value || [card[name]].flat().includes(value);
  found = cards.filter(
    (card) => card.video.toLowerCase().includes(video) && menus.every((menu) => fits(card, menu)));
  byId("found").textContent = `${found.length} of ${cards.length}`;
  byId("cards").replaceChildren();
  showMore();
}

for (const menu of menus) {
  const counts = new Map();
  for (const value of cards.flatMap((card) => card[menu.name])) {
    counts.set(value, (counts.get(value) ?? 0) + 1);
  }
  const values = menu.name === "verdict" ? [...counts.keys()] : [...counts.keys()].sort();
  const title = (value) => `${menu.name === "reason" ? inWords(value) : value} (${counts.get(value)})`;
  menu.append(new Option("any", ""), ...values.map((value) => new Option(title(value), value)));
}
byId("gallery").style.setProperty("--aspect", aspect);
filters.oninput = applyFilters;
filters.onsubmit = (event) => event.preventDefault();
byId("more").onclick = showMore;
byId("enlarged").onclick = ({ target }) => target === byId("enlarged") && target.close();
applyFilters();
