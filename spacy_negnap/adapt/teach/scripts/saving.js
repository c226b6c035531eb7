// Sends answers to the server in order, and keeps trying until the server has them on disk.

/* global counted, notify -- from review/scripts/words.js */
/* global callServer -- from server.js */

const RETRY_MILLISECONDS = 2000;

/**
 * The queue of unsaved answers. Sends a "change" event after each try to save them.
 *
 * The queue is copied to the browser's storage, where that is allowed, so that it outlasts a reload
 * or a restart. A mention's key is a hash and offsets, so the storage never has a word of a note.
 */
class Saver extends EventTarget {
  /** Why the last try failed, or null if it did not. */
  problem = null;
  // The labels of each unsaved answer, by the mention's key.
  #unsaved;
  #entryName;
  // The promise of the `#sendAll` that is running, or null.
  #sending = null;

  /** @param {string} folderId - Tells this working folder from others served at the same port. */
  constructor(folderId) {
    super();
    this.#entryName = `negnap-teach:${folderId}`;
    this.#unsaved = new Map(Object.entries(this.#stored()));
    addEventListener("beforeunload", (event) => {
      // This makes the browser ask before it leaves the page.
      if (this.unsavedCount > 0) event.preventDefault();
    });
  }

  get unsavedCount() {
    return this.#unsaved.size;
  }

  /** Whether the answer for the mention with this `key` is still to be saved. */
  isUnsaved(key) {
    return this.#unsaved.has(key);
  }

  /**
   * Queue an answer, and start to send it.
   * @param {string} key - The mention's key.
   * @param {Object<string, boolean>} labels - All of its labels, or none to remove the answer.
   */
  add(key, labels) {
    this.#unsaved.set(key, labels);
    this.#store(key, labels);
    this.flush();
  }

  /** Send the queue. The promise resolves once every answer is on disk. */
  async flush() {
    if (this.unsavedCount === 0) return;
    this.#sending ??= this.#sendAll();
    await this.#sending;
  }

  async #sendAll() {
    while (this.unsavedCount > 0) {
      const sent = new Map(this.#unsaved);
      try {
        const reply = await callServer("/save", { answers: Object.fromEntries(sent) });
        this.#markSaved(sent);
        warnOfUnknownMentions(reply.unknown);
        this.problem = null;
      } catch (error) {
        this.problem = error.message;
      }
      this.dispatchEvent(new Event("change"));
      if (this.problem) await pause(RETRY_MILLISECONDS);
    }
    this.#sending = null;
  }

  #markSaved(sent) {
    for (const [key, labels] of sent) {
      const hasChangedSinceSent = this.#unsaved.get(key) !== labels;
      if (hasChangedSinceSent) continue;
      this.#unsaved.delete(key);
      this.#store(key, undefined);
    }
  }

  #stored() {
    try {
      return JSON.parse(localStorage.getItem(this.#entryName)) ?? {};
    } catch {
      return {};
    }
  }

  /** Copy an answer to the browser's storage. Undefined `labels` remove the copy. */
  #store(key, labels) {
    try {
      localStorage.setItem(this.#entryName, JSON.stringify({ ...this.#stored(), [key]: labels }));
    } catch {
      // Without storage, the browser still asks before it leaves a page with unsaved answers.
    }
  }
}

function warnOfUnknownMentions(keys) {
  if (keys.length === 0) return;
  const count = counted(keys.length, "unsaved answer");
  notify(`${count} from an earlier page could not be kept: the notes have changed since.`, true);
}

function pause(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
