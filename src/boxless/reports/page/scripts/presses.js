// One press acts once. What follows a double click or a held key would land on something unseen.
function swallow(event) {
  event.preventDefault();
  event.stopPropagation();
}

addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button, dialog")) swallow(event);
}, true);

let heldKey; // since not every system marks a repeat as one
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const acts = /^(enter|[a-z])$/.test(key) && !event.target.matches("input, select");
  if (acts && (event.repeat || key === heldKey)) swallow(event);
  heldKey = key;
}, true);
for (const name of ["keyup", "blur"]) addEventListener(name, () => { heldKey = undefined; });

// Whether its middle is on the screen, with nothing over it.
function isInSight(node) {
  const { x, y, width, height } = node.getBoundingClientRect();
  return node.contains(document.elementFromPoint(x + width / 2, y + height / 2));
}
