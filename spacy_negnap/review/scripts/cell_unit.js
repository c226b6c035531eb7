// Gives main.js everything that is particular to a page whose rows are cells.

/* global capitalised, counted, element, embedded, formatNumber -- from words.js */
/* global proportionElement -- from estimates.js */
/* global CellSettings, cellsOf, cohorts -- from cells.js */
/* global CellRow -- from cell_row.js */
/* global cellColumns, cellSampleRecords, readCellDecisions, reviewedCellRecords
   -- from cell_files.js */

/**
 * Read the cells that are embedded in the page.
 * @returns {Unit} main.js describes the fields.
 */
function makeUnit() {
  const settings = new CellSettings(embedded("settings"));
  const cells = cellsOf(embedded("groups"), settings);
  return {
    settings,
    items: cells,
    RowClass: CellRow,
    noun: "cell",
    title: `Cohort review by ${settings.by}`,
    totals: counted(cells.length, "cell"),
    hasScores: false,
    results: cellResults(cells),
    searchFields: cellSearchFields(cells, settings),
    sample: {
      size: 50,
      sizeName: "Per condition",
      // Each condition has a sample of its own, or a rare condition would have no estimate.
      strata: cohorts,
      columns: ["Precision", "Cohort"],
      estimates: (scored, decisions, view) => cellEstimates(settings, scored, decisions, view),
      caveat: "Only cells in a cohort are drawn, so this says nothing of who was missed.",
    },
    files: {
      names: { table: "cells.csv", reviewed: "reviewed-cells.jsonl", sample: "sample-cells.jsonl" },
      columns: (decisions) => cellColumns(settings, decisions),
      reviewed: (decided, decisions) => reviewedCellRecords(settings, decided, decisions),
      sample: (scored, decisions, view) => cellSampleRecords(settings, scored, decisions, view),
      read: (lines) => readCellDecisions(lines, cells, settings),
    },
  };
}

/** The choices under "Model says". */
function cellResults(cells) {
  const results = [
    { name: "In the cohort", fits: (cell) => cell.isInCohort },
    { name: "Not in the cohort", fits: (cell) => !cell.isInCohort },
    { name: "With a conflict", fits: (cell) => cell.evidenceWithRole("conflicting").length > 0 },
  ];
  const statuses = [...new Set(cells.map((cell) => cell.status))].sort();
  for (const status of statuses) {
    results.push({ name: capitalised(status), fits: (cell) => cell.status === status });
  }
  return results;
}

function cellSearchFields(cells, settings) {
  const notesOf = (cell) => cell.mentions.map((mention) => mention.note);
  const termsOf = (cell) => cell.mentions.map((mention) => mention.text);

  const valueFields = [{ name: settings.by, textsOf: (cell) => [cell.group.id] }];
  if (settings.by !== "note_id") {
    valueFields.push({ name: "Note id", textsOf: (cell) => notesOf(cell).map((note) => note.id) });
  }
  // The label and the terms share one field, since a label is so often a term too.
  valueFields.push({ name: "Condition", textsOf: (cell) => [cell.label, ...termsOf(cell)] });

  const keptColumns = new Set(cells.flatMap(notesOf).flatMap((note) => [...note.kept.keys()]));
  keptColumns.delete(settings.by);
  for (const name of keptColumns) {
    valueFields.push({ name, textsOf: (cell) => notesOf(cell).map((note) => note.kept.get(name)) });
  }

  const allCueTexts = (mention) => mention.cueTexts(mention.predictedAttributes);
  return {
    valueFields,
    cuesOf: (cell) => cell.mentions.flatMap(allCueTexts),
    sentencesOf: (cell) => cell.mentions.map((mention) => mention.sentenceText),
  };
}

/** The precision and the size of each condition's cohort. */
function cellEstimates(settings, scored, decisions, view) {
  return view.sample.strata.map(({ population }) => {
    const label = population[0].label;
    const checked = scored.filter((cell) => cell.label === label);
    const confirmed = checked.filter((cell) => decisions.answer(cell, settings.question));
    const precision = proportionElement(confirmed.length, checked.length);
    const cohortSize = element("td", {}, formatNumber(population.length));
    return { name: label, figures: [precision, cohortSize] };
  });
}
