// Writes decisions on mentions as mention JSONL, and reads them back.

/* global FIXED_KEYS -- from attributes.js */
/* global LoadError, reviewField -- from loading.js */

/**
 * Make a row for each note. The function `labelsOf` gives a span's labels. A span's attributes must
 * be only what a person decided, because the model's own answers would always be scored as right.
 */
function noteRows(mentions, labelsOf, review) {
  const rows = new Map();
  for (const mention of mentions) {
    const { note, start, end, label, conceptId } = mention;
    if (!rows.has(note)) {
      rows.set(note, { id: note.id, column: note.column, text: note.text, spans: [], review });
    }
    rows.get(note).spans.push({ start, end, label, concept_id: conceptId, ...labelsOf(mention) });
  }
  return [...rows.values()];
}

/**
 * Make the rows of reviewed.jsonl.
 * @param {Mention[]} mentions - The mentions that have a decision.
 * @param {Decisions} decisions - The reviewer's decisions.
 */
function reviewedMentionRows(mentions, decisions) {
  return noteRows(mentions, (mention) => decisions.answers(mention), reviewField());
}

/**
 * Make the rows of sample.jsonl. Each span also has what the page showed, as `predicted`, so that
 * the estimates can be computed again from the file.
 * @param {Mention[]} mentions - All of the page's mentions, in the order that the file will have.
 * @param {Mention[]} scored - The mentions that count in the estimates.
 * @param {Decisions} decisions - The reviewer's decisions.
 * @param {FilteredView} view - The list, which is a sample.
 */
function mentionSampleRows(mentions, scored, decisions, { attributes, accepted, sample }) {
  const labelsOf = (mention) => ({
    ...decisions.answers(mention, accepted),
    predicted: predictedFields(mention, attributes),
  });
  const scoredSet = new Set(scored);
  const inOrder = mentions.filter((mention) => scoredSet.has(mention));
  const review = reviewField({ sample: { ...sample.settings, population: sample.populationSize } });
  return noteRows(inOrder, labelsOf, review);
}

function predictedFields(mention, attributes) {
  const fields = {};
  for (const attribute of attributes) {
    const scoreField = attribute === "negated" ? "score" : `${attribute}_score`;
    fields[attribute] = mention.predicts(attribute);
    fields[scoreField] = mention.score(attribute);
  }
  return fields;
}

/** The spans of a FileLine. Throws unless the line is a note that a person has labelled. */
function checkedSpans({ row, location }) {
  const spans = row?.spans ?? [];
  const hasOffsets = (span) => Number.isInteger(span?.start) && Number.isInteger(span.end);
  const isNote = typeof row?.text === "string" && Array.isArray(spans) && spans.every(hasOffsets);
  if (!isNote) throw new LoadError(`${location} is not a note in mention JSONL.`);
  if (spans.some((span) => "score" in span)) {
    throw new LoadError(
      `${location} has scores, so its labels are a model's and not a reviewer's.`,
    );
  }
  return spans;
}

/** A span's answers. Throws if one of the known `attributes` has a value that is not a boolean. */
function checkedAnswers(span, attributes, location) {
  for (const attribute of attributes) {
    if (typeof (span[attribute] ?? false) !== "boolean") {
      throw new LoadError(`${location} has a “${attribute}” that is not true or false.`);
    }
  }
  // Every boolean is kept, since it may be an attribute that only another model's page shows.
  return Object.fromEntries(Object.entries(span).filter(([, value]) => typeof value === "boolean"));
}

/** The `row`, `span` and `answers` of each span in a file that has any answer. */
function answeredSpans(lines, attributes) {
  const loadedSpans = [];
  for (const line of lines) {
    for (const span of checkedSpans(line)) {
      const answers = checkedAnswers(span, attributes, line.location);
      if (Object.keys(answers).length > 0) loadedSpans.push({ row: line.row, span, answers });
    }
  }
  return loadedSpans;
}

// A loaded span matches a mention that has the same note text and offsets. Note ids and labels only
// choose among such mentions, because ids that come from row numbers shift when a note is added.
// Each pass lists what else it needs, and the surest pass is first. A mention is unmatched until a
// span has matched it. Some passes allow a second match, because files that were joined can each
// have a decision on the same mention.
const MATCHING_PASSES = [
  { sameNote: true, sameLabel: true, unmatched: true },
  { sameNote: true, sameLabel: true },
  { sameNote: true, unmatched: true },
  { sameLabel: true, unmatched: true },
  { sameLabel: true },
  { unmatched: true },
];

function isMatch({ row, span }, mention, needs, matchedMentions) {
  if (mention.start !== span.start || mention.end !== span.end) return false;
  const isSameNote = String(row.id) === mention.note.id && row.column === mention.note.column;
  // A span with no label fits any label.
  const isSameLabel = (span.label ?? mention.label) === mention.label;
  if (needs.sameNote && !isSameNote) return false;
  if (needs.sameLabel && !isSameLabel) return false;
  if (needs.unmatched && matchedMentions.has(mention)) return false;
  return true;
}

/** A map from each loaded span that matches a mention on the page to that mention. */
function matchMentions(loadedSpans, mentions) {
  const mentionsByText = new Map(loadedSpans.map((loaded) => [loaded.row.text, []]));
  for (const mention of mentions) mentionsByText.get(mention.note.text)?.push(mention);

  const matches = new Map();
  const matchedMentions = new Set();
  for (const needs of MATCHING_PASSES) {
    for (const loaded of loadedSpans) {
      if (matches.has(loaded)) continue;
      const candidates = mentionsByText.get(loaded.row.text);
      const match = candidates.find((mention) => isMatch(loaded, mention, needs, matchedMentions));
      if (!match) continue;
      matches.set(loaded, match);
      matchedMentions.add(match);
    }
  }
  return matches;
}

/**
 * Read a file's decisions on mentions. A later answer replaces an earlier one.
 * @param {FileLine[]} lines - The file's lines, oldest first.
 * @param {Mention[]} mentions - All of the page's mentions.
 * @param {MentionSettings} settings - The page's attributes.
 * @returns {{answersByItem: Map<Mention, Object>, unmatchedCount: number}}
 */
function readMentionDecisions(lines, mentions, settings) {
  const loadedSpans = answeredSpans(lines, [...FIXED_KEYS.keys(), ...settings.attributes]);
  const matches = matchMentions(loadedSpans, mentions);
  const answersByItem = new Map();
  for (const loaded of loadedSpans) {
    const mention = matches.get(loaded);
    if (mention) answersByItem.set(mention, { ...answersByItem.get(mention), ...loaded.answers });
  }
  return { answersByItem, unmatchedCount: loadedSpans.length - matches.size };
}
