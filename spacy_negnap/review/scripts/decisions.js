// The reviewer's decisions, with undo and redo.
//
// An item is what one row shows: a mention or a cell. A decision is an object that has true or
// false for each attribute of an item that the reviewer has answered.

/** The field that records which sample a decision was made in. No attribute can have this name. */
const IN_SAMPLE = "@sample";

/** Sends a "change" event after each step, with the changed items as the event's `detail`. */
class Decisions extends EventTarget {
  #store;
  // A step is a list of changes, as `change` takes them.
  #undoSteps = [];
  #redoSteps = [];

  /** @param {Map|BrowserStore} store - Holds each decision under its item's key. */
  constructor(store) {
    super();
    this.#store = store;
  }

  /** The decision on an `item`, which is empty if nothing is decided. */
  of(item) {
    return this.#store.get(item.key) ?? {};
  }

  /** Whether anything about an `item` is decided. */
  has(item) {
    return this.#store.get(item.key) !== undefined;
  }

  /** Whether `attribute` holds for an `item`: the reviewer's answer, or else the model's. */
  answer(item, attribute) {
    return this.of(item)[attribute] ?? item.predicts(attribute);
  }

  /** The `attributes` that the reviewer has answered for an `item`. */
  decided(item, attributes) {
    const decision = this.of(item);
    return attributes.filter((attribute) => Object.hasOwn(decision, attribute));
  }

  /** The reviewer's own answers for an `item`, by attribute. `attributes` limits them. */
  answers(item, attributes = Object.keys(this.of(item))) {
    const decision = this.of(item);
    const decided = this.decided(item, attributes).filter((name) => name !== IN_SAMPLE);
    return Object.fromEntries(decided.map((attribute) => [attribute, decision[attribute]]));
  }

  /** Whether an `item` has every answer that a `view` asks for. */
  isComplete(item, view) {
    return this.decided(item, view.attributes).length === view.attributes.length;
  }

  /**
   * Whether an `item` has anything to clear in a `view`. In a view of all attributes, that includes
   * answers for attributes that only another page shows.
   */
  isBegun(item, view) {
    return view.only ? this.isComplete(item, view) : this.has(item);
  }

  /** Whether an `item` is "corrected", "confirmed" or still "open" in a `view`. */
  status(item, view) {
    const isCorrected = (attribute) => this.answer(item, attribute) !== item.predicts(attribute);
    if (view.accepted.some(isCorrected)) return "corrected";
    return this.isComplete(item, view) ? "confirmed" : "open";
  }

  get canUndo() {
    return this.#undoSteps.length > 0;
  }

  get canRedo() {
    return this.#redoSteps.length > 0;
  }

  /**
   * Change decisions, as one step for undo.
   * @param {{item: Mention|Cell, values: Object}[]} changes - The values to merge into each item's
   *   decision. A value of undefined removes the answer.
   */
  change(changes) {
    const inverse = this.#apply(changes);
    if (inverse.length === 0) return;
    this.#undoSteps.push(inverse);
    this.#redoSteps = [];
    this.#announce(inverse);
  }

  /** Remove every answer for some `items`, as one step for undo. */
  clear(items) {
    const changes = items.map((item) => {
      const removals = Object.keys(this.of(item)).map((name) => [name, undefined]);
      return { item, values: Object.fromEntries(removals) };
    });
    this.change(changes);
  }

  /** Undo the last step, and return the items that changed. */
  undo() {
    return this.#applyLastStep(this.#undoSteps, this.#redoSteps);
  }

  /** Redo the step that was last undone, and return the items that changed. */
  redo() {
    return this.#applyLastStep(this.#redoSteps, this.#undoSteps);
  }

  #applyLastStep(steps, oppositeSteps) {
    const inverse = this.#apply(steps.pop() ?? []);
    if (inverse.length > 0) oppositeSteps.push(inverse);
    return this.#announce(inverse);
  }

  /** Store `changes`, and return the changes that reverse those that had an effect. */
  #apply(changes) {
    const inverse = [];
    for (const { item, values } of changes) {
      const before = this.of(item);
      const after = mergedDecision(before, values);
      const names = Object.keys({ ...before, ...after });
      const changedNames = names.filter((name) => before[name] !== after[name]);
      if (changedNames.length === 0) continue;

      if (Object.keys(after).length === 0) {
        this.#store.delete(item.key);
      } else {
        this.#store.set(item.key, after);
      }
      const oldValues = Object.fromEntries(changedNames.map((name) => [name, before[name]]));
      inverse.push({ item, values: oldValues });
    }
    return inverse;
  }

  #announce(changes) {
    const items = changes.map((change) => change.item);
    this.dispatchEvent(new CustomEvent("change", { detail: items }));
    return items;
  }
}

/** Merge `values` into a `decision`. If no answer is left, the sample's id is dropped too. */
function mergedDecision(decision, values) {
  const merged = Object.entries({ ...decision, ...values });
  const remaining = merged.filter(([, value]) => value !== undefined);
  const hasAnswer = remaining.some(([name]) => name !== IN_SAMPLE);
  return hasAnswer ? Object.fromEntries(remaining) : {};
}
