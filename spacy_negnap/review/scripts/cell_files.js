// Decisions on cells, to and from files. These name notes, and hold none of their text.

/** One line of the record. `review` says when and how the check was made. */
function cellRecord(cell, { by, latest, question }, decisions, review) {
  const evidence = cell.evidence.map(({ mention: { note, start, end }, status, role, date }) => {
    const place = { note_id: note.id, column: note.column, start, end };
    return { ...place, date: date || undefined, status, role };
  });
  return {
    cell: cell.key,
    by,
    id: cell.group.id,
    label: cell.label,
    latest: latest ?? undefined,
    status: cell.status,
    question,
    predicted: cell.holds,
    answer: decisions.answer(cell, question),
    evidence,
    review,
  };
}

function cellSampleRecords(run, scored, decisions, { sample }) {
  const review = reviewField();
  const isScored = new Set(scored);
  return sample.strata.flatMap(({ population, drawn }) => {
    const drawing = { ...sample.settings, population: population.length };
    const cells = drawn.filter((cell) => isScored.has(cell));
    return cells.map((cell) => cellRecord(cell, run, decisions, { ...review, sample: drawing }));
  });
}

/** The answer for each cell, of which a later replaces an earlier, and the count of the rest. */
function readCellDecisions(lines, cells, { question }) {
  const byKey = new Map(cells.map((cell) => [cell.key, cell]));
  const matched = new Map();
  const unmatched = new Set();
  for (const { row, place } of lines) {
    if (typeof row?.cell !== "string" || typeof row.answer !== "boolean") {
      throw new LoadError(`${place} is not a decision on a cell.`);
    }
    if (byKey.has(row.cell)) matched.set(byKey.get(row.cell), { [question]: row.answer });
    else unmatched.add(row.cell);
  }
  return { matched, unmatched: unmatched.size };
}

function cellColumns(run, decisions) {
  const count = (role) => [`${role}_mentions`, (cell) => cell.withRole(role).length];
  const columns = [
    ["label", (cell) => cell.label],
    ["status", (cell) => cell.status],
    [run.question, (cell) => decisions.answer(cell, run.question)],
    count("deciding"),
    count("conflicting"),
    reviewColumn(decisions, run.view()),
  ];
  return [[freeName(run.by, columns), (cell) => cell.group.id], ...columns];
}
