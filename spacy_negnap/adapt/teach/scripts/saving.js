// Sends answers to the server, in order, until it says that they are on disk.

const RETRY_MILLISECONDS = 2000;

/** Its "change" event says that an answer has been saved, or could not be. */
class Saver extends EventTarget {
  /** Why the last try failed, if it did. */
  problem = null;
  #unsaved;
  #storageKey;
  #sending = null;

  /** `folder` tells this working folder from others that have been served at the same port. */
  constructor(folder) {
    super();
    this.#storageKey = `negnap-teach:${folder}`;
    this.#unsaved = new Map(Object.entries(this.#stored()));
    addEventListener("beforeunload", (event) => this.count && event.preventDefault());
  }

  get count() {
    return this.#unsaved.size;
  }

  has(key) {
    return this.#unsaved.has(key);
  }

  /** Save all of a mention's labels. With none, its answer is removed. */
  add(key, labels) {
    this.#unsaved.set(key, labels);
    this.#store(key, labels);
    this.finish();
  }

  /** Resolves once every answer is on disk. */
  async finish() {
    if (this.count) await (this.#sending ??= this.#send());
  }

  async #send() {
    while (this.count) {
      const sent = new Map(this.#unsaved);
      try {
        const { unknown } = await call("/save", { answers: Object.fromEntries(sent) });
        this.#settle(sent, unknown);
        this.problem = null;
      } catch (error) {
        this.problem = error.message;
      }
      this.dispatchEvent(new Event("change"));
      if (this.problem) await pause(RETRY_MILLISECONDS);
    }
    this.#sending = null;
  }

  #settle(sent, unknown) {
    for (const [key, labels] of sent) {
      // It may have been changed again while it was on its way.
      if (this.#unsaved.get(key) !== labels) continue;
      this.#unsaved.delete(key);
      this.#store(key, undefined);
    }
    if (unknown.length) {
      const count = counted(unknown.length, "unsaved answer");
      notify(`${count} from an earlier page could not be kept: the notes have changed since.`, true);
    }
  }

  // Unsaved answers outlast a reload or a restart in the browser's storage, where that is allowed.
  // Their keys are hashes and offsets, so it never holds a word of a note.

  #stored() {
    try {
      return JSON.parse(localStorage.getItem(this.#storageKey)) ?? {};
    } catch {
      return {};
    }
  }

  #store(key, labels) {
    try {
      localStorage.setItem(this.#storageKey, JSON.stringify({ ...this.#stored(), [key]: labels }));
    } catch {
      // The page still asks before it is closed.
    }
  }
}
