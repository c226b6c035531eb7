// Finding a note, a patient, a term or a wording.

const ANY_PART = "Any part";
const SENTENCE = "Sentence";

class Search {
  #items;
  #values;
  #cues;
  #sentence;
  #folded = new Map();

  /**
   * A field has a `name`, and `of` gives an item's texts in it. `values` are the fields that are
   * matched whole, and `cues` is one more that counts as a part of the `sentences`.
   */
  constructor(items, { values, cues, sentences }) {
    this.#items = items;
    this.#values = values;
    this.#cues = { name: "Cue", of: cues };
    this.#sentence = { name: SENTENCE, of: sentences };
    this.fields = [...values, this.#cues, this.#sentence];
  }

  /**
   * The `items` that match, a sentence on `how`, and any `wording` to mark in them. Where it cannot
   * tell what is meant, it gives `choices`. `choice` is a field's index, ANY_PART or "".
   */
  find(typed, choice) {
    const query = folded(typed);
    if (!query) return { items: this.#items, how: "" };
    if (choice === ANY_PART) return this.#inAnyPart(query, this.fields, "Any field");
    if (!choice) return this.#bestMatch(query);
    const field = this.fields[choice];
    return field === this.#sentence ? this.#inSentences(query) : this.#asValue(query, field);
  }

  /** Where an item holds what was typed. This can be stored, as it has none of the text. */
  pointerTo(typed, items) {
    const query = folded(typed);
    for (const item of items) {
      const texts = this.#textsOf(item);
      const index = texts.findIndex((text) => text.includes(query));
      if (index < 0) continue;
      const start = texts[index].indexOf(query);
      return { key: item.key, index, start, end: start + query.length, check: hash(query) % 256 };
    }
    return null;
  }

  /** The text that `pointerTo` was given, or undefined if this page no longer has it there. */
  textAt({ key, index, start, end, check }) {
    const item = this.#items.find((one) => one.key === key);
    const text = item && this.#textsOf(item)[index]?.slice(start, end);
    return text && hash(text) % 256 === check ? text : undefined;
  }

  #textsOf(item) {
    return this.fields.flatMap((field) => field.of(item)).map((text) => folded(text ?? ""));
  }

  #bestMatch(query) {
    const exact = this.#values.map((field) => this.#asValue(query, field));
    const [first, ...others] = exact.filter(({ items }) => items.length);
    const isSame = ({ items }) =>
      items.length === first.items.length && items.every((item, i) => item === first.items[i]);
    if (first && others.every(isSame)) return first;
    // One patient's number can be another's note id, so to guess could show the wrong patient.
    if (first) {
      const choices = [first, ...others];
      return { items: [], how: `“${query}” is in more than one field. Which do you mean?`, choices };
    }
    const wording = wordingPattern(query);
    const items = this.#items.filter(
      (item) => this.#hasWording(item, wording) || this.#hasValue(item, this.#cues, query),
    );
    if (items.length) return { items, wording, how: `The sentence or the cue has “${query}”.` };
    const inPart = this.#inAnyPart(query, [this.#cues, this.#sentence], "The sentence or the cue");
    return { ...inPart, how: `Nothing is exactly “${query}”, so this is where it is part of a word.` };
  }

  #asValue(query, field) {
    const items = this.#items.filter((item) => this.#hasValue(item, field, query));
    return { items, how: `${field.name} is “${query}”.`, field };
  }

  /** As whole words if any sentence has them so, since "no" should not find "normal". */
  #inSentences(query) {
    const wording = wordingPattern(query);
    const items = this.#items.filter((item) => this.#hasWording(item, wording));
    if (items.length) return { items, wording, how: `The sentence has “${query}”.` };
    return this.#inAnyPart(query, [this.#sentence], "The sentence");
  }

  #inAnyPart(query, fields, subject) {
    const contains = (text) => text && this.#fold(text).includes(query);
    const items = this.#items.filter((item) => fields.some(({ of }) => of(item).some(contains)));
    return { items, wording: wordingPattern(query, false), how: `${subject} contains “${query}”.` };
  }

  #hasValue(item, field, query) {
    return field.of(item).some((text) => text && this.#fold(text) === query);
  }

  #hasWording(item, wording) {
    return this.#sentence.of(item).some((text) => this.#fold(text).search(wording) >= 0);
  }

  #fold(text) {
    if (!this.#folded.has(text)) this.#folded.set(text, folded(text));
    return this.#folded.get(text);
  }
}
