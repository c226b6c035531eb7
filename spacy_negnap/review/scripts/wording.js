// Matches what a person types against the words of a note.

const LETTER_OR_DIGIT = "[\\p{L}\\p{N}]";

/**
 * Normalise a text for comparison: remove case, line wraps, curly apostrophes and invisible
 * characters.
 * @param {string} text - A query, or a text of a note.
 */
function folded(text) {
  return text
    .normalize("NFKC")
    .replace(/\p{Cf}/gu, "")
    .replaceAll("’", "'")
    .toLowerCase()
    .replace(/\s+/g, " ")
    .replace(/- /g, "-")
    .trim();
}

/**
 * Make a regular expression that finds a wording, wherever a note's lines are wrapped.
 * @param {string} typed - The wording, as the user typed it.
 * @param {boolean} [wholeWords] - False lets a match start or end inside a word.
 */
function wordingPattern(typed, wholeWords = true) {
  const wording = folded(typed);
  const escaped = wording.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  let source = escaped
    .replaceAll(" ", "[\\s\\p{Cf}]+")
    .replaceAll("-", "-\\s*")
    .replaceAll("'", "['’]");
  if (wholeWords) {
    // Punctuation at an end of the wording, as in "?PE" or "r/o:", may touch another word.
    const startsWithWord = new RegExp(`^${LETTER_OR_DIGIT}`, "u").test(wording);
    const endsWithWord = new RegExp(`${LETTER_OR_DIGIT}$`, "u").test(wording);
    if (startsWithWord) source = `(?<!${LETTER_OR_DIGIT})${source}`;
    if (endsWithWord) source = `${source}(?!${LETTER_OR_DIGIT})`;
  }
  return new RegExp(source, "giu");
}
