// Decisions in the browser's storage, which tabs share.

// Each decision is an entry of its own, so that one tab never writes over another's work.
// An entry holds a digest, offsets and booleans, and never text.
const DECISION_PREFIX = "negnap-decision:";

/** A store for `Decisions`. Its "change" event says that another tab has written to it. */
class BrowserStore extends EventTarget {
  isWorking = true;
  #held = new Map();
  // The keys whose decisions the browser refused, and which only this tab has.
  #refused = new Set();

  constructor() {
    super();
    this.#withStorage((storage) => {
      storage.setItem(DECISION_PREFIX, "");
      storage.removeItem(DECISION_PREFIX);
    });
    this.#readAll();
    addEventListener("storage", ({ key }) => {
      if (key === null) this.#readAll();
      else this.#read(key);
      this.dispatchEvent(new Event("change"));
    });
    // A page that comes back from the browser's cache has missed those events.
    addEventListener("pageshow", ({ persisted }) => {
      if (!persisted) return;
      this.#readAll();
      this.dispatchEvent(new Event("change"));
    });
  }

  keys() {
    return [...this.#held.keys()];
  }

  get(key) {
    return this.#held.get(key);
  }

  set(key, decision) {
    this.#held.set(key, decision);
    this.#write(key, (storage) => storage.setItem(DECISION_PREFIX + key, JSON.stringify(decision)));
  }

  delete(key) {
    this.#held.delete(key);
    this.#write(key, (storage) => storage.removeItem(DECISION_PREFIX + key));
  }

  #write(key, write) {
    this.#refused.add(key);
    this.#withStorage((storage) => {
      write(storage);
      this.#refused.delete(key);
    });
  }

  #read(entry) {
    const key = entry.slice(DECISION_PREFIX.length);
    if (!entry.startsWith(DECISION_PREFIX) || !key || this.#refused.has(key)) return;
    this.#withStorage((storage) => {
      const decision = JSON.parse(storage.getItem(entry));
      if (decision) this.#held.set(key, upgraded(decision));
      else this.#held.delete(key);
    });
  }

  #readAll() {
    for (const key of this.keys()) this.#read(DECISION_PREFIX + key);
    this.#withStorage((storage) => Object.keys(storage).forEach((entry) => this.#read(entry)));
  }

  #withStorage(use) {
    try {
      use(localStorage);
    } catch {
      this.isWorking = false;
    }
  }
}

/** Version 0.1.0 kept the sample's number as `sample`, which an attribute may now be called. */
function upgraded(decision) {
  const { sample, ...answers } = decision;
  return typeof sample === "number" ? { ...answers, [IN_SAMPLE]: sample } : decision;
}
