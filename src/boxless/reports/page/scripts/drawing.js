// Drawing the right pair of a label, where the detector missed one of its boxes.
const ROLES = ["subject", "object"];
const ARROWS = { arrowleft: [-1, 0], arrowright: [1, 0], arrowup: [0, -1], arrowdown: [0, 1] };
const STEPS_ACROSS = 150; // presses of an arrow, along the picture's longer side
const LEAST_DRAG = 6; // in the screen's pixels; less is a tap

// The pairs drawn for a card since the run. The next run makes them candidates.
function drawnKeys(card) {
  const labelOf = (row) => keyOf({ ...row, boxes: [] });
  const own = labelOf(rowOf(card, [], false));
  const listed = new Set(card.candidates.flatMap((candidate) => keysOf(card, candidate)));
  return [...new Set(changes.filter((change) => labelOf(change) === own).map(keyOf))]
    .filter((key) => rowAt(key)?.verdict === "right" && isChanged(key) && !listed.has(key));
}

// A second right pair replaces the first, unless the frame has the same label twice.
function makeRoomForRight(card) {
  const rights = card.candidates.filter((candidate) => saidOf(card, candidate)?.verdict === "right");
  const drawn = drawnKeys(card);
  if (rights.length + drawn.length < card.twins) return;
  if (rights.length) mark(card, rights.slice(0, 1), null);
  else edit({ [drawn[0]]: null });
}

const byRole = ({ boxes, object_class }) => ({ subject: boxes.slice(0, 4), object: object_class && boxes.slice(4) });
const drawOwnBoxes = (pair) => ROLES.filter((role) => pair[role]).map((role) => drawBox({ style: role, xyxy: pair[role] }));

// What the user drew earlier, or else the best subject, or else the best object.
function startingPair(card) {
  const [drawn] = drawnKeys(card);
  if (drawn) return byRole(rowAt(drawn));
  const best = (role) => card.marks.find(({ style, detection }) =>
    (card.candidates.length ? detection === card.candidates[0][role] : style === `other_${role}`))?.xyxy;
  return best("subject") ? { subject: best("subject") } : { object: best("object") };
}

// The card's button, and the pairs that were drawn with it.
function drawDrawn(card, frame) {
  const layer = frame.appendChild(svg("g", { class: "own" }));
  const list = html("div", {});
  const button = html("button", { class: "draw", click: () => openEditor(card) }, "Draw the right box");
  const node = html("div", { class: "drawn" }, list, button);
  const remove = (key) => () => {
    edit({ [key]: null });
    button.focus();
  };
  node.showChoices = () => {
    const keys = drawnKeys(card);
    layer.replaceChildren(...keys.flatMap((key) => drawOwnBoxes(byRole(rowAt(key)))));
    list.replaceChildren(...keys.map((key) => html("p", {}, html("span", { class: "badge correction" }, "drawn"),
      " You drew the dotted pair. ", html("button", { class: "remove", click: remove(key) }, "Remove"))));
  };
  node.showChoices();
  return node;
}

