// A mention in the text around it, with its cues marked.

const CONTEXT_BEFORE = 140;
const CONTEXT_AFTER = 80;
const CONTEXT_LINES = 2;
// A cue can be the heading of a long section. One further off than this is only named.
const CUE_REACH = 400;

/** The stretch of a note to show: the mention, what is marked near it, and words on each side. */
function windowOf({ note, start, end }, marked) {
  const near = marked.filter((one) => one.start >= start - CUE_REACH && one.end <= end + CUE_REACH);
  const first = Math.min(start, ...near.map((one) => one.start));
  const last = Math.max(end, ...near.map((one) => one.end));
  const left = Math.max(0, Math.min(first, start - CONTEXT_BEFORE));
  const right = Math.min(note.length, Math.max(last, end + CONTEXT_AFTER));
  let before = note.slice(left, first);
  let after = note.slice(last, right);
  if (left > 0) before = before.replace(/^\S*\s/, "");
  if (right < note.length) after = after.replace(/\s\S*$/, "");
  before = before.split("\n").slice(-CONTEXT_LINES).join("\n").trimStart();
  after = after.split("\n")[0].trimEnd();
  return [first - Array.from(before).length, last + Array.from(after).length];
}

/** A mention's context and a line about it, with a button that shows the whole note. */
class Excerpt {
  #paragraph = element("p", { className: "context" });
  #expand = button("expand link", () => this.toggleWholeNote());
  #mention;
  #cues;
  #found;
  #range;
  #isCut;

  /**
   * The cues of `attributes` are marked, and so is any `wording` that was searched for. `range` is
   * a sentence to show, in place of a window cut from the note. `facts` are pairs of a class and a
   * text, for the line below.
   */
  constructor(mention, { attributes, wording, range, facts = [] }) {
    this.#mention = mention;
    this.#cues = mention.cues(attributes);
    this.#found = wording ? mention.find(wording) : [];
    this.#range = range ?? windowOf(mention, [...this.#cues, ...this.#found]);
    this.#isCut = !range;
    const shown = facts.filter(([, text]) => text);
    const spans = shown.map(([className, text]) => element("span", { className }, text));
    const about = element("p", { className: "about" }, ...spans, this.#expand);
    this.element = element("div", { className: "excerpt" }, this.#paragraph, about);
    this.#show(false);
  }

  toggleWholeNote() {
    this.#show(this.#expand.getAttribute("aria-expanded") === "false");
  }

  #show(isWhole) {
    const paragraph = this.#paragraph;
    const { note } = this.#mention;
    const [from, to] = isWhole ? [0, note.length] : this.#range;
    const pieces = this.#pieces(from, to);
    const before = this.#isCut && from > 0 ? "… " : "";
    const after = this.#isCut && to < note.length ? "\u00a0…" : "";
    paragraph.replaceChildren(before, ...pieces, after);
    if (isWhole) paragraph.scrollTop = paragraph.querySelector("mark").offsetTop - 120;
    this.#expand.setAttribute("aria-expanded", isWhole);
    this.#expand.textContent = isWhole ? "Less" : "Whole note";
  }

  #pieces(from, to) {
    const mention = this.#mention;
    const [first, last] = mention.sentence ?? [from, to];
    const sentence = { start: first, end: last };
    const ranges = [mention, sentence, ...this.#cues, ...this.#found];
    const edges = ranges.flatMap(({ start, end }) => [start, end]);
    const inside = edges.filter((edge) => from < edge && edge < to);
    const cuts = [...new Set([from, to, ...inside])].sort((a, b) => a - b);
    return cuts.slice(1).map((end, index) => {
      const covers = (range) => range.start <= cuts[index] && end <= range.end;
      const text = mention.note.slice(cuts[index], end);
      const piece = element(covers(mention) ? "mark" : "span", {}, text);
      piece.classList.toggle("cue", this.#cues.some(covers));
      piece.classList.toggle("found", this.#found.some(covers));
      piece.classList.toggle("around", !covers(sentence));
      return piece;
    });
  }
}
