// One item in the list, with the ways to decide on it. A subclass shows what there is to read.

const STATUS_NAMES = { open: "Not reviewed", confirmed: "Confirmed", corrected: "Corrected" };

class Row {
  element = byId("row").content.firstElementChild.cloneNode(true);
  #updates = [];

  /** `view` is from `run.view`. It may also have the list's `sample`, and a searched `wording`. */
  constructor(item, run, decisions, view) {
    Object.assign(this, { item, run, decisions, view });
    const { attributes, shown } = view;
    if (attributes.length > 1) {
      this.part("choices").append(...shown.map((name) => this.#switch(name)), this.#acceptButton());
    } else {
      const others = shown.filter((name) => name !== attributes[0]);
      this.part("choices").append(...this.#yesAndNo(attributes[0]));
      this.part("extras").prepend(...others.map((name) => this.#switch(name)));
    }
    this.part("clear").addEventListener("click", () => this.clear());
  }

  /** Record the row as it is shown, with any `changes`. This never takes a correction back. */
  accept(changes = {}) {
    const { item, decisions, view } = this;
    const shown = view.accepted.map((name) => [name, decisions.answer(item, name)]);
    this.#decide({ ...Object.fromEntries(shown), ...changes });
  }

  /** Overrule the model on the first attribute, and accept the others. */
  overrule() {
    const [first] = this.view.attributes;
    this.accept({ [first]: !this.item.says(first) });
  }

  flip(attribute) {
    if (!this.view.shown.includes(attribute)) return;
    this.#decide({ [attribute]: !this.decisions.answer(this.item, attribute) });
  }

  clear() {
    const { item, decisions, view } = this;
    if (view.only) decisions.change([[item, { [view.only]: undefined }]]);
    else decisions.clear([item]);
  }

  update() {
    const { item, decisions, view } = this;
    this.element.classList.toggle("corrected", decisions.status(item, view) === "corrected");
    this.part("status").textContent = this.statusText();
    this.part("clear").disabled = !isBegun(item, decisions, view);
    for (const update of this.#updates) update();
  }

  statusText() {
    const { item, decisions, view } = this;
    const status = decisions.status(item, view);
    if (decisions.isComplete(item, view)) return STATUS_NAMES[status];
    const decided = decisions.decided(item, view.attributes).length;
    if (decided) return `${decided} of ${view.attributes.length} reviewed`;
    return status === "corrected" ? "Partly reviewed" : STATUS_NAMES.open;
  }

  /** What the button for one answer says. */
  answerName(attribute, holds) {
    return answerName(attribute, holds);
  }

  part(name) {
    return this.element.querySelector(`.${name}`);
  }

  #decide(values) {
    const { sample } = this.view;
    this.decisions.change([[this.item, sample ? { ...values, [IN_SAMPLE]: sample.id } : values]]);
  }

  #toggle(isPressed, onclick, ...children) {
    const toggle = button("", onclick, ...children);
    this.#updates.push(() => toggle.setAttribute("aria-pressed", isPressed()));
    return toggle;
  }

  #yesAndNo(name) {
    return [true, false].map((holds) => {
      const isChosen = () => this.decisions.of(this.item)[name] === holds;
      const choose = () => this.accept({ [name]: holds });
      return this.#toggle(isChosen, choose, this.answerName(name, holds));
    });
  }

  #acceptButton() {
    const isAccepted = () => this.decisions.isComplete(this.item, this.view);
    return this.#toggle(isAccepted, () => this.accept(), "Accept");
  }

  #switch(name) {
    const { item, run, decisions } = this;
    const holds = () => decisions.answer(item, name);
    const key = element("kbd", { ariaHidden: "true" }, run.keys.get(name) ?? "");
    const toggle = this.#toggle(holds, () => this.flip(name), key, attributeName(name));
    const score = item.score(name);
    if (score !== undefined) toggle.append(element("small", {}, score.toFixed(2)));
    toggle.classList.add("switch");
    this.#updates.push(() => {
      toggle.classList.toggle("decided", decisions.decided(item, [name]).length > 0);
      toggle.classList.toggle("changed", holds() !== item.says(name));
    });
    return toggle;
  }
}

/** Whether a row has anything to clear. That includes attributes that only another page shows. */
function isBegun(item, decisions, view) {
  return view.only ? decisions.isComplete(item, view) : decisions.has(item);
}
