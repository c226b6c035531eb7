// Writes decisions on cells as JSONL and CSV, and reads the JSONL back.
// The files name notes by their ids, and hold none of the notes' text.

/* global csvColumn, reviewColumn, unusedColumnName -- from csv.js */
/* global LoadError, reviewField -- from loading.js */

/** One line of a JSONL file. `review` says when and how the cell was checked. */
function cellRecord(cell, settings, decisions, review) {
  // JSON leaves out the fields that are undefined.
  const evidence = cell.evidence.map(({ mention, status, role, date }) => ({
    note_id: mention.note.id,
    column: mention.note.column,
    start: mention.start,
    end: mention.end,
    date: date || undefined,
    status,
    role,
  }));
  return {
    cell: cell.key,
    by: settings.by,
    id: cell.group.id,
    label: cell.label,
    latest: settings.latest ?? undefined,
    status: cell.status,
    question: settings.question,
    predicted: cell.isInCohort,
    answer: decisions.answer(cell, settings.question),
    evidence,
    review,
  };
}

/**
 * Make the lines of reviewed-cells.jsonl.
 * @param {CellSettings} settings - The table's question and grouping.
 * @param {Cell[]} cells - The cells that have a decision.
 * @param {Decisions} decisions - The reviewer's decisions.
 */
function reviewedCellRecords(settings, cells, decisions) {
  const review = reviewField();
  return cells.map((cell) => cellRecord(cell, settings, decisions, review));
}

/**
 * Make the lines of sample-cells.jsonl. Each line records the size of its own cohort.
 * @param {CellSettings} settings - The table's question and grouping.
 * @param {Cell[]} scored - The cells that count in the estimates.
 * @param {Decisions} decisions - The reviewer's decisions.
 * @param {FilteredView} view - The list, which is a sample.
 */
function cellSampleRecords(settings, scored, decisions, { sample }) {
  const sharedReview = reviewField();
  const scoredSet = new Set(scored);
  const records = [];
  for (const { population, drawn } of sample.strata) {
    const review = {
      ...sharedReview,
      sample: { ...sample.settings, population: population.length },
    };
    for (const cell of drawn) {
      if (scoredSet.has(cell)) records.push(cellRecord(cell, settings, decisions, review));
    }
  }
  return records;
}

/**
 * Read a file's decisions on cells. A later answer replaces an earlier one.
 * @param {FileLine[]} lines - The file's lines, oldest first.
 * @param {Cell[]} cells - All of the page's cells.
 * @param {CellSettings} settings - Has the question that the answers are for.
 * @returns {{answersByItem: Map<Cell, Object>, unmatchedCount: number}}
 */
function readCellDecisions(lines, cells, settings) {
  const cellsByKey = new Map(cells.map((cell) => [cell.key, cell]));
  const answersByItem = new Map();
  const unmatchedKeys = new Set();
  for (const { row, location } of lines) {
    if (typeof row?.cell !== "string" || typeof row.answer !== "boolean") {
      throw new LoadError(`${location} is not a decision on a cell.`);
    }
    const cell = cellsByKey.get(row.cell);
    if (cell) {
      answersByItem.set(cell, { [settings.question]: row.answer });
    } else {
      unmatchedKeys.add(row.cell);
    }
  }
  return { answersByItem, unmatchedCount: unmatchedKeys.size };
}

/**
 * Define the columns of cells.csv.
 * @param {CellSettings} settings - The table's question and grouping.
 * @param {Decisions} decisions - The reviewer's decisions.
 */
function cellColumns(settings, decisions) {
  const columns = [
    csvColumn("label", (cell) => cell.label),
    csvColumn("status", (cell) => cell.status),
    csvColumn(settings.question, (cell) => decisions.answer(cell, settings.question)),
    csvColumn("deciding_mentions", (cell) => cell.evidenceWithRole("deciding").length),
    csvColumn("conflicting_mentions", (cell) => cell.evidenceWithRole("conflicting").length),
    reviewColumn(decisions, settings.view()),
  ];
  const idColumn = csvColumn(unusedColumnName(settings.by, columns), (cell) => cell.group.id);
  return [idColumn, ...columns];
}