function openEditor(card) {
  const picture = graphs.pictures[card.picture];
  const size = [picture.width, picture.height];
  const step = Math.ceil(Math.max(...size) / STEPS_ACROSS);
  const pair = startingPair(card);
  const roles = card.object_class ? ROLES : ["subject"];
  let role = pair.subject ? roles.at(-1) : "subject";

  const frame = drawFrame(picture, [], nameOf(card));
  const layer = frame.appendChild(svg("g", { class: "own" }));
  const status = html("output", {});
  const choices = roles.map((own) => html("button", { class: `role ${own}`, click: () => choose(own) },
    html("i", { style: `background: ${styles[own].colour}` }), `${card[`${own}_class`]} (${own})`));
  const saveButton = html("button", { class: "save", click: save }, "Save as right");

  function show() {
    layer.replaceChildren(...drawOwnBoxes(pair));
    choices.forEach((button, at) => button.setAttribute("aria-pressed", roles[at] === role));
    saveButton.setAttribute("aria-disabled", !roles.every((own) => pair[own]));
    const [x1, y1, x2, y2] = (pair[role] ?? []).map(Math.round);
    status.textContent = `The ${card[`${role}_class`]} ${pair[role] ? `is from ${x1}, ${y1} to ${x2}, ${y2}` : "has no box yet"}.`;
  }

  function choose(chosen) {
    role = chosen;
    show();
    pane.focus({ preventScroll: true });
  }

  // With one box still to draw, it turns to that box.
  function save() {
    const lacking = roles.find((own) => !pair[own]);
    if (lacking) return choose(lacking);
    const row = { ...rowOf(card, [...pair.subject, ...pair[roles.at(-1)]], false), verdict: "right" };
    if (rowAt(keyOf(row))?.verdict !== "right") makeRoomForRight(card);
    edit({ [keyOf(row)]: row });
    return byId("enlarged").close();
  }

  // A box that would have no area leaves the old one in place.
  function place(corners) {
    const [x1, y1, x2, y2] = corners.map((at, index) => Math.min(Math.max(Math.round(at), 0), size[index % 2]));
    if (x2 > x1 && y2 > y1) pair[role] = [x1, y1, x2, y2];
    show();
  }

  // The first press puts a box in the middle.
  const nudge = (direction) => ({ shiftKey }) => {
    const box = pair[role];
    if (!box) return place([0.45, 0.45, 0.55, 0.55].map((share, index) => share * size[index % 2]));
    const [dx, dy] = direction.map((sign, axis) =>
      Math.min(Math.max(sign * step, shiftKey ? -step : -box[axis]), size[axis] - box[axis + 2]));
    return place(box.map((at, index) => (shiftKey && index < 2 ? at : at + [dx, dy][index % 2])));
  };

  let drag; // the event that began it, and the box from before it
  function cancelDrag() {
    if (drag) pair[role] = drag.before;
    drag = undefined;
    show();
  }
  filled(frame, {
    pointerdown(event) {
      if (!event.isPrimary || event.button) return cancelDrag(); // two fingers zoom and pan
      drag = { event, from: pointOn(frame, event), before: pair[role] };
      return frame.setPointerCapture(event.pointerId);
    },
    pointermove(event) {
      if (!drag || Math.hypot(event.clientX - drag.event.clientX, event.clientY - drag.event.clientY) < LEAST_DRAG) return;
      const [a, b] = [drag.from, pointOn(frame, event)];
      place([Math.min(a.x, b.x), Math.min(a.y, b.y), Math.max(a.x, b.x), Math.max(a.y, b.y)]);
    },
    pointerup() { drag = undefined; },
    pointercancel: cancelDrag,
    // Or a quick stroke counts as a fling, and the next tap only stops it.
    touchmove: (event) => drag && event.preventDefault(),
  }, []);

  const keys = Object.fromEntries(Object.entries(ARROWS).map(([key, direction]) => [key, nudge(direction)]));
  const pane = html("div", {
    class: "picture", tabindex: 0, role: "application", "aria-label": "The picture to draw on",
    "aria-describedby": "how-to-draw", keydown: onKeys({ ...keys, enter: save }),
  }, frame);
  show();
  enlarge(html("article", { class: "card editor" }, pane, html("div", { class: "account" },
    drawTriplet(card),
    html("p", { class: "note place" }, `${placeOf(card)} · label ${card.label}`),
    html("p", { role: "group", "aria-label": "The box to draw" }, ...choices),
    html("p", {}, status),
    html("p", {}, saveButton),
    html("p", { id: "how-to-draw", class: "note" },
      "Drag across the picture to draw the chosen box. By keys, the arrows move it, Shift with an arrow resizes it, and Enter saves."))), false);
  pane.focus();
}
