// A random sample of the page's items.

/** FNV-1a and then MurmurHash3's final mix, so that similar strings give unrelated numbers. */
function hash(text) {
  let bits = 0x811c9dc5;
  for (let i = 0; i < text.length; i++) bits = Math.imul(bits ^ text.charCodeAt(i), 0x01000193);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}

function sortedBy(items, rankOf) {
  const ranked = items.map((item) => [rankOf(item), item]);
  return ranked.sort(([a], [b]) => a - b).map(([, item]) => item);
}

class Sample {
  /**
   * `strata` are lists, and `size` items are drawn from each. An item's rank depends only on its
   * key and the `draw`, so a larger sample extends a smaller. `label` and `search` say how the
   * strata were filtered, and are empty if they were not.
   */
  constructor(strata, { size, draw, label, search }) {
    this.settings = { size, draw, label: label || undefined, search: search || undefined };
    this.id = hash(JSON.stringify([draw, [label, search]]));
    this.strata = strata.map((population) => ({
      population,
      drawn: sortedBy(population, ({ key }) => hash(`${draw}:${key}`)).slice(0, size),
    }));
    this.populationSize = strata.reduce((total, population) => total + population.length, 0);
    // The strata take turns, so that a review from the top covers them all.
    const turns = this.strata.flatMap(({ drawn }) => drawn.map((item, turn) => ({ item, turn })));
    this.items = sortedBy(turns, ({ turn }) => turn).map(({ item }) => item);
  }

  /**
   * The reviewed items that may be scored. One that was reviewed elsewhere may have been picked
   * for looking wrong, so it counts only once all those before it are reviewed too.
   */
  scored(decisions, view) {
    return this.strata.flatMap(({ drawn }) => {
      let isUnbroken = true;
      return drawn.filter((item) => {
        const isComplete = decisions.isComplete(item, view);
        isUnbroken &&= isComplete;
        return isUnbroken || (isComplete && decisions.of(item)[IN_SAMPLE] === this.id);
      });
    });
  }
}
