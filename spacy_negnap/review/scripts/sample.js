// Draws a repeatable random sample of the page's items.

/* global IN_SAMPLE -- from decisions.js */

/**
 * Hash a text to a 32-bit number. This is FNV-1a and then MurmurHash3's final mix, so that similar
 * texts give unrelated numbers.
 * @param {string} text - Any text, which may be empty.
 */
function hash(text) {
  let bits = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) {
    bits = Math.imul(bits ^ text.charCodeAt(index), 0x01000193);
  }
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

/**
 * Make a sorted copy of a list. Items of equal rank keep their order.
 * @param {Array} items - The list to sort.
 * @param {(item: any) => number} rankOf - Gives an item's rank. The lowest rank comes first.
 */
function sortedBy(items, rankOf) {
  const ranked = items.map((item) => ({ item, rank: rankOf(item) }));
  ranked.sort((left, right) => left.rank - right.rank);
  return ranked.map(({ item }) => item);
}

/** A stratified random sample. */
class Sample {
  /**
   * @param {Array<Array<Mention|Cell>>} strata - The lists to draw from.
   * @param {Object} settings
   * @param {number} settings.size - How many items to draw from each list.
   * @param {number} settings.draw - The seed. Another number gives another sample.
   * @param {string} settings.label - The label that the lists were filtered by, or "".
   * @param {string} settings.search - The explanation of the search that filtered them, or "".
   */
  constructor(strata, { size, draw, label, search }) {
    // A download records these, and JSON leaves out an undefined field.
    this.settings = { size, draw, label: label || undefined, search: search || undefined };
    this.id = hash(JSON.stringify([draw, [label, search]]));

    // A rank depends only on the item's key and the draw, so a larger sample extends a smaller one.
    const rankOf = (item) => hash(`${draw}:${item.key}`);
    this.strata = strata.map((population) => ({
      population,
      drawn: sortedBy(population, rankOf).slice(0, size),
    }));
    this.populationSize = strata.reduce((total, population) => total + population.length, 0);

    // The strata take turns in the list, so that a review from the top covers all of them.
    const turns = this.strata.flatMap(({ drawn }) => drawn.map((item, turn) => ({ item, turn })));
    this.items = sortedBy(turns, ({ turn }) => turn).map(({ item }) => item);
  }

  /**
   * List the reviewed items that count in the estimates. An item that was reviewed outside this
   * sample may have been picked because it looked wrong. Such an item counts only when every item
   * before it in its stratum is reviewed too.
   * @param {Decisions} decisions - The reviewer's decisions.
   * @param {View} view - Says which answers an item needs.
   */
  scored(decisions, view) {
    const scored = [];
    for (const { drawn } of this.strata) {
      let hasGap = false;
      for (const item of drawn) {
        if (!decisions.isComplete(item, view)) {
          hasGap = true;
        } else if (!hasGap || decisions.of(item)[IN_SAMPLE] === this.id) {
          scored.push(item);
        }
      }
    }
    return scored;
  }
}
