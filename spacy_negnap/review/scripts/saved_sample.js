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

  /** Values for the filters. If this page cannot draw that sample, only its size and draw. */
  read() {
    const { label, search, ...values } = this.#stored();
    const typed = search ? this.#filters.search.textAt(search) : "";
    const labels = Array.from(byId("label").options, ({ value }) => value);
    const chosen = labels.find((value) => hash(value) === label);
    if (typed === undefined || chosen === undefined) return { size: values.size, draw: values.draw };
    return { ...values, label: chosen, search: typed };
  }

  /** From a page's first sample on, keep the filters that a sample depends on. */
  write({ sample }) {
    if (!sample && !this.#stored().order) return;
    const { order, size, draw, attribute, field, label, search: typed } = this.#filters.values;
    const settings = { order, size, draw, attribute, label: hash(label) };
    if (sample && folded(typed)) {
      // A search can be a patient's number or words of a note, so only its place is stored.
      const search = this.#filters.search.pointerTo(typed, sample.items);
      if (!search) return;
      Object.assign(settings, { field, search });
    }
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
