// The notes on the page, and what the model said of their mentions.

class Note {
  constructor({ id, key, text, column, kept }) {
    Object.assign(this, { id, key, text, column, kept: new Map(kept) });
    // Offsets count code points, and JavaScript's strings count UTF-16 units.
    this.characters = /[\ud800-\udbff]/.test(text) ? Array.from(text) : null;
    this.length = (this.characters ?? text).length;
  }

  slice(start, end) {
    return this.characters?.slice(start, end).join("") ?? this.text.slice(start, end);
  }
}

class Mention {
  constructor(note, span, key) {
    Object.assign(this, span, { note, key, text: note.slice(span.start, span.end) });
  }

  get description() {
    return `“${this.text}” in note ${this.note.id}`;
  }

  get sectionName() {
    return this.section && spaced(this.section);
  }

  get sentenceText() {
    return this.note.slice(...this.sentence);
  }

  /** An attribute that the model lacks does not hold, and has no score or cue. */
  says(attribute) {
    return this.model[attribute]?.[0] ?? false;
  }

  score(attribute) {
    return this.model[attribute]?.[1];
  }

  cue(attribute) {
    if (!this.model[attribute]?.[2]) return null;
    const [start, end] = this.model[attribute][2];
    return { start, end, text: this.note.slice(start, end) };
  }

  cues(attributes) {
    return attributes.map((attribute) => this.cue(attribute)).filter(Boolean);
  }

  /** Where a pattern of `wordingPattern` matches in the mention's sentence. */
  find(pattern) {
    const text = this.sentenceText;
    const offset = (index) => this.sentence[0] + Array.from(text.slice(0, index)).length;
    return Array.from(text.matchAll(pattern), ({ index, 0: found }) => ({
      start: offset(index),
      end: offset(index + found.length),
    }));
  }
}

/** The attributes of one labelling run, and the words for their answers. */
class Run {
  #words;

  constructor({ attributes, threshold, builtIn, words }) {
    this.attributes = attributes;
    this.threshold = threshold;
    this.builtIn = builtIn;
    this.#words = words;
    this.hasAssertion = builtIn.every((name) => attributes.includes(name));
    // A reviewer can say this of any mention, whether or not the model can.
    this.offered = [...new Set([...attributes, OTHER_SENSE])];
    this.keys = attributeKeys(this.offered);
  }

  /**
   * What a list asks of each row: all attributes, or `only` one. A row is reviewed once its
   * `attributes` are decided. It has a control for each of `shown`, and Accept records `accepted`.
   */
  view(only) {
    if (!only) return { attributes: this.attributes, accepted: this.offered, shown: this.offered };
    return { attributes: [only], accepted: [only], shown: [...new Set([only, OTHER_SENSE])], only };
  }

  /** The one word for the five attributes, given a function that says whether each holds. */
  assertion(holds) {
    return this.#words[this.builtIn.reduce((bits, name) => bits * 2 + Number(holds(name)), 0)];
  }

  /** The same, except where the words are not the condition. */
  word(holds) {
    return holds(OTHER_SENSE) ? spaced(OTHER_SENSE) : this.assertion(holds);
  }
}

/** The mentions of some notes. Each has a key that is the same on every page. */
function mentionsOf(notes) {
  const byKey = new Map();
  for (const fields of notes) {
    const note = new Note(fields);
    for (const span of fields.spans) {
      // A term that is listed under two labels gives two mentions in one place.
      const place = `${fields.key}:${span.start}-${span.end}`;
      let key = place;
      for (let repeat = 1; byKey.has(key); repeat++) key = `${place}:${repeat}`;
      byKey.set(key, new Mention(note, span, key));
    }
  }
  return [...byKey.values()];
}
