// What the reviewer decided, with undo and redo. An item is a mention or a cell.

// The field of a decision for the sample in which it was made. No attribute can have this name.
const IN_SAMPLE = "@sample";

/** Its "change" event has the items that were changed here as `detail`. */
class Decisions extends EventTarget {
  #store;
  #undoable = [];
  #redoable = [];

  /** `store` holds each decision under its item's key. It is a Map, or has `get`, `set`, `delete`. */
  constructor(store = new Map()) {
    super();
    this.#store = store;
  }

  /** The decided attributes, each true or false. */
  of(item) {
    return this.#store.get(item.key) ?? {};
  }

  has(item) {
    return this.#store.get(item.key) !== undefined;
  }

  /** The reviewer's answer, or else the model's. */
  answer(item, attribute) {
    return this.of(item)[attribute] ?? item.says(attribute);
  }

  decided(item, attributes) {
    return attributes.filter((name) => Object.hasOwn(this.of(item), name));
  }

  /** The reviewer's answers for those of `attributes` that are decided, or else for all that are. */
  answers(item, attributes = Object.keys(this.of(item))) {
    const decided = this.decided(item, attributes).filter((name) => name !== IN_SAMPLE);
    return Object.fromEntries(decided.map((name) => [name, this.of(item)[name]]));
  }

  isComplete(item, { attributes }) {
    return this.decided(item, attributes).length === attributes.length;
  }

  status(item, view) {
    if (view.accepted.some((name) => this.answer(item, name) !== item.says(name))) {
      return "corrected";
    }
    return this.isComplete(item, view) ? "confirmed" : "open";
  }

  get canUndo() {
    return this.#undoable.length > 0;
  }

  get canRedo() {
    return this.#redoable.length > 0;
  }

  /** Apply pairs of an item and its new values, as one step. Undefined takes a value back. */
  change(changes) {
    const inverse = this.#apply(changes);
    if (!inverse.length) return;
    this.#undoable.push(inverse);
    this.#redoable = [];
    this.#announce(inverse);
  }

  /** Take back all that is decided of some items, as one step. */
  clear(items) {
    const nothing = (item) => Object.keys(this.of(item)).map((name) => [name, undefined]);
    this.change(items.map((item) => [item, Object.fromEntries(nothing(item))]));
  }

  /** Take back the last step, and give the items that it changed. */
  undo() {
    return this.#move(this.#undoable, this.#redoable);
  }

  redo() {
    return this.#move(this.#redoable, this.#undoable);
  }

  #move(from, to) {
    const inverse = this.#apply(from.pop() ?? []);
    if (inverse.length) to.push(inverse);
    return this.#announce(inverse);
  }

  /** Gives the changes that take these back, less any that changed nothing. */
  #apply(changes) {
    const inverse = [];
    for (const [item, values] of changes) {
      const before = this.of(item);
      const after = Object.entries({ ...before, ...values }).filter(([, v]) => v !== undefined);
      const isEmpty = after.every(([name]) => name === IN_SAMPLE);
      const decision = isEmpty ? {} : Object.fromEntries(after);
      const names = Object.keys({ ...before, ...decision });
      const changed = names.filter((name) => before[name] !== decision[name]);
      if (!changed.length) continue;
      if (isEmpty) this.#store.delete(item.key);
      else this.#store.set(item.key, decision);
      inverse.push([item, Object.fromEntries(changed.map((name) => [name, before[name]]))]);
    }
    return inverse;
  }

  #announce(changes) {
    const items = changes.map(([item]) => item);
    this.dispatchEvent(new CustomEvent("change", { detail: items }));
    return items;
  }
}
