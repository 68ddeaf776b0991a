// Making nodes. Users' words only ever become text nodes and attributes, never markup.
const byId = (id) => document.getElementById(id);
const dataIn = (id) => JSON.parse(byId(id).textContent);
const inWords = (name) => name.replaceAll("_", " ");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

// A filter finds whole words, or "on" would find "person", and 1 would find 12.
const wordsOf = (text) => text.normalize().toLowerCase().split(/[\s_]+/).filter(Boolean);
const hasWords = (text, wanted) => wanted.every((word) => wordsOf(text).includes(word));

function clock(seconds, digits = 1) {
  const rounded = Number(seconds.toFixed(digits));
  const rest = (rounded % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  const minutes = Math.floor(rounded / 60);
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

// An attribute that is a function listens to the event of its name.
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.filter((child) => ![null, undefined, false].includes(child)));
  return node;
}
const html = (tag, attributes, ...children) =>
  filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const isPressed = (button) => button.getAttribute("aria-pressed") === "true";

// A long list is drawn a part at a time, and the button `more` draws the next part.
// The function that is returned starts the list again, with other items.
function inParts(list, more, size, draw) {
  let items = [];
  function add(count) {
    const shown = list.childElementCount;
    list.append(...items.slice(shown, shown + count).map(draw));
    more.hidden = shown + count >= items.length;
    return list.children[shown];
  }
  more.addEventListener("click", () => {
    const first = add(size);
    (first.querySelector("a, button") ?? filled(first, { tabindex: -1 }, [])).focus();
  });
  return (all, count = size) => {
    items = all;
    list.replaceChildren();
    add(count);
  };
}

// A listener that acts on some keys, and leaves all others to the browser.
const onKeys = (actions) => (event) => {
  const action = actions[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action(event);
};
