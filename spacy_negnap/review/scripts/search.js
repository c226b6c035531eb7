// Finds items by a note's id, a patient, a term or a wording.

/* global folded, wordingPattern -- from wording.js */
/* global hash -- from sample.js */

/** The choice under "Look in" that searches every field, and inside words too. */
const ANY_PART = "Any part";

/**
 * @typedef {Object} SearchField
 * @property {string} name - The field's name under "Look in".
 * @property {(item: Mention|Cell) => Array<string|undefined>} textsOf - Gives an item's texts.
 */

/**
 * @typedef {Object} SearchResult
 * @property {Array<Mention|Cell>} items - The items that match.
 * @property {string} explanation - A sentence that says how they matched, or "" with no query.
 *   A sample's id is computed from this sentence, so rewording one changes stored ids.
 * @property {RegExp} [wording] - What to mark in the rows.
 * @property {SearchField} [field] - The field whose whole value matched.
 * @property {SearchResult[]} [choices] - The result for each field, if the query is ambiguous.
 */

/** The search over one page's items. */
class Search {
  #items;
  #valueFields;
  #cueField;
  #sentenceField;
  #foldedTexts = new Map();

  /**
   * @param {Array<Mention|Cell>} items - All of the page's items.
   * @param {Object} fields
   * @param {SearchField[]} fields.valueFields - The fields whose values must match whole.
   * @param {Function} fields.cuesOf - Gives an item's cues, which are searched with its sentences.
   * @param {Function} fields.sentencesOf - Gives an item's sentences.
   */
  constructor(items, { valueFields, cuesOf, sentencesOf }) {
    this.#items = items;
    this.#valueFields = valueFields;
    this.#cueField = { name: "Cue", textsOf: cuesOf };
    this.#sentenceField = { name: "Sentence", textsOf: sentencesOf };
    this.fields = [...valueFields, this.#cueField, this.#sentenceField];
  }

  /**
   * @param {string} typed - The text in the search box.
   * @param {string} lookIn - An index into `fields`, ANY_PART, or "" for the best match.
   * @returns {SearchResult}
   */
  find(typed, lookIn) {
    const query = folded(typed);
    if (!query) return { items: this.#items, explanation: "" };
    if (lookIn === ANY_PART) return this.#findSubstring(query, this.fields, "Any field");
    if (!lookIn) return this.#findBestMatch(query);
    const field = this.fields[lookIn];
    if (field === this.#sentenceField) return this.#findInSentences(query);
    return this.#findValue(query, field);
  }

  /**
   * Point at a place on the page that has a text. A pointer has none of the text, so it is safe to
   * store.
   * @param {string} typed - The text in the search box.
   * @param {Array<Mention|Cell>} items - The items to look in.
   * @returns {Object|null} The pointer, or null if none of the items has the text.
   */
  pointerTo(typed, items) {
    const query = folded(typed);
    for (const item of items) {
      const texts = this.#allTextsOf(item);
      const index = texts.findIndex((text) => text.includes(query));
      if (index < 0) continue;
      const start = texts[index].indexOf(query);
      return { key: item.key, index, start, end: start + query.length, check: checkByte(query) };
    }
    return null;
  }

  /** The text that a pointer from `pointerTo` stands for, or undefined if it is no longer there. */
  textAt({ key, index, start, end, check }) {
    const item = this.#items.find((candidate) => candidate.key === key);
    if (!item) return undefined;
    const text = this.#allTextsOf(item)[index]?.slice(start, end);
    if (!text || checkByte(text) !== check) return undefined;
    return text;
  }

  #allTextsOf(item) {
    return this.fields.flatMap((field) => field.textsOf(item)).map((text) => folded(text ?? ""));
  }

  /** Try the query as a whole value, then as whole words, and last as a part of a word. */
  #findBestMatch(query) {
    const valueResults = this.#valueFields
      .map((field) => this.#findValue(query, field))
      .filter((result) => result.items.length > 0);
    if (valueResults.length > 0) {
      const [first, ...others] = valueResults;
      if (others.every((other) => haveSameItems(other, first))) return first;
      // One patient's number can be another's note id, so a guess could show the wrong patient.
      const explanation = `“${query}” is in more than one field. Which do you mean?`;
      return { items: [], explanation, choices: valueResults };
    }

    const wording = wordingPattern(query);
    const items = this.#items.filter(
      (item) => this.#hasWording(item, wording) || this.#hasValue(item, this.#cueField, query),
    );
    if (items.length > 0) {
      return { items, wording, explanation: `The sentence or the cue has “${query}”.` };
    }

    const fields = [this.#cueField, this.#sentenceField];
    const result = this.#findSubstring(query, fields, "The sentence or the cue");
    result.explanation = `Nothing is exactly “${query}”, so this is where it is part of a word.`;
    return result;
  }

  #findValue(query, field) {
    const items = this.#items.filter((item) => this.#hasValue(item, field, query));
    return { items, explanation: `${field.name} is “${query}”.`, field };
  }

  /** Match whole words if any sentence has them, since "no" should not find "normal". */
  #findInSentences(query) {
    const wording = wordingPattern(query);
    const items = this.#items.filter((item) => this.#hasWording(item, wording));
    if (items.length > 0) return { items, wording, explanation: `The sentence has “${query}”.` };
    return this.#findSubstring(query, [this.#sentenceField], "The sentence");
  }

  /** `fieldsName` is what the explanation calls the `fields`. */
  #findSubstring(query, fields, fieldsName) {
    const containsQuery = (text) => text && this.#fold(text).includes(query);
    const isMatch = (item) => fields.some((field) => field.textsOf(item).some(containsQuery));
    return {
      items: this.#items.filter(isMatch),
      wording: wordingPattern(query, false),
      explanation: `${fieldsName} contains “${query}”.`,
    };
  }

  #hasValue(item, field, query) {
    return field.textsOf(item).some((text) => text && this.#fold(text) === query);
  }

  #hasWording(item, wording) {
    return this.#sentenceField.textsOf(item).some((text) => this.#fold(text).search(wording) >= 0);
  }

  /** `folded` with a cache, since every key press searches all the texts again. */
  #fold(text) {
    if (!this.#foldedTexts.has(text)) this.#foldedTexts.set(text, folded(text));
    return this.#foldedTexts.get(text);
  }
}

function haveSameItems(result, other) {
  if (result.items.length !== other.items.length) return false;
  return result.items.every((item, index) => item === other.items[index]);
}

/** One byte of a text's hash: enough to notice most changes, and too little to reveal the text. */
function checkByte(text) {
  return hash(text) % 256;
}
