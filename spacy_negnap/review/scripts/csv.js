// Writes tables as CSV, for a spreadsheet to open.

// Without this mark, Excel reads the file in the computer's legacy code page.
const BYTE_ORDER_MARK = "\ufeff";
const STARTS_LIKE_FORMULA = /^([\t\r]|\s*[=+\-@])/;

/**
 * Define a column of a table.
 * @param {string} name - The column's header.
 * @param {(item: Mention|Cell) => any} getValue - Gives an item's value, or nothing for a blank.
 */
function csvColumn(name, getValue) {
  return { name, getValue };
}

function csvField(value) {
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value !== "string") return value ?? "";
  // The apostrophe stops a spreadsheet from running the text as a formula.
  const text = STARTS_LIKE_FORMULA.test(value) ? `'${value}` : value;
  return `"${text.replaceAll('"', '""')}"`;
}

function csvHeaderField(name) {
  const isPlainWord = /^\w+$/.test(name);
  return isPlainWord ? name : csvField(name);
}

/**
 * Write a table as a list of strings, which make a CSV file when they are joined.
 * @param {Array<Mention|Cell>} items - One item for each row.
 * @param {Object[]} columns - Columns from `csvColumn`.
 */
function csvLines(items, columns) {
  const header = columns.map((column) => csvHeaderField(column.name));
  const rows = items.map((item) => columns.map((column) => csvField(column.getValue(item))));
  const lines = [header, ...rows].map((fields) => `${fields.join(",")}\r\n`);
  return [BYTE_ORDER_MARK, ...lines];
}

/**
 * Name a column that comes from the user's input. "input_" is put before a name that is taken.
 * @param {string} name - The column's name in the input.
 * @param {Object[]} columns - The table's other columns.
 */
function unusedColumnName(name, columns) {
  const isTaken = columns.some((column) => column.name.toLowerCase() === name.toLowerCase());
  return isTaken ? unusedColumnName(`input_${name}`, columns) : name;
}

/**
 * Define the column that says how far each item has been reviewed.
 * @param {Decisions} decisions - The reviewer's decisions.
 * @param {View} view - Says which answers a complete review has.
 */
function reviewColumn(decisions, view) {
  return csvColumn("review", (item) => {
    if (decisions.decided(item, view.accepted).length === 0) return null;
    const status = decisions.status(item, view) === "corrected" ? "corrected" : "confirmed";
    return decisions.isComplete(item, view) ? status : `partly ${status}`;
  });
}
