// Quoted, and with a mark before any text that a spreadsheet would run as a formula.
const asCell = (value) => (typeof value === "number" ? value
  : `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`);

function downloadCsv(name, header, rows) {
  const lines = [header, ...rows.map((row) => row.map(asCell))];
  // Without the byte-order mark, Excel misreads any accent.
  const file = new Blob(["\ufeff", lines.join("\r\n"), "\r\n"], { type: "text/csv" });
  html("a", { href: URL.createObjectURL(file), download: name }).click();
}
