// What all files of decisions share: a line of JSON for each row, which says when it was saved.

class LoadError extends Error {}

const jsonLines = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`);

/** The `review` field of a download's rows. `negnap evaluate` takes its settings from there. */
function reviewField(more = {}) {
  return { saved: new Date().toISOString(), ...embedded("origin"), ...more };
}

/** Unlike `file.text()`, this reads UTF-16 too, which is what PowerShell makes of joined files. */
function textOf(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result);
    reader.onerror = reject;
    reader.readAsText(file);
  });
}

/** Each line's `row`, which is undefined if it is not JSON, and its `place`. The oldest is first. */
function parsedLines(fileName, content) {
  const lines = content.split("\n").flatMap((line, index) => {
    // This also drops the byte-order mark that turns up where files were joined.
    const json = line.trim();
    const place = `${fileName}, line ${index + 1},`;
    try {
      return json ? { row: JSON.parse(json), place } : [];
    } catch {
      // The parser's own message would quote the note.
      return { place };
    }
  });
  const saved = ({ row }) => Date.parse(row?.review?.saved);
  return lines.every(saved) ? sortedBy(lines, saved) : lines;
}

/** Load a file as one undoable step, and say what came of it. */
function loadDecisions(fileName, content, unit, decisions) {
  const { matched, unmatched } = unit.files.read(parsedLines(fileName, content));
  if (!matched.size && !unmatched) throw new LoadError(`${fileName} holds no decisions.`);
  const replaced = [...matched].filter(([item, answers]) =>
    Object.entries(answers).some(([name, holds]) => decisions.of(item)[name] === !holds),
  ).length;
  decisions.change([...matched]);
  const rest = ` ${number(unmatched)} more matched no ${unit.noun} on this page, so keep that file.`;
  return (
    `Loaded ${counted(matched.size, "decision")} from ${fileName}.` +
    (replaced ? ` ${number(replaced)} replaced a different one, which Undo brings back.` : "") +
    (unmatched ? rest : "")
  );
}
