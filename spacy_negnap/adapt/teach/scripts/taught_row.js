// A mention as a row that also says whether its answer is on disk.

class TaughtRow extends MentionRow {
  #saver;

  constructor(mention, run, decisions, view, saver) {
    super(mention, run, decisions, view);
    this.#saver = saver;
  }

  update() {
    super.update();
    this.element.classList.toggle("unsaved", this.#saver.has(this.item.key));
  }

  statusText() {
    const { item, decisions, view } = this;
    if (this.#saver.has(item.key)) return this.#saver.problem ? "Not saved" : "Saving…";
    if (decisions.isComplete(item, view)) return "Saved";
    return decisions.has(item) ? "Saved. Accept the rest?" : "";
  }
}
