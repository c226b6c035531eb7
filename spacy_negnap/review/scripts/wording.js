// Matching what a person types against the words of a note.

/** Text without its case, line wraps, curly apostrophes and invisible characters. */
function folded(text) {
  const visible = text.normalize("NFKC").replace(/\p{Cf}/gu, "").replaceAll("’", "'");
  return visible.toLowerCase().replace(/\s+/g, " ").replace(/- /g, "-").trim();
}

/** A pattern for a wording, however a note wraps it. With `isWhole`, it is no part of a word. */
function wordingPattern(typed, isWhole = true) {
  const source = folded(typed)
    .replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&")
    .replaceAll(" ", "[\\s\\p{Cf}]+")
    .replaceAll("-", "-\\s*")
    .replaceAll("'", "['’]");
  if (!isWhole) return new RegExp(source, "giu");
  // An edge that is punctuation, as in "?PE" or "r/o:", may touch a word.
  const letter = "[\\p{L}\\p{N}]";
  const before = new RegExp(`^${letter}`, "u").test(folded(typed)) ? `(?<!${letter})` : "";
  const after = new RegExp(`${letter}$`, "u").test(folded(typed)) ? `(?!${letter})` : "";
  return new RegExp(before + source + after, "giu");
}
