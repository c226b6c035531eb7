// The page of mentions. `makeUnit` gives main.js all that depends on what a row is.

function makeUnit() {
  const run = new Run(embedded("settings"));
  const notes = embedded("notes");
  const items = mentionsOf(notes);
  const keptColumns = [...new Set(notes.flatMap(({ kept }) => kept.map(([name]) => name)))];
  const hasConcepts = items.some(({ concept_id }) => concept_id);
  const page = { run, items, keptColumns, hasConcepts };
  return {
    run,
    items,
    Row: MentionRow,
    noun: "mention",
    title: run.hasAssertion ? "Assertion review" : "Negation review",
    extent: `${counted(items.length, "mention")} in ${counted(notes.length, "note")}`,
    hasScores: true,
    results: mentionResults(run),
    searched: mentionFields(page),
    sample: {
      size: 200,
      sizeName: "Sample size",
      strata: (mentions) => [mentions],
      columns: ["Precision", "Recall"],
      estimates: (scored, decisions, view) => mentionEstimates(run, scored, decisions, view),
      caveat: "Recall is among the mentions that were found.",
    },
    files: {
      names: { table: "reviewed.csv", reviewed: "reviewed.jsonl", sample: "sample.jsonl" },
      columns: (decisions) => mentionColumns(page, decisions),
      reviewed: (mentions, decisions) =>
        mentionRows(mentions, (mention) => decisions.answers(mention), reviewField()),
      sample: (scored, decisions, view) => sampleRows(items, scored, decisions, view),
      read: (lines) => readMentionDecisions(lines, items, run),
    },
  };
}

/** The choices under "Model says". The score range is for the `attribute` of the chosen one. */
function mentionResults(run) {
  const answers = run.attributes.flatMap((attribute) =>
    [true, false].map((holds) => ({
      name: answerName(attribute, holds),
      attribute,
      fits: (mention) => mention.says(attribute) === holds,
    })),
  );
  const isPresent = (mention) => run.word((name) => mention.says(name)) === "present";
  return run.hasAssertion ? [{ name: "Present", fits: isPresent }, ...answers] : answers;
}

function mentionFields({ run, keptColumns, hasConcepts }) {
  const values = [
    { name: "Note id", of: (m) => [m.note.id] },
    { name: "Term", of: (m) => [m.text] },
    hasConcepts && { name: "Concept", of: (m) => [m.concept_id] },
    ...keptColumns.map((name) => ({ name, of: (m) => [m.note.kept.get(name)] })),
    run.hasAssertion && { name: "Section", of: (m) => [m.sectionName] },
  ];
  return {
    values: values.filter(Boolean),
    cues: (m) => m.cues(run.attributes).map(({ text }) => text),
    sentences: (m) => [m.sentenceText],
  };
}

function mentionEstimates(run, scored, decisions, { attributes, only }) {
  /** `holds` says whether a mention is a case, given a function that gives its attributes. */
  const estimate = (name, holds) => {
    const modelSays = (mention) => holds((attribute) => mention.says(attribute));
    const reviewerSays = (mention) => holds((attribute) => decisions.answer(mention, attribute));
    const predicted = scored.filter(modelSays);
    const right = predicted.filter(reviewerSays).length;
    const cases = scored.filter(reviewerSays).length;
    return [name, shareCell(right, predicted.length), shareCell(right, cases)];
  };
  const rows = attributes.map((name) => estimate(attributeName(name), (answer) => answer(name)));
  if (run.hasAssertion && !only) {
    rows.push(estimate("Present", (answer) => run.word(answer) === "present"));
  }
  return rows;
}

/** With what the page showed as `predicted`, so that the figures can be had again from the file. */
function sampleRows(mentions, scored, decisions, { attributes, accepted, sample }) {
  const fieldsOf = (mention) => ({
    ...decisions.answers(mention, accepted),
    predicted: Object.fromEntries(
      attributes.flatMap((name) => [
        [name, mention.says(name)],
        [name === "negated" ? "score" : `${name}_score`, mention.score(name)],
      ]),
    ),
  });
  const drawing = { ...sample.settings, population: sample.populationSize };
  const isScored = new Set(scored);
  const inOrder = mentions.filter((mention) => isScored.has(mention));
  return mentionRows(inOrder, fieldsOf, reviewField({ sample: drawing }));
}
