// The columns of reviewed.csv: the table that `negnap annotate` writes, with the reviewer's
// corrections applied.

/* global OTHER_SENSE -- from attributes.js */
/* global csvColumn, reviewColumn, unusedColumnName -- from csv.js */

/**
 * Define the table's columns.
 * @param {MentionContent} content - What the page holds.
 * @param {Decisions} decisions - The reviewer's decisions.
 */
function mentionColumns({ settings, mentions, keptColumns, hasConcepts }, decisions) {
  const columns = [
    csvColumn("note_id", (mention) => mention.note.id),
    csvColumn("start", (mention) => mention.start),
    csvColumn("end", (mention) => mention.end),
    csvColumn("text", (mention) => mention.text),
    csvColumn("label", (mention) => mention.label),
    ...negationColumns(decisions),
  ];
  if (settings.hasAssertion) columns.push(...assertionColumns(settings, decisions));

  const hasOtherSense = mentions.some((mention) => decisions.answer(mention, OTHER_SENSE));
  const attributes = hasOtherSense ? settings.offered : settings.attributes;
  for (const attribute of attributes) {
    if (!settings.builtIn.includes(attribute)) columns.push(answerColumn(attribute, decisions));
  }

  if (hasConcepts) columns.push(csvColumn("concept_id", (mention) => mention.conceptId));
  if (mentions.some((mention) => mention.note.column)) {
    columns.push(csvColumn("column", (mention) => mention.note.column));
  }

  const review = reviewColumn(decisions, settings.view());
  for (const name of keptColumns) {
    const header = unusedColumnName(name, [...columns, review]);
    columns.push(csvColumn(header, (mention) => mention.note.kept.get(name)));
  }
  return [...columns, review];
}

function answerColumn(attribute, decisions) {
  return csvColumn(attribute, (mention) => decisions.answer(mention, attribute));
}

function negationColumns(decisions) {
  // A mention that the reviewer says is not negated loses its cue.
  const cueOf = (mention) => (decisions.answer(mention, "negated") ? mention.cue("negated") : null);
  return [
    answerColumn("negated", decisions),
    csvColumn("score", (mention) => mention.score("negated")),
    csvColumn("cue", (mention) => cueOf(mention)?.text),
    csvColumn("cue_start", (mention) => cueOf(mention)?.start),
    csvColumn("cue_end", (mention) => cueOf(mention)?.end),
  ];
}

function assertionColumns(settings, decisions) {
  const assertionOf = (mention) =>
    settings.assertion((attribute) => decisions.answer(mention, attribute));
  const otherAttributes = settings.builtIn.filter((attribute) => attribute !== "negated");
  return [
    csvColumn("assertion", assertionOf),
    ...otherAttributes.map((attribute) => answerColumn(attribute, decisions)),
    csvColumn("section", (mention) => mention.section),
  ];
}
