// The page of cells. `makeUnit` gives main.js all that depends on what a row is.

function makeUnit() {
  const run = new CellRun(embedded("settings"));
  const items = cellsOf(embedded("groups"), run);
  const statuses = [...new Set(items.map(({ status }) => status))].sort();
  return {
    run,
    items,
    Row: CellRow,
    noun: "cell",
    title: `Cohort review by ${run.by}`,
    extent: counted(items.length, "cell"),
    hasScores: false,
    results: [
      { name: "In the cohort", fits: (cell) => cell.holds },
      { name: "Not in the cohort", fits: (cell) => !cell.holds },
      { name: "With a conflict", fits: (cell) => cell.withRole("conflicting").length > 0 },
      ...statuses.map((status) => ({
        name: capitalised(status),
        fits: (cell) => cell.status === status,
      })),
    ],
    searched: cellFields(items, run),
    sample: {
      size: 50,
      sizeName: "Per condition",
      // Each condition has a sample of its own, or a rare one would have no figure.
      strata: (cells) => cohorts(cells).map(([, cohort]) => cohort),
      columns: ["Precision", "Cohort"],
      estimates: cellEstimates,
      caveat: "Only cells in a cohort are drawn, so this says nothing of who was missed.",
    },
    files: {
      names: { table: "cells.csv", reviewed: "reviewed-cells.jsonl", sample: "sample-cells.jsonl" },
      columns: (decisions) => cellColumns(run, decisions),
      reviewed: (cells, decisions) => {
        const review = reviewField();
        return cells.map((cell) => cellRecord(cell, run, decisions, review));
      },
      sample: (scored, decisions, view) => cellSampleRecords(run, scored, decisions, view),
      read: (lines) => readCellDecisions(lines, items, run),
    },
  };
}

function cellFields(cells, { by }) {
  const ofMentions = (textsOf) => (cell) => cell.mentions.flatMap(textsOf);
  const kept = new Set(cells.flatMap(ofMentions(({ note }) => [...note.kept.keys()])));
  kept.delete(by);
  const values = [
    { name: by, of: (cell) => [cell.group.id] },
    by !== "note_id" && { name: "Note id", of: ofMentions((m) => m.note.id) },
    // One field, since a label is so often a term too.
    { name: "Condition", of: (cell) => [cell.label, ...cell.mentions.map((m) => m.text)] },
    ...[...kept].map((name) => ({ name, of: ofMentions((m) => m.note.kept.get(name)) })),
  ];
  return {
    values: values.filter(Boolean),
    cues: ofMentions((m) => m.cues(Object.keys(m.model)).map(({ text }) => text)),
    sentences: ofMentions((m) => m.sentenceText),
  };
}

function cellEstimates(scored, decisions, { sample, attributes: [question] }) {
  return sample.strata.map(({ population }) => {
    const [{ label }] = population;
    const checked = scored.filter((cell) => cell.label === label);
    const right = checked.filter((cell) => decisions.answer(cell, question));
    const size = element("td", {}, number(population.length));
    return [label, shareCell(right.length, checked.length), size];
  });
}
