// Shows a mention as a row of the teaching page.

/* global MentionRow -- from review/scripts/mention_row.js */

/** A `MentionRow` whose status says whether its answer is on disk. */
class TaughtRow extends MentionRow {
  #saver;

  /**
   * The first four arguments are those of `ItemRow`.
   * @param {Saver} saver - Knows which answers are unsaved.
   */
  constructor(mention, settings, decisions, view, saver) {
    super(mention, settings, decisions, view);
    this.#saver = saver;
  }

  update() {
    super.update();
    this.element.classList.toggle("unsaved", this.#saver.isUnsaved(this.item.key));
  }

  statusText() {
    const { item, decisions, view } = this;
    if (this.#saver.isUnsaved(item.key)) return this.#saver.problem ? "Not saved" : "Saving…";
    if (decisions.isComplete(item, view)) return "Saved";
    return decisions.has(item) ? "Saved. Accept the rest?" : "";
  }
}
