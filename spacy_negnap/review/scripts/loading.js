// Writes and loads JSONL files of decisions. What a line holds is in mention_files.js and
// cell_files.js.

/* global counted, embedded, formatNumber -- from words.js */
/* global sortedBy -- from sample.js */

/** A fault in a file that the reviewer chose. Its message is shown on the page. */
class LoadError extends Error {}

/**
 * One line of a loaded file.
 * @typedef {Object} FileLine
 * @property {any} row - The parsed line, or undefined if the line is not JSON.
 * @property {string} location - The file's name and the line's number, to start a message with.
 */

/**
 * Write rows as the lines of a JSONL file.
 * @param {Object[]} rows - One object for each line.
 */
function jsonLines(rows) {
  return rows.map((row) => `${JSON.stringify(row)}\n`);
}

/**
 * Make the `review` field of a download's rows, which says when the rows were saved and how they
 * were labelled. `negnap evaluate` takes its settings from this field.
 * @param {Object} [extraFields] - More fields to record.
 */
function reviewField(extraFields = {}) {
  return { saved: new Date().toISOString(), ...embedded("origin"), ...extraFields };
}

/**
 * Read a file's text. Unlike `file.text()`, this also reads UTF-16, which PowerShell writes when it
 * joins files.
 * @param {File} file - The file that the reviewer chose.
 * @returns {Promise<string>}
 */
function readFileText(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = reject;
    reader.readAsText(file);
  });
}

/** A FileLine for each line that is not blank, oldest first if every line has a saved time. */
function parseLines(fileName, content) {
  const lines = [];
  for (const [index, line] of content.split("\n").entries()) {
    // Trimming also drops the byte-order mark that turns up where files were joined.
    const json = line.trim();
    if (!json) continue;
    const location = `${fileName}, line ${index + 1},`;
    try {
      lines.push({ row: JSON.parse(json), location });
    } catch {
      // The parser's error is dropped, because its message would quote the note.
      lines.push({ row: undefined, location });
    }
  }
  const savedTime = (line) => Date.parse(line.row?.review?.saved);
  return lines.every(savedTime) ? sortedBy(lines, savedTime) : lines;
}

function contradictsDecision(answers, decision) {
  return Object.entries(answers).some(([attribute, holds]) => decision[attribute] === !holds);
}

/**
 * Load a file of decisions, as one step for undo.
 * @param {string} fileName - The file's name, for messages.
 * @param {string} content - The file's text.
 * @param {Unit} unit - Matches the file's lines to the page's items.
 * @param {Decisions} decisions - Where the loaded answers go.
 * @returns {string} A notice that says what was loaded.
 * @throws {LoadError} If the file is not a file of decisions. Nothing is loaded then.
 */
function loadDecisions(fileName, content, unit, decisions) {
  const { answersByItem, unmatchedCount } = unit.files.read(parseLines(fileName, content));
  if (answersByItem.size === 0 && unmatchedCount === 0) {
    throw new LoadError(`${fileName} holds no decisions.`);
  }

  const changes = [];
  let replacedCount = 0;
  for (const [item, answers] of answersByItem) {
    changes.push({ item, values: answers });
    if (contradictsDecision(answers, decisions.of(item))) replacedCount++;
  }
  decisions.change(changes);

  let notice = `Loaded ${counted(changes.length, "decision")} from ${fileName}.`;
  if (replacedCount > 0) {
    notice += ` ${formatNumber(replacedCount)} replaced a different one, which Undo brings back.`;
  }
  if (unmatchedCount > 0) {
    const count = formatNumber(unmatchedCount);
    notice += ` ${count} more matched no ${unit.noun} on this page, so keep that file.`;
  }
  return notice;
}
