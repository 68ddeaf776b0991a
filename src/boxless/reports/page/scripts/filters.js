// A gallery's filters, which live in the page's address, and its "Show more".
const CARDS_AT_A_TIME = 12;

// `tests` say whether a card fits a control's value; by default its field of that name holds it.
// `arrange` orders the cards that were found, and `draw` makes the node of one.
function browse(section, cards, { draw, tests = {}, arrange = (found) => found }) {
  const [form, grid, more] = ["form", ".cards", ".more"].map((part) => section.querySelector(part));
  const controls = [...form.querySelectorAll("select, input")];
  const menus = controls.filter((control) => "counted" in control.dataset);
  const showCards = inParts(grid, more, CARDS_AT_A_TIME, (card) => draw(card, chosen));
  let chosen = {};

  const fits = (card, name, value) =>
    !value || (tests[name] ? tests[name](card, value) : [card[name]].flat().includes(value));
  const passing = (but) =>
    cards.filter((card) => controls.every(({ name, value }) => name === but || fits(card, name, value)));

  function show() {
    chosen = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
    for (const menu of menus) {
      const others = passing(menu.name);
      for (const option of [...menu.options].filter(({ value }) => value)) {
        const count = others.filter((card) => fits(card, menu.name, option.value)).length;
        option.text = `${menu.name === "reason" ? inWords(option.value) : option.value} (${count})`;
      }
    }
    const found = arrange(passing(null), chosen);
    form.querySelector("output").textContent = counted(found.length, "label");
    showCards(found);
  }

  const usual = (control) => control.options?.[0].value ?? "";
  function readAddress() {
    const query = new URLSearchParams(location.search);
    for (const control of controls) {
      control.value = query.get(control.name) ?? usual(control);
      if (control.selectedIndex < 0) control.selectedIndex = 0;
    }
    // Following a link within the page keeps the cards as they are.
    if (controls.some(({ name, value }) => chosen[name] !== value)) show();
  }

  function writeAddress({ target }) {
    const address = new URL(location);
    const isTyping = target.tagName === "INPUT" && address.searchParams.has(target.name);
    if (target.value === usual(target)) address.searchParams.delete(target.name);
    else address.searchParams.set(target.name, target.value);
    history[isTyping ? "replaceState" : "pushState"](null, "", address);
  }

  for (const menu of menus.filter(({ options }) => !options.length)) {
    const values = [...new Set(cards.flatMap((card) => card[menu.name]))].filter(Boolean).sort();
    menu.append(new Option("any", ""), ...values.map((value) => new Option(value, value)));
  }
  form.addEventListener("input", show);
  form.addEventListener("input", writeAddress);
  form.addEventListener("submit", (event) => event.preventDefault());
  addEventListener("popstate", readAddress);
  readAddress();
}
