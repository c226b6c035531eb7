// The command's table of mentions, with the reviewer's corrections.

function mentionColumns({ run, items, keptColumns, hasConcepts }, decisions) {
  const answer = (name) => [name, (m) => decisions.answer(m, name)];
  const cue = (m) => (decisions.answer(m, "negated") ? m.cue("negated") : null);
  const columns = [
    ["note_id", (m) => m.note.id],
    ...["start", "end", "text", "label"].map((name) => [name, (m) => m[name]]),
    answer("negated"),
    ["score", (m) => m.score("negated")],
    ["cue", (m) => cue(m)?.text],
    ["cue_start", (m) => cue(m)?.start],
    ["cue_end", (m) => cue(m)?.end],
  ];
  if (run.hasAssertion) {
    columns.push(["assertion", (m) => run.assertion((name) => decisions.answer(m, name))]);
    columns.push(...run.builtIn.slice(1).map(answer), ["section", (m) => m.section]);
  }
  const hasOtherSense = items.some((m) => decisions.answer(m, OTHER_SENSE));
  const attributes = hasOtherSense ? run.offered : run.attributes;
  columns.push(...attributes.filter((name) => !run.builtIn.includes(name)).map(answer));
  if (hasConcepts) columns.push(["concept_id", (m) => m.concept_id]);
  if (items.some((m) => m.note.column)) columns.push(["column", (m) => m.note.column]);
  const review = reviewColumn(decisions, run.view());
  for (const name of keptColumns) {
    columns.push([freeName(name, [...columns, review]), (m) => m.note.kept.get(name)]);
  }
  return [...columns, review];
}
