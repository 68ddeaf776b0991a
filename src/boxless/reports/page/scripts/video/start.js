// The filter, the keys and the address, which act on all parts of the page.
const NUDGE = 0.25; // seconds

function redraw() {
  arrange();
  chosen = items.find(({ id }) => id === chosen?.id);
  drawRows();
  showChosen();
  show(now);
}

function setFilter(text) {
  if (byId("search").value !== text) byId("search").value = text;
  putInAddress({ q: text });
  shownRows = ROWS_AT_A_TIME;
  redraw();
}

const BUTTONS = {
  y: "yes", n: "no", u: "undo", j: "previous", k: "next", p: "play", s: "start-here", e: "end-here",
  "+": "closer", "-": "further",
};
const pressButton = onKeys(Object.fromEntries(Object.entries(BUTTONS).map(([key, id]) => [key, () => byId(id).click()])));
const nudge = onKeys({ arrowleft: () => seek(now - NUDGE), arrowright: () => seek(now + NUDGE) });
addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=checkbox])") || !event.key) return; // a suggestion has no key
  if (!event.repeat) pressButton(event);
  if (event.target !== player) nudge(event);
});

byId("search").oninput = ({ target }) => setFilter(target.value);
addEventListener("marks", redraw);
catchUp();
followAddress(({ t, q = "" }) => {
  const time = Number(t);
  setFilter(q);
  choose(inTurn.find(({ start }) => Math.abs(start - time) < 0.002));
  if (Number.isFinite(time)) seek(time);
});
startPlayer();
