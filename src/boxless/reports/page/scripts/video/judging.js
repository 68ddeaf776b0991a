// The chosen event: accepting or rejecting it, moving its ends, and adding one.
const ENDS = ["start", "end"];
const USUAL_LENGTH = 2; // seconds, of an event that was just added
let chosen;

const isChosenNow = () => chosen && chosen.start - 0.002 <= now && now <= chosen.end;
const rounded = (seconds) => Number(seconds.toFixed(3));

function choose(item) {
  if (!item) return;
  if (!inTurn.some(({ id }) => id === item.id)) setFilter("");
  chosen = items.find(({ id }) => id === item.id);
  reveal(chosen);
  showChosen();
  seek(chosen.start);
}

const step = (by) => choose(inTurn[inTurn.includes(chosen) ? inTurn.indexOf(chosen) + by : 0]);
const nextQuestion = () => rows.slice(rows.findIndex((row) => row.items.includes(chosen)) + 1)
  .find((row) => row.items.length)?.items[0];
const judge = (answer) => chosen && putMark(chosen.key, { ...chosen, answer });

// Moving an end accepts an event that was not yet judged. One end pushes the other when it passes it.
function moveEnd(name, time) {
  if (!chosen) return;
  let { start, end } = chosen;
  const length = end - start;
  if (name === "start") {
    start = between(0, time, Math.max(duration - SHORTEST, 0));
    if (start >= end) end = Math.min(start + length, duration);
  } else {
    end = between(Math.min(SHORTEST, duration), time, duration);
    if (end <= start) start = Math.max(end - length, 0);
  }
  putMark(chosen.key, { answer: "yes", ...chosen, start: rounded(start), end: rounded(end) });
}

function drawGrip(name, bar) {
  let from; // where the pointer went down
  const timeOf = ({ clientX }) => {
    const [low, high] = name === "start" ? [0, chosen.end - SHORTEST] : [chosen.start + SHORTEST, duration];
    return between(low, chosen[name] + (clientX - from) / pixelsPerSecond(), high);
  };
  const grip = html("i", {
    class: `grip ${name}`, title: `Drag to move the ${name}`,
    style: `left: ${share(chosen[name])}; --level: ${bar.style.getPropertyValue("--level")}`,
    pointerdown(event) {
      if (event.button) return;
      from = event.clientX;
      grip.setPointerCapture(event.pointerId);
    },
    pointermove(event) {
      if (from === undefined) return;
      grip.style.left = share(timeOf(event));
      Object.assign(bar.style, placeOf({ ...chosen, [name]: timeOf(event) }));
      scrub(timeOf(event));
    },
    pointerup(event) {
      if (from !== undefined && Math.abs(event.clientX - from) > 2) moveEnd(name, timeOf(event));
      showChosen();
    },
    pointercancel: () => showChosen(),
    // Or a quick stroke counts as a fling, and the next tap only stops it.
    touchmove: (event) => event.preventDefault(),
  });
  return grip;
}

function showChosen() {
  for (const grip of timeline.querySelectorAll(".grip")) grip.remove();
  timeline.querySelector("[aria-current]")?.removeAttribute("aria-current");
  const bar = bars.get(chosen?.id), place = inTurn.indexOf(chosen);
  if (bar) {
    bar.setAttribute("aria-current", true);
    Object.assign(bar.style, placeOf(chosen)); // after a drag that came to nothing
    bar.parentNode.append(...ENDS.map((name) => drawGrip(name, bar)));
  }

  byId("previous").setAttribute("aria-disabled", place < 1);
  byId("next").setAttribute("aria-disabled", place === inTurn.length - 1);
  byId("next-question").setAttribute("aria-disabled", !nextQuestion());
  byId("judging").disabled = !chosen;
  for (const name of ENDS) byId(name).value = chosen?.[name] ?? "";
  for (const answer of Object.keys(ANSWERS)) byId(answer).setAttribute("aria-pressed", chosen?.answer === answer);
  byId("told").replaceChildren(...(chosen ? [
    html("b", {}, sentence(chosen)), " ",
    html("span", {}, `${timesOf(chosen)}, ${figuresOf(chosen)} `,
      chosen.answer ? drawAnswer(chosen.answer) : html("span", { class: "badge" }, "not judged")),
  ] : [html("b", {}, "No event is chosen."), " ", html("span", {}, "Choose one in the timeline, or press Next.")]));
}

// The time makes the key unique, since an earlier mark may have been moved away from this span.
function add(event) {
  event.preventDefault();
  const fields = event.target.elements, words = ["subject", "predicate", "object"].map((name) => plain(fields[name].value));
  if (lacksObject(words)) fields.object.setCustomValidity(`${words[1]} what? Name the object, or write "${reader.noObject}".`);
  if (!event.target.reportValidity()) return;
  if (words[2] === reader.noObject) words[2] = "";
  const key = JSON.stringify([...words, Date.now()]);
  const start = between(0, now, Math.max(duration - SHORTEST, 0));
  putMark(key, { words, start: rounded(start), end: rounded(Math.min(start + USUAL_LENGTH, duration)), answer: "yes" });
  choose(items.find((item) => item.key === key));
  byId("end-here").focus();
}

for (const name of ENDS) {
  byId(name).onchange = ({ target }) => {
    if (target.value) moveEnd(name, target.valueAsNumber);
    showChosen();
    if (chosen) seek(chosen[name]);
  };
  byId(`${name}-here`).onclick = () => moveEnd(name, now);
}
for (const answer of Object.keys(ANSWERS)) byId(answer).onclick = () => judge(answer);
byId("play").onclick = () => playSpan(chosen);
byId("previous").onclick = () => step(-1);
byId("next").onclick = () => step(1);
byId("next-question").onclick = () => choose(nextQuestion());
byId("undo").onclick = undo;
byId("addition").onsubmit = add;
byId("addition").oninput = () => byId("addition").elements.object.setCustomValidity("");
