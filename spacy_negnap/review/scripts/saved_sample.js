// Keeps a sample's settings in the browser's storage, for the next time that the page is opened.

/* global byId -- from words.js */
/* global folded -- from wording.js */
/* global hash -- from sample.js */

const SAMPLE_PREFIX = "negnap-sample:";

/** The stored values of the filters that a page's sample depends on. */
class SavedSample {
  #entryName;
  #filters;

  /**
   * @param {Array<Mention|Cell>} items - All of the page's items.
   * @param {Filters} filters - The page's filters.
   */
  constructor(items, filters) {
    // The items decide what is drawn, so the entry is named after them. It is then still found if
    // the page's file is moved.
    let checksum = 0;
    for (const item of items) checksum = (checksum + hash(item.key)) >>> 0;
    this.#entryName = `${SAMPLE_PREFIX}${items.length}-${checksum}`;
    this.#filters = filters;
  }

  /** The stored values, or only the size and draw if the page lacks the stored label or search. */
  read() {
    const { label: labelHash, search: pointer, ...values } = this.#stored();
    const search = pointer ? this.#filters.search.textAt(pointer) : "";
    const labels = Array.from(byId("label").options, (option) => option.value);
    const label = labels.find((candidate) => hash(candidate) === labelHash);
    if (search === undefined || label === undefined) {
      return { size: values.size, draw: values.draw };
    }
    return { ...values, label, search };
  }

  /**
   * Store the filters' values. Nothing is stored until the page has shown its first sample.
   * @param {FilteredView} view - The list that the filters have just chosen.
   */
  write({ sample }) {
    const hasStoredSample = Boolean(this.#stored().order);
    if (!sample && !hasStoredSample) return;
    const { order, size, draw, attribute, field, label, search } = this.#filters.values;
    const entry = { order, size, draw, attribute, label: hash(label) };
    if (sample && folded(search)) {
      // A search can be a patient's number or words of a note, so only a pointer to it is stored.
      const pointer = this.#filters.search.pointerTo(search, sample.items);
      if (!pointer) return;
      entry.field = field;
      entry.search = pointer;
    }
    try {
      localStorage.setItem(this.#entryName, JSON.stringify(entry));
    } catch {
      // The page already warns when the browser refuses to store decisions.
    }
  }

  #stored() {
    try {
      return JSON.parse(localStorage.getItem(this.#entryName)) ?? {};
    } catch {
      return {};
    }
  }
}
