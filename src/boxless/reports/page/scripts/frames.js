// A picture with its boxes, in a card or enlarged.
const styles = dataIn("styles");

function drawBox({ style, xyxy: [x, y, right, bottom], detection, faint }) {
  const { colour, width, dashed } = styles[style];
  const box = { x, y, width: Math.max(right - x, 0), height: Math.max(bottom - y, 0) };
  const group = { class: `outline ${style} ${faint ? "faint" : ""}`, "data-detection": detection ?? style };
  return svg("g", group,
    svg("rect", { ...box, stroke: "#000a", "stroke-width": width + 2 }),
    svg("rect", { ...box, stroke: colour, "stroke-width": width, "stroke-dasharray": dashed ? "6 4" : "none" }));
}

// `unit` is about one pixel of a card, in the picture's pixels.
function drawTag({ style, xyxy: [x, y], detection, faint }, unit) {
  if (detection === undefined) return null;
  const transform = `translate(${Math.max(x, 0)} ${Math.max(y - 13 * unit, 0)}) scale(${unit})`;
  const width = 6 + 7 * `${detection}`.length;
  return svg("g", { transform, class: faint ? "faint" : "", "data-detection": detection },
    svg("rect", { width, height: 13, rx: 2, fill: styles[style].colour }),
    svg("text", { x: 3, y: 10.5 }, detection));
}

function drawFrame(picture, marks, name, magnification = 1) {
  if (!picture) return html("div", { class: "frame" }, "This frame was unreadable.");
  const { width, height, source } = picture;
  const whole = { width, height, preserveAspectRatio: "none" };
  const unit = Math.max(width, height * 4 / 3) / 340 / magnification;
  return svg("svg", { class: "frame", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": name },
    svg("image", { ...whole, href: source }),
    svg("image", { ...whole, class: "attention" }),
    ...marks.map(drawBox),
    ...marks.map((mark) => drawTag(mark, unit)));
}

// Where the pointer is, in the picture's pixels.
const pointOn = (frame, { clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(frame.getScreenCTM().inverse());

// Every card's frame has the shape of the typical picture.
function shapeFrames(section, pictures) {
  const aspects = pictures.map(({ width, height }) => width / height).sort((a, b) => a - b);
  section.style.setProperty("--aspect", Math.max(aspects[aspects.length >> 1] ?? 2, 1));
}

// A card's picture. Without `drawLarge`, it is already the large one.
function drawPicture(frame, drawLarge) {
  if (!drawLarge || frame.tagName !== "svg") return html("div", { class: "picture" }, frame);
  const name = `Enlarge: ${frame.getAttribute("aria-label")}`;
  return html("button", { class: "picture", "aria-label": name, click: () => enlarge(drawLarge()) }, frame);
}

// On a phone a card is already as wide as the screen, so only a zoom can enlarge it.
function enlarge(card, closer = matchMedia("(max-width: 700px)").matches) {
  const dialog = byId("enlarged");
  dialog.querySelector(".card").replaceWith(card);
  if (!dialog.open) dialog.showModal();
  followDialog();
  dialog.scrollTop = 0;
  zoom(closer);
}

// An enlarged card has a step in the history, so that Back closes it. Closing takes the step away.
let isSteppingBack = false;
function followDialog() {
  if (isSteppingBack || byId("enlarged").open === Boolean(history.state?.enlarged)) return;
  isSteppingBack = !byId("enlarged").open;
  if (isSteppingBack) history.back();
  else history.pushState({ enlarged: true }, "");
}
byId("enlarged").addEventListener("close", followDialog);
addEventListener("popstate", () => {
  if (!isSteppingBack) byId("enlarged").close();
  isSteppingBack = false;
  followDialog(); // another card may have been opened meanwhile
});

function zoom(closer) {
  byId("zoom").setAttribute("aria-pressed", closer);
  byId("enlarged").classList.toggle("zoomed", closer);
  const pane = byId("enlarged").querySelector(".picture");
  const [outer, inner] = [pane, pane.querySelector(".outline.object") ?? pane.firstChild]
    .map((node) => node.getBoundingClientRect());
  pane.scrollBy(inner.x - outer.x + (inner.width - outer.width) / 2,
    inner.y - outer.y + (inner.height - outer.height) / 2);
}

byId("zoom").addEventListener("click", () => zoom(!isPressed(byId("zoom"))));
byId("enlarged").addEventListener("click", ({ target }) => {
  if (target === byId("enlarged") || target === byId("close")) byId("enlarged").close();
});
