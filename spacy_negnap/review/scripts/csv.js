// Tables as CSV, for a spreadsheet to open.

// Without it, Excel reads the file in the computer's old code page.
const BYTE_ORDER_MARK = "\ufeff";

function csvCell(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "string") return value ?? "";
  // The apostrophe stops a spreadsheet from running the cell as a formula.
  const text = /^([\t\r]|\s*[=+\-@])/.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

/** `columns` are pairs of a name and a function that gives an item's cell. */
function csvLines(items, columns) {
  const header = columns.map(([name]) => (/^\w+$/.test(name) ? name : csvCell(name)));
  const rows = items.map((item) => columns.map(([, cellOf]) => csvCell(cellOf(item))));
  return [BYTE_ORDER_MARK, ...[header, ...rows].map((cells) => `${cells.join(",")}\r\n`)];
}

/** A name for one of the input's columns that none of `columns` has. */
function freeName(name, columns) {
  const isTaken = columns.some(([taken]) => taken.toLowerCase() === name.toLowerCase());
  return isTaken ? freeName(`input_${name}`, columns) : name;
}

/** The column that says how far an item has been reviewed. */
function reviewColumn(decisions, view) {
  const review = (item) => {
    if (!decisions.decided(item, view.accepted).length) return null;
    const status = decisions.status(item, view) === "corrected" ? "corrected" : "confirmed";
    return decisions.isComplete(item, view) ? status : `partly ${status}`;
  };
  return ["review", review];
}
