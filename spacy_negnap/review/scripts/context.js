// Shows a mention in the text around it, with its cues marked and a line of facts below.

/* global button, element -- from words.js */

const CHARACTERS_BEFORE = 140;
const CHARACTERS_AFTER = 80;
const LINES_BEFORE = 2;
// A cue can be the heading of a long section. A cue that is more than this many characters from
// the mention is named in the line of facts, but the excerpt does not stretch to it.
const MAX_CUE_DISTANCE = 400;
// When the whole note is shown, it scrolls so that the mention is this far from the top.
const PIXELS_ABOVE_MENTION = 120;

/** The range of the note to show: a mention, the nearby `marked` ranges, and words around them. */
function windowAround({ note, start, end }, marked) {
  const nearby = marked.filter(
    (range) => range.start >= start - MAX_CUE_DISTANCE && range.end <= end + MAX_CUE_DISTANCE,
  );
  const markedStart = Math.min(start, ...nearby.map((range) => range.start));
  const markedEnd = Math.max(end, ...nearby.map((range) => range.end));
  const left = Math.max(0, Math.min(markedStart, start - CHARACTERS_BEFORE));
  const right = Math.min(note.length, Math.max(markedEnd, end + CHARACTERS_AFTER));
  let before = note.slice(left, markedStart);
  let after = note.slice(markedEnd, right);

  // Drop a word that the cut may have split.
  if (left > 0) before = before.replace(/^\S*\s/, "");
  if (right < note.length) after = after.replace(/\s\S*$/, "");

  before = before.split("\n").slice(-LINES_BEFORE).join("\n").trimStart();
  after = after.split("\n")[0].trimEnd();
  return {
    start: markedStart - Array.from(before).length,
    end: markedEnd + Array.from(after).length,
  };
}

/**
 * Make one entry for the line of facts under an excerpt.
 * @param {string} className - The entry's CSS class.
 * @param {string} text - What the entry says.
 */
function fact(className, text) {
  return element("span", { className }, text);
}

/**
 * Make the facts that say where a mention is: its note, kept columns, text column and section.
 * @param {Mention} mention - The mention in the excerpt.
 * @param {Iterable<[string, string]>} kept - The name and value of each kept column to show.
 */
function locationFacts({ note, sectionName }, kept) {
  const facts = [fact("note-id", `Note ${note.id}`)];
  for (const [name, value] of kept) {
    if (value) facts.push(fact("kept", `${name}: ${value}`));
  }
  if (note.column) facts.push(fact("column", `Column: ${note.column}`));
  if (sectionName) facts.push(fact("section", `Section: ${sectionName}`));
  return facts;
}

/** A mention's context, and a line with facts, the cues and a button that shows the whole note. */
class Excerpt {
  #paragraph = element("p", { className: "context" });
  #expandButton = button("expand link", () => this.toggleWholeNote());
  #showsWholeNote = false;
  #mention;
  #cues;
  #matches;
  #range;
  #hasEllipses;

  /**
   * @param {Mention} mention - The mention to show.
   * @param {Object} options
   * @param {string[]} options.attributes - The attributes whose cues are marked.
   * @param {HTMLElement[]} options.facts - The entries of the line below, which `fact` makes.
   * @param {RegExp} [options.wording] - A wording that was searched for, which is marked too.
   * @param {boolean} [options.sentenceOnly] - Show the sentence, not a window cut from the note.
   */
  constructor(mention, { attributes, facts, wording, sentenceOnly = false }) {
    this.#mention = mention;
    this.#cues = mention.cues(attributes);
    this.#matches = wording ? mention.findInSentence(wording) : [];
    const marked = [...this.#cues, ...this.#matches];
    this.#range = sentenceOnly ? mention.sentence : windowAround(mention, marked);
    this.#hasEllipses = !sentenceOnly;

    const about = element("p", { className: "about" }, ...facts);
    const cueTexts = [...new Set(mention.cueTexts(attributes))];
    if (cueTexts.length > 0) about.append(fact("cue-text", `Cue: ${cueTexts.join(", ")}`));
    about.append(this.#expandButton);
    this.element = element("div", { className: "excerpt" }, this.#paragraph, about);
    this.#show();
  }

  toggleWholeNote() {
    this.#showsWholeNote = !this.#showsWholeNote;
    this.#show();
  }

  #show() {
    const { note } = this.#mention;
    const { start, end } = this.#showsWholeNote ? { start: 0, end: note.length } : this.#range;
    const before = this.#hasEllipses && start > 0 ? "… " : "";
    const after = this.#hasEllipses && end < note.length ? "\u00a0…" : "";
    this.#paragraph.replaceChildren(before, ...this.#pieces(start, end), after);
    if (this.#showsWholeNote) {
      const mark = this.#paragraph.querySelector("mark");
      this.#paragraph.scrollTop = mark.offsetTop - PIXELS_ABOVE_MENTION;
    }
    this.#expandButton.setAttribute("aria-expanded", this.#showsWholeNote);
    this.#expandButton.textContent = this.#showsWholeNote ? "Less" : "Whole note";
  }

  /** Cut the text wherever its styling changes, and make an element of each piece. */
  #pieces(start, end) {
    const ranges = [this.#mention, this.#mention.sentence, ...this.#cues, ...this.#matches];
    const edges = ranges.flatMap((range) => [range.start, range.end]);
    const innerEdges = edges.filter((edge) => start < edge && edge < end);
    const cuts = [...new Set([start, end, ...innerEdges])].sort((left, right) => left - right);
    const pieces = [];
    for (let index = 1; index < cuts.length; index++) {
      pieces.push(this.#piece(cuts[index - 1], cuts[index]));
    }
    return pieces;
  }

  #piece(start, end) {
    const mention = this.#mention;
    const coversPiece = (range) => range.start <= start && end <= range.end;
    const tag = coversPiece(mention) ? "mark" : "span";
    const piece = element(tag, {}, mention.note.slice(start, end));
    piece.classList.toggle("cue", this.#cues.some(coversPiece));
    piece.classList.toggle("found", this.#matches.some(coversPiece));
    piece.classList.toggle("around", !coversPiece(mention.sentence));
    return piece;
  }
}
