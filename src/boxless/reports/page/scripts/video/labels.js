// The list of marks, and the labels.csv of all the clips' marks.
const COLUMNS = ["video", "subject", "predicate", "object", "start", "end", "answer", "partly_labelled"];
const SHORTEST = 0.25; // seconds; a shorter span may hold no frame, and would take its neighbour's
const ANSWERS = { yes: "accepted", no: "rejected" };

const marksIn = ({ marks }) => Object.values(marks).sort((a, b) => a.start - b.start);
const isAlike = (a, b) => a.words.every((word, at) => word === b.words[at]);

// The reader takes "person holding" for a slip, unless the row says that there is no object.
const lacksObject = ([, predicate, object]) => !object && reader.openEnds.includes(predicate.split(" ").at(-1));
const asCells = (words) => (lacksObject(words) ? words.with(2, reader.noObject) : words);

// A rejection yields to an accepted span of its triplet: the wrong cup does not deny the right one.
function spansOf(mark, all) {
  if (mark.answer === "yes") return [mark];
  return all
    .filter((yes) => yes.answer === "yes" && yes.start < mark.end && mark.start < yes.end && isAlike(yes, mark))
    .reduce((spans, yes) => spans
      .flatMap(({ start, end }) => [{ start, end: Math.min(end, yes.start) }, { start: Math.max(start, yes.end), end }])
      .filter(({ start, end }) => end - start >= SHORTEST), [mark]);
}

// Clips that were predicted from several folders are named from the folder above those.
function namedClips() {
  const folders = new Map([clip, ...clips.values()].map(({ root, folder }) => [root, folder]));
  const nameOf = ({ root, folder, video }) => {
    const isShared = [...folders.values()].filter((each) => each === folder).length > 1;
    return folders.size > 1 ? `${folder}${isShared ? `-${root}` : ""}/${video}` : video;
  };
  return [...clips].map(([store, kept]) => ({ ...kept, store, name: nameOf(kept) }))
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

const distinct = (rows) => [...new Map(rows.map((row) => [JSON.stringify(row), row])).values()];

// A complete clip with no marks shows none of the triplets that are marked elsewhere.
function labelRows() {
  const named = namedClips();
  const triplets = distinct(named.flatMap(marksIn).map(({ words }) => words));
  return named.flatMap((kept) => {
    const marks = marksIn(kept);
    const rows = marks.length
      ? marks.flatMap((mark) => spansOf(mark, marks).map(({ start, end }) => [...asCells(mark.words), start, end, mark.answer]))
      : triplets.map((words) => [...asCells(words), "", "", "no"]);
    return distinct(rows).map((row) => [kept.name, ...row, kept.complete ? "no" : "yes"]);
  });
}

const drawAnswer = (answer) => html("span", { class: `badge ${answer === "yes" ? "right" : "wrong"}` }, ANSWERS[answer]);

function drawRemove(name, remove) {
  function click() {
    remove();
    byId("listed").querySelector("summary").focus();
  }
  return html("button", { class: "remove", "aria-label": `Remove ${name}`, click }, "Remove");
}

function listMarks() {
  if (!byId("listed").open) return;
  const marks = marksIn(ownClip()), keys = new Map(Object.entries(ownClip().marks).map(([key, mark]) => [mark, key]));
  byId("own").replaceChildren(...marks.map((mark) => {
    const name = `${sentence(mark)}, ${timesOf(mark)}`, key = keys.get(mark);
    return html("li", {},
      html("button", { class: "go", click: () => choose(items.find((item) => item.key === key)) },
        drawAnswer(mark.answer), " ", name, spansOf(mark, marks)[0] !== mark && ", except where accepted"),
      drawRemove(name, () => removeMark(key)));
  }));
  byId("others").replaceChildren(...namedClips().filter(({ store }) => store !== OWN).map((kept) => {
    const name = `${counted(marksIn(kept).length, "mark")} of ${kept.name}`;
    return html("li", {}, html("span", {}, name, kept.complete && ", with everything marked"),
      drawRemove(name, () => confirm(`Remove the ${name}?`) && keepClip(kept.store, { marks: {} })));
  }));
}

addEventListener("marks", () => {
  const count = [...clips.values()].reduce((sum, { marks }) => sum + Object.keys(marks).length, 0);
  byId("held").textContent = `${counted(count, "mark")} of ${counted(clips.size, "clip")}`;
  byId("complete").checked = ownClip().complete;
  byId("download").disabled = !count;
  byId("undo").setAttribute("aria-disabled", !undoable.length);
  byId("unsaved").hidden = !isUnsaved;
  listMarks();
});
byId("listed").ontoggle = listMarks;
byId("complete").onchange = ({ target }) => changeClip({ complete: target.checked });
byId("download").onclick = () => downloadCsv("labels.csv", COLUMNS, labelRows());
byId("skip").onclick = () => byId("marks").focus();
