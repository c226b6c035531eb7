// Decisions to and from mention JSONL.

/**
 * A row for each note. `fieldsOf` gives a span's labels, which must be only what a person decided:
 * the model's own would score as right by definition.
 */
function mentionRows(mentions, fieldsOf, review) {
  const rows = new Map();
  for (const mention of mentions) {
    const { note, start, end, label, concept_id } = mention;
    if (!rows.has(note)) {
      rows.set(note, { id: note.id, column: note.column, text: note.text, spans: [], review });
    }
    rows.get(note).spans.push({ start, end, label, concept_id, ...fieldsOf(mention) });
  }
  return [...rows.values()];
}

function checkedSpans({ row, place }) {
  const isSpan = (span) => Number.isInteger(span?.start) && Number.isInteger(span.end);
  const spans = row?.spans ?? [];
  if (typeof row?.text !== "string" || !Array.isArray(spans) || !spans.every(isSpan)) {
    throw new LoadError(`${place} is not a note in mention JSONL.`);
  }
  if (spans.some((span) => "score" in span)) {
    throw new LoadError(`${place} has scores, so its labels are a model's and not a reviewer's.`);
  }
  return spans;
}

/** Every yes or no is kept, since it may be an attribute that only another model's page shows. */
function answersIn(span, attributes, place) {
  const wrong = attributes.find((name) => typeof (span[name] ?? false) !== "boolean");
  if (wrong) throw new LoadError(`${place} has a “${wrong}” that is not true or false.`);
  return Object.fromEntries(Object.entries(span).filter(([, value]) => typeof value === "boolean"));
}

/** Each labelled span of a file, with its row and its answers. */
function labelledSpans(lines, attributes) {
  return lines.flatMap((line) =>
    checkedSpans(line).flatMap((span) => {
      const answers = answersIn(span, attributes, line.place);
      return Object.keys(answers).length ? { row: line.row, span, answers } : [];
    }),
  );
}

/**
 * Give each entry a `mention` that has the same note text and offsets, if there is one. Ids and
 * labels only choose among equals, since ids that come from row numbers shift when a note is added.
 */
function findMentions(entries, mentions) {
  const byText = new Map(entries.map(({ row }) => [row.text, []]));
  for (const mention of mentions) byText.get(mention.note.text)?.push(mention);
  const sameNote = ({ row }, { note }) => String(row.id) === note.id && row.column === note.column;
  const sameLabel = ({ span }, { label }) => (span.label ?? label) === label;
  const taken = new Set();
  const isFree = (mention) => !taken.has(mention);
  const surestFirst = [
    (entry, m) => sameNote(entry, m) && sameLabel(entry, m) && isFree(m),
    // Files that were joined can each have a decision on one mention.
    (entry, m) => sameNote(entry, m) && sameLabel(entry, m),
    (entry, m) => sameNote(entry, m) && isFree(m),
    (entry, m) => sameLabel(entry, m) && isFree(m),
    (entry, m) => sameLabel(entry, m),
    (entry, m) => isFree(m),
  ];
  for (const fits of surestFirst) {
    for (const entry of entries.filter(({ mention }) => !mention)) {
      const isThere = (m) => m.start === entry.span.start && m.end === entry.span.end;
      entry.mention = byText.get(entry.row.text).find((m) => isThere(m) && fits(entry, m));
      taken.add(entry.mention);
    }
  }
}

/** The answers for each mention, of which a later replaces an earlier, and the count of the rest. */
function readMentionDecisions(lines, mentions, run) {
  const entries = labelledSpans(lines, [...FIXED_KEYS.keys(), ...run.attributes]);
  findMentions(entries, mentions);
  const matched = new Map();
  for (const { mention, answers } of entries) {
    if (mention) matched.set(mention, { ...matched.get(mention), ...answers });
  }
  return { matched, unmatched: entries.filter(({ mention }) => !mention).length };
}
