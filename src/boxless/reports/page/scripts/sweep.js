// The sweep: the chosen cell's figures, and the command that applies its thresholds.
function showCell() {
  const { figures, command } = byId("sweep").querySelector("input:checked").dataset;
  byId("cell").textContent = figures;
  byId("command").textContent = command;
}

// Radio buttons know only the next and the last.
const moveByRows = (by) => ({ target }) => {
  const { cellIndex, parentNode: row } = target.closest("td");
  const input = row.parentNode.rows[row.sectionRowIndex + by]?.cells[cellIndex].querySelector("input");
  input?.focus();
  input?.click();
};

byId("sweep").addEventListener("input", showCell);
byId("sweep").addEventListener("keydown", onKeys({ arrowdown: moveByRows(1), arrowup: moveByRows(-1) }));
byId("shade").addEventListener("input", ({ target }) => { byId("sweep").dataset.shade = target.value; });
showCell();
