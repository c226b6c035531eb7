// Keeps decisions in the browser's local storage, which all tabs share.

/* global IN_SAMPLE -- from decisions.js */

// Each decision is an entry of its own, so that one tab never writes over another tab's work.
// An entry holds a digest, offsets and booleans, and never a note's text.
const DECISION_PREFIX = "negnap-decision:";

/**
 * A store for `Decisions`, with the `keys`, `get`, `set` and `delete` of a Map.
 * Sends a "change" event when another tab has written to the storage.
 */
class BrowserStore extends EventTarget {
  /** False once the browser has refused a read or a write. */
  isWorking = true;
  // A copy of the stored decisions, by item key.
  #decisions = new Map();
  // The keys of the decisions that the browser refused to store, and that only this tab has.
  #refusedKeys = new Set();

  constructor() {
    super();
    // A trial write sets `isWorking` before the reviewer has decided anything.
    this.#tryStorage(() => {
      localStorage.setItem(DECISION_PREFIX, "");
      localStorage.removeItem(DECISION_PREFIX);
    });
    this.#readAll();

    addEventListener("storage", (event) => {
      const wasCleared = event.key === null;
      if (wasCleared) {
        this.#readAll();
      } else {
        this.#read(event.key);
      }
      this.dispatchEvent(new Event("change"));
    });
    // A page that comes back from the browser's cache has missed the "storage" events.
    addEventListener("pageshow", (event) => {
      if (!event.persisted) return;
      this.#readAll();
      this.dispatchEvent(new Event("change"));
    });
  }

  keys() {
    return [...this.#decisions.keys()];
  }

  get(key) {
    return this.#decisions.get(key);
  }

  set(key, decision) {
    this.#decisions.set(key, decision);
    this.#write(key, () => localStorage.setItem(DECISION_PREFIX + key, JSON.stringify(decision)));
  }

  delete(key) {
    this.#decisions.delete(key);
    this.#write(key, () => localStorage.removeItem(DECISION_PREFIX + key));
  }

  #write(key, writeEntry) {
    if (this.#tryStorage(writeEntry)) {
      this.#refusedKeys.delete(key);
    } else {
      this.#refusedKeys.add(key);
    }
  }

  #read(entryName) {
    if (!entryName.startsWith(DECISION_PREFIX)) return;
    const key = entryName.slice(DECISION_PREFIX.length);
    const isTrialWrite = key === "";
    if (isTrialWrite || this.#refusedKeys.has(key)) return;
    this.#tryStorage(() => {
      const decision = JSON.parse(localStorage.getItem(entryName));
      if (decision) {
        this.#decisions.set(key, upgradedDecision(decision));
      } else {
        this.#decisions.delete(key);
      }
    });
  }

  #readAll() {
    // Reading the known keys drops the decisions that another tab has removed.
    for (const key of this.keys()) this.#read(DECISION_PREFIX + key);
    this.#tryStorage(() => {
      for (const entryName of Object.keys(localStorage)) this.#read(entryName);
    });
  }

  /** Call an `action` that uses the storage, and return whether it succeeded. */
  #tryStorage(action) {
    try {
      action();
      return true;
    } catch {
      this.isWorking = false;
      return false;
    }
  }
}

/** Version 0.1.0 stored the sample's id as `sample`, which may now be the name of an attribute. */
function upgradedDecision(decision) {
  const { sample, ...answers } = decision;
  if (typeof sample !== "number") return decision;
  return { ...answers, [IN_SAMPLE]: sample };
}
