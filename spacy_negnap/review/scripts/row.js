// The base class of the list's rows: the buttons that decide on an item, and the review status.

/* global button, byId, element -- from words.js */
/* global answerName, attributeName -- from attributes.js */
/* global IN_SAMPLE -- from decisions.js */

const STATUS_NAMES = { open: "Not reviewed", confirmed: "Confirmed", corrected: "Corrected" };

/** One item in the list. A subclass fills in the text to read, and defines `showMore`. */
class ItemRow {
  element = byId("row").content.firstElementChild.cloneNode(true);
  // Functions that each bring the look of one button up to date.
  #buttonUpdates = [];

  /**
   * @param {Mention|Cell} item - What the row shows.
   * @param {MentionSettings|CellSettings} settings - The page's attributes and their keys.
   * @param {Decisions} decisions - Where the row reads and records answers.
   * @param {View} view - What the list asks of the row.
   */
  constructor(item, settings, decisions, view) {
    this.item = item;
    this.settings = settings;
    this.decisions = decisions;
    this.view = view;
    if (view.attributes.length > 1) {
      const switches = view.shown.map((attribute) => this.#switchButton(attribute));
      this.part("choices").append(...switches, this.#acceptButton());
    } else {
      const [asked] = view.attributes;
      const others = view.shown.filter((attribute) => attribute !== asked);
      const switches = others.map((attribute) => this.#switchButton(attribute));
      this.part("choices").append(
        this.#answerButton(asked, true),
        this.#answerButton(asked, false),
      );
      this.part("extras").prepend(...switches);
    }
    this.part("clear").addEventListener("click", () => this.clear());
  }

  /**
   * Record the answers that the row shows, so earlier corrections are kept.
   * @param {Object<string, boolean>} [changes] - Answers to record in place of those shown.
   */
  accept(changes = {}) {
    const { item, decisions, view } = this;
    const shown = view.accepted.map((attribute) => [attribute, decisions.answer(item, attribute)]);
    this.#decide({ ...Object.fromEntries(shown), ...changes });
  }

  /** Overrule the model on the view's first attribute, and accept the other attributes. */
  overrule() {
    const [first] = this.view.attributes;
    this.accept({ [first]: !this.item.predicts(first) });
  }

  /** Reverse the answer for `attribute`, if the row has a control for it. */
  flip(attribute) {
    if (!this.view.shown.includes(attribute)) return;
    this.#decide({ [attribute]: !this.decisions.answer(this.item, attribute) });
  }

  /** Remove the item's answers. A view of one attribute removes only that attribute's answer. */
  clear() {
    const { item, decisions, view } = this;
    if (view.only) {
      decisions.change([{ item, values: { [view.only]: undefined } }]);
    } else {
      decisions.clear([item]);
    }
  }

  /** Show the current decision. */
  update() {
    const { item, decisions, view } = this;
    this.element.classList.toggle("corrected", decisions.status(item, view) === "corrected");
    this.part("status").textContent = this.statusText();
    this.part("clear").disabled = !decisions.isBegun(item, view);
    for (const updateButton of this.#buttonUpdates) updateButton();
  }

  /** The words that say how far the item has been reviewed. */
  statusText() {
    const { item, decisions, view } = this;
    const status = decisions.status(item, view);
    if (decisions.isComplete(item, view)) return STATUS_NAMES[status];
    const decidedCount = decisions.decided(item, view.attributes).length;
    if (decidedCount > 0) return `${decidedCount} of ${view.attributes.length} reviewed`;
    return status === "corrected" ? "Partly reviewed" : STATUS_NAMES.open;
  }

  /** The text of the button that answers `attribute` with `holds`. */
  answerText(attribute, holds) {
    return answerName(attribute, holds);
  }

  /** The element of this row that has a `className`. See the "row" template in layout.html. */
  part(className) {
    return this.element.querySelector(`.${className}`);
  }

  #decide(answers) {
    const values = { ...answers };
    if (this.view.sample) values[IN_SAMPLE] = this.view.sample.id;
    this.decisions.change([{ item: this.item, values }]);
  }

  /** A button that looks pressed whenever the function `isPressed` returns true. */
  #toggleButton(isPressed, onclick, ...children) {
    const toggle = button("", onclick, ...children);
    this.#buttonUpdates.push(() => toggle.setAttribute("aria-pressed", isPressed()));
    return toggle;
  }

  #answerButton(attribute, holds) {
    const isChosen = () => this.decisions.of(this.item)[attribute] === holds;
    const choose = () => this.accept({ [attribute]: holds });
    return this.#toggleButton(isChosen, choose, this.answerText(attribute, holds));
  }

  #acceptButton() {
    const isAccepted = () => this.decisions.isComplete(this.item, this.view);
    return this.#toggleButton(isAccepted, () => this.accept(), "Accept");
  }

  /** A button that flips `attribute`, and shows the attribute's key, name and score. */
  #switchButton(attribute) {
    const { item, settings, decisions } = this;
    const holds = () => decisions.answer(item, attribute);
    const flip = () => this.flip(attribute);
    const key = element("kbd", { ariaHidden: "true" }, settings.keys.get(attribute) ?? "");
    const toggle = this.#toggleButton(holds, flip, key, attributeName(attribute));
    toggle.classList.add("switch");

    const score = item.score(attribute);
    if (score !== undefined) toggle.append(element("small", {}, score.toFixed(2)));

    this.#buttonUpdates.push(() => {
      toggle.classList.toggle("decided", decisions.decided(item, [attribute]).length > 0);
      toggle.classList.toggle("changed", holds() !== item.predicts(attribute));
    });
    return toggle;
  }
}
