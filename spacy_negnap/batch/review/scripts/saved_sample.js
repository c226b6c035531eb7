// A sample's settings, kept in the browser for the next time that the page is opened.

const SAMPLE_PREFIX = "negnap-sample:";

class SavedSample {
  #entry;
  #filters;

  constructor(items, filters) {
    // The items decide what is drawn, so they name the page, wherever its file is moved.
    const sum = items.reduce((total, { key }) => (total + hash(key)) >>> 0, 0);
    this.#entry = `${SAMPLE_PREFIX}${items.length}-${sum}`;
    this.#filters = filters;
  }

  /** Values for the filters. If the sample had been left, they are only its size and draw. */
  read() {
    const { isOpen, size, draw, attribute, field, label, search } = this.#stored();
    const typed = search ? this.#filters.search.textAt(search) : "";
    const labels = Array.from(byId("label").options, ({ value }) => value);
    const chosen = labels.find((value) => hash(value) === label);
    if (!isOpen || typed === undefined || chosen === undefined) return { size, draw };
    return { order: "sample", size, draw, attribute, field, label: chosen, search: typed };
  }

  /** A search can be a patient's number or words of a note, so only its place is stored. */
  write({ sample }) {
    const { size, draw, attribute, field, label, search: typed } = this.#filters.values;
    const isSearched = Boolean(sample && folded(typed));
    const search = isSearched ? this.#filters.search.pointerTo(typed, sample.items) : null;
    const isOpen = Boolean(sample) && (!isSearched || search !== null);
    const settings = sample
      ? { isOpen, size, draw, attribute, field, label: hash(label), search }
      : { ...this.#stored(), isOpen };
    try {
      localStorage.setItem(this.#entry, JSON.stringify(settings));
    } catch {
      // The store of decisions warns of a browser that keeps nothing.
    }
  }

  #stored() {
    try {
      return JSON.parse(localStorage.getItem(this.#entry)) ?? {};
    } catch {
      return {};
    }
  }
}
