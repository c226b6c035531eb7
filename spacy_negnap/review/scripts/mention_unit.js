// Gives main.js everything that is particular to a page whose rows are mentions.

/* global counted, embedded -- from words.js */
/* global answerName, attributeName -- from attributes.js */
/* global MentionSettings, mentionsOf -- from mentions.js */
/* global MentionRow -- from mention_row.js */
/* global proportionElement -- from estimates.js */
/* global mentionColumns -- from mention_table.js */
/* global mentionSampleRows, readMentionDecisions, reviewedMentionRows -- from mention_files.js */

/**
 * @typedef {Object} MentionContent
 * @property {MentionSettings} settings - The attributes to review.
 * @property {Mention[]} mentions - All of the page's mentions.
 * @property {string[]} keptColumns - The names of the input columns that the user chose to keep.
 * @property {boolean} hasConcepts - Whether any mention has a concept id.
 */

/**
 * Read the mentions that are embedded in the page.
 * @returns {Unit} main.js describes the fields.
 */
function makeUnit() {
  const settings = new MentionSettings(embedded("settings"));
  const notes = embedded("notes");
  const mentions = mentionsOf(notes);
  const keptNames = notes.flatMap((note) => note.kept.map(([name]) => name));
  const content = {
    settings,
    mentions,
    keptColumns: [...new Set(keptNames)],
    hasConcepts: mentions.some((mention) => mention.conceptId),
  };
  return {
    settings,
    items: mentions,
    RowClass: MentionRow,
    noun: "mention",
    title: settings.hasAssertion ? "Assertion review" : "Negation review",
    totals: `${counted(mentions.length, "mention")} in ${counted(notes.length, "note")}`,
    hasScores: true,
    results: mentionResults(settings),
    searchFields: mentionSearchFields(content),
    sample: {
      size: 200,
      sizeName: "Sample size",
      strata: (population) => [population],
      columns: ["Precision", "Recall"],
      estimates: (scored, decisions, view) => mentionEstimates(settings, scored, decisions, view),
      caveat: "Recall is among the mentions that were found.",
    },
    files: {
      names: { table: "reviewed.csv", reviewed: "reviewed.jsonl", sample: "sample.jsonl" },
      columns: (decisions) => mentionColumns(content, decisions),
      reviewed: reviewedMentionRows,
      sample: (scored, decisions, view) => mentionSampleRows(mentions, scored, decisions, view),
      read: (lines) => readMentionDecisions(lines, mentions, settings),
    },
  };
}

/** Whether a mention is present. The function `holds` says whether each of its attributes holds. */
function isPresent(settings, holds) {
  return settings.assertionOrOtherSense(holds) === "present";
}

/** The choices under "Model says". */
function mentionResults(settings) {
  const results = [];
  if (settings.hasAssertion) {
    const fits = (mention) => isPresent(settings, (attribute) => mention.predicts(attribute));
    results.push({ name: "Present", fits });
  }
  for (const attribute of settings.attributes) {
    for (const holds of [true, false]) {
      const fits = (mention) => mention.predicts(attribute) === holds;
      results.push({ name: answerName(attribute, holds), attribute, fits });
    }
  }
  return results;
}

function mentionSearchFields({ settings, keptColumns, hasConcepts }) {
  const valueFields = [
    { name: "Note id", textsOf: (mention) => [mention.note.id] },
    { name: "Term", textsOf: (mention) => [mention.text] },
  ];
  if (hasConcepts) {
    valueFields.push({ name: "Concept", textsOf: (mention) => [mention.conceptId] });
  }
  for (const name of keptColumns) {
    valueFields.push({ name, textsOf: (mention) => [mention.note.kept.get(name)] });
  }
  if (settings.hasAssertion) {
    valueFields.push({ name: "Section", textsOf: (mention) => [mention.sectionName] });
  }
  return {
    valueFields,
    cuesOf: (mention) => mention.cueTexts(settings.attributes),
    sentencesOf: (mention) => [mention.sentenceText],
  };
}

/** The precision and recall of each of the view's attributes, and of "Present". */
function mentionEstimates(settings, scored, decisions, view) {
  const estimates = view.attributes.map((attribute) => ({
    name: attributeName(attribute),
    figures: precisionAndRecall(scored, decisions, (holds) => holds(attribute)),
  }));
  if (settings.hasAssertion && !view.only) {
    estimates.push({
      name: "Present",
      figures: precisionAndRecall(scored, decisions, (holds) => isPresent(settings, holds)),
    });
  }
  return estimates;
}

/**
 * Score the model against the reviewer. `isPositive` says whether a mention is a positive case. It
 * is given a function that says whether each of the mention's attributes holds.
 */
function precisionAndRecall(mentions, decisions, isPositive) {
  let predictedCount = 0;
  let actualCount = 0;
  let truePositiveCount = 0;
  for (const mention of mentions) {
    const isPredicted = isPositive((attribute) => mention.predicts(attribute));
    const isActual = isPositive((attribute) => decisions.answer(mention, attribute));
    if (isPredicted) predictedCount++;
    if (isActual) actualCount++;
    if (isPredicted && isActual) truePositiveCount++;
  }
  return [
    proportionElement(truePositiveCount, predictedCount),
    proportionElement(truePositiveCount, actualCount),
  ];
}
