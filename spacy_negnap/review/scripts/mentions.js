// The notes on the page, their mentions with the model's predictions, and the attributes to review.

/* global spaced -- from words.js */
/* global OTHER_SENSE, attributeKeys -- from attributes.js */

/** A note. Its offsets count code points as Python does, and not JavaScript's UTF-16 units. */
class Note {
  // The text as a list of code points, or null if each code point is one UTF-16 unit.
  #codePoints;

  /** @param {Object} fields - The note, as content.py writes it. */
  constructor({ id, key, text, column, kept }) {
    this.id = id;
    this.key = key;
    this.text = text;
    /** The input column that the text came from, if the input has several. */
    this.column = column;
    /** The values of the other input columns that the user chose to keep, by column name. */
    this.kept = new Map(kept);
    const hasSurrogatePairs = /[\ud800-\udbff]/.test(text);
    this.#codePoints = hasSurrogatePairs ? Array.from(text) : null;
    this.length = hasSurrogatePairs ? this.#codePoints.length : text.length;
  }

  /** The text between two offsets. */
  slice(start, end) {
    if (this.#codePoints) return this.#codePoints.slice(start, end).join("");
    return this.text.slice(start, end);
  }
}

/** A mention in a note, with what the model predicted for it. */
class Mention {
  // A list of [holds, score, cue offsets] for each attribute. The teaching page gives only `holds`.
  #predictions;

  /**
   * @param {Note} note - The note that has the mention.
   * @param {Object} span - The mention, as content.py writes it.
   * @param {string} key - What decisions on the mention are stored under.
   */
  constructor(note, span, key) {
    this.note = note;
    this.key = key;
    this.start = span.start;
    this.end = span.end;
    this.text = note.slice(span.start, span.end);
    this.label = span.label;
    this.conceptId = span.concept_id;
    this.section = span.section;
    const [sentenceStart, sentenceEnd] = span.sentence;
    this.sentence = { start: sentenceStart, end: sentenceEnd };
    this.#predictions = span.model;
  }

  /** The words that name the mention in a notice. */
  get description() {
    return `“${this.text}” in note ${this.note.id}`;
  }

  get sectionName() {
    return this.section ? spaced(this.section) : undefined;
  }

  get sentenceText() {
    return this.note.slice(this.sentence.start, this.sentence.end);
  }

  /** The attributes that the model has a prediction for. */
  get predictedAttributes() {
    return Object.keys(this.#predictions);
  }

  /** Whether the model says that `attribute` holds. False if the model lacks the attribute. */
  predicts(attribute) {
    const [holds] = this.#predictions[attribute] ?? [];
    return holds ?? false;
  }

  /** The model's score for `attribute`, or undefined if there is none. */
  score(attribute) {
    const [, score] = this.#predictions[attribute] ?? [];
    return score;
  }

  /** The `start`, `end` and `text` of the cue for `attribute`, or null if there is none. */
  cue(attribute) {
    const [, , offsets] = this.#predictions[attribute] ?? [];
    if (!offsets) return null;
    const [start, end] = offsets;
    return { start, end, text: this.note.slice(start, end) };
  }

  /** The cues of those `attributes` that have one. */
  cues(attributes) {
    return attributes.map((attribute) => this.cue(attribute)).filter((cue) => cue !== null);
  }

  /** The texts of the cues of `attributes`. */
  cueTexts(attributes) {
    return this.cues(attributes).map((cue) => cue.text);
  }

  /** The `start` and `end` in the note of each match of `pattern` in the mention's sentence. */
  findInSentence(pattern) {
    const text = this.sentenceText;
    const noteOffset = (index) => this.sentence.start + Array.from(text.slice(0, index)).length;
    return Array.from(text.matchAll(pattern), (match) => ({
      start: noteOffset(match.index),
      end: noteOffset(match.index + match[0].length),
    }));
  }
}

/**
 * What a list asks of each of its rows. `Filters.select` adds more fields on a review page.
 * @typedef {Object} View
 * @property {string[]} attributes - A row counts as reviewed once all of these are decided.
 * @property {string[]} shown - A row has a control for each of these attributes.
 * @property {string[]} accepted - Accepting a row records an answer for each of these attributes.
 * @property {string} [only] - The attribute, if the reviewer chose to review just one.
 * @property {RegExp} [wording] - A wording to mark in the rows.
 */

/** The attributes that a page of mentions reviews, and the assertion words for their answers. */
class MentionSettings {
  #assertionWords;

  /**
   * @param {Object} settings - The page's embedded "settings".
   * @param {string[]} settings.attributes - The attributes to review.
   * @param {number} [settings.threshold] - The score from which an attribute holds.
   * @param {string[]} settings.builtIn - The five attributes that make up an assertion.
   * @param {string[]} settings.words - The assertion word for each combination of the five.
   */
  constructor({ attributes, threshold, builtIn, words }) {
    this.attributes = attributes;
    this.threshold = threshold;
    this.builtIn = builtIn;
    this.#assertionWords = words;
    this.hasAssertion = builtIn.every((attribute) => attributes.includes(attribute));
    // A reviewer can mark any mention as another sense, even if the model lacks that attribute.
    this.offered = [...new Set([...attributes, OTHER_SENSE])];
    this.keys = attributeKeys(this.offered);
  }

  /**
   * @param {string} [only] - The one attribute to review. Without it, all are reviewed.
   * @returns {View}
   */
  view(only) {
    if (!only) return { attributes: this.attributes, accepted: this.offered, shown: this.offered };
    const shown = [...new Set([only, OTHER_SENSE])];
    return { attributes: [only], accepted: [only], shown, only };
  }

  /**
   * Sum up the five built-in attributes in one word, such as "present".
   * @param {(attribute: string) => boolean} holds - Says whether an attribute holds.
   */
  assertion(holds) {
    // The five answers, read as a binary number, are the word's index.
    let index = 0;
    for (const attribute of this.builtIn) {
      index *= 2;
      if (holds(attribute)) index += 1;
    }
    return this.#assertionWords[index];
  }

  /**
   * Give "other sense" if that attribute holds, or else the assertion.
   * @param {(attribute: string) => boolean} holds - Says whether an attribute holds.
   */
  assertionOrOtherSense(holds) {
    return holds(OTHER_SENSE) ? spaced(OTHER_SENSE) : this.assertion(holds);
  }
}

/**
 * Make the mentions of some notes. A mention has the same key on every page.
 * @param {Object[]} notes - The notes, as content.py writes them.
 * @returns {Mention[]}
 */
function mentionsOf(notes) {
  const byKey = new Map();
  for (const fields of notes) {
    const note = new Note(fields);
    for (const span of fields.spans) {
      // A term that is listed under two labels gives two mentions with the same offsets.
      const firstKey = `${note.key}:${span.start}-${span.end}`;
      let key = firstKey;
      for (let repeat = 1; byKey.has(key); repeat++) {
        key = `${firstKey}:${repeat}`;
      }
      byKey.set(key, new Mention(note, span, key));
    }
  }
  return [...byKey.values()];
}
