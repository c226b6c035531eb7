// The names and keys of attributes. Which ones a page has comes from its model.

const OTHER_SENSE = "other_sense";
// The letters to which keys.js gives other jobs.
const COMMAND_LETTERS = "jkaxcwzy";
// These never change, whatever else a model has been taught.
const FIXED_KEYS = new Map([
  ["negated", "n"],
  ["uncertain", "u"],
  ["hypothetical", "h"],
  ["historical", "p"],
  ["family", "f"],
  [OTHER_SENSE, "o"],
]);

const attributeName = (attribute) => capitalised(spaced(attribute));
const answerName = (attribute, holds) =>
  holds ? attributeName(attribute) : `Not ${spaced(attribute)}`;

/** A model's own attribute gets the first free letter of its name, or else any free key. */
function attributeKeys(attributes) {
  const keys = new Map();
  for (const name of attributes) {
    const taken = [...COMMAND_LETTERS, ...FIXED_KEYS.values(), ...keys.values()];
    const wanted = `${name.toLowerCase()}abcdefghijklmnopqrstuvwxyz123456789`.match(/[a-z1-9]/g);
    keys.set(name, FIXED_KEYS.get(name) ?? wanted.find((key) => !taken.includes(key)));
  }
  return keys;
}
