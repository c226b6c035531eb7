// The display names and keyboard keys of attributes. The model decides which attributes a page has.

/* global capitalised, spaced -- from words.js */

/** Holds where the words are not the condition at all, as in "ST depression". */
const OTHER_SENSE = "other_sense";
// keys.js uses these letters for commands, so no attribute may have one.
const COMMAND_LETTERS = "jkaxcwzy";
const SPARE_KEYS = "abcdefghijklmnopqrstuvwxyz123456789";
/** The keys of our own attributes. They stay the same whatever else a model has been taught. */
const FIXED_KEYS = new Map([
  ["negated", "n"],
  ["uncertain", "u"],
  ["hypothetical", "h"],
  ["historical", "p"],
  ["family", "f"],
  [OTHER_SENSE, "o"],
]);

/**
 * Name an attribute for the user, as in "Other sense".
 * @param {string} attribute - The attribute's field name, such as "other_sense".
 */
function attributeName(attribute) {
  return capitalised(spaced(attribute));
}

/**
 * Name an answer for the user, as in "Negated" or "Not negated".
 * @param {string} attribute - The attribute's field name.
 * @param {boolean} holds - Whether the answer is yes.
 */
function answerName(attribute, holds) {
  return holds ? attributeName(attribute) : `Not ${spaced(attribute)}`;
}

/**
 * Give each attribute a keyboard key. An attribute with no fixed key gets the first free letter of
 * its name, or else any free key.
 * @param {string[]} attributes - The attributes that the page has controls for.
 * @returns {Map<string, string|undefined>} The keys by attribute. Undefined means none was left.
 */
function attributeKeys(attributes) {
  const keys = new Map();
  for (const attribute of attributes) {
    const taken = [...COMMAND_LETTERS, ...FIXED_KEYS.values(), ...keys.values()];
    const candidates = [...attribute.toLowerCase(), ...SPARE_KEYS];
    const freeKey = candidates.find((key) => SPARE_KEYS.includes(key) && !taken.includes(key));
    keys.set(attribute, FIXED_KEYS.get(attribute) ?? freeKey);
  }
  return keys;
}
