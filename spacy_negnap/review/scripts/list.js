// The list of rows, a page at a time. Exactly one row is current, for keys and clicks alike.

const PAGE_SIZE = 50;
// In pixels: the room left round the current row, and how much of it must show to count as seen.
const ROW_MARGIN = 32;

class RowList extends EventTarget {
  items = [];
  #rows = [];
  #first = 0;
  #position = 0;
  #makeRow;
  #whenEmpty;

  constructor(whenEmpty = "No mentions match.") {
    super();
    this.#whenEmpty = whenEmpty;
    new ResizeObserver(([{ target }]) => {
      document.documentElement.style.setProperty("--header", `${target.offsetHeight}px`);
    }).observe(byId("header"));
    for (const type of ["pointerdown", "focusin"]) {
      byId("mentions").addEventListener(type, ({ target }) => {
        const index = this.#rows.findIndex((row) => row.element.contains(target));
        if (index >= 0) this.#moveTo(this.#first + index);
      });
    }
    byId("previous").addEventListener("click", () => this.#turnTo(this.#first - PAGE_SIZE));
    byId("next").addEventListener("click", () => this.#turnTo(this.#first + PAGE_SIZE));
  }

  /** The current row, unless the list is empty. */
  get row() {
    return this.#rows[this.#position - this.#first];
  }

  get isRowInSight() {
    const { top, bottom } = this.row.element.getBoundingClientRect();
    return bottom > this.#ceiling + ROW_MARGIN && top < innerHeight - ROW_MARGIN;
  }

  /**
   * List `items`, each as `makeRow` makes it, with the one at `position` current. With `isOnTop`,
   * the page of rows starts with that one.
   */
  show(items, makeRow, position = 0, isOnTop = false) {
    this.items = items;
    this.#makeRow = makeRow;
    const current = this.#within(position);
    this.#showPage(isOnTop ? current : current - (current % PAGE_SIZE));
    this.#moveTo(current);
  }

  update() {
    for (const row of this.#rows) row.update();
  }

  step(distance) {
    this.#moveTo(this.#position + distance);
    this.reveal();
  }

  /** Make an item current, and say whether it is in the list. */
  goTo(item) {
    const position = this.items.findIndex(({ key }) => key === item.key);
    if (position >= 0) this.step(position - this.#position);
    return position >= 0;
  }

  reveal() {
    if (!this.row) return;
    this.row.element.focus({ preventScroll: true });
    const { top, bottom } = this.row.element.getBoundingClientRect();
    const below = Math.max(0, bottom + ROW_MARGIN - innerHeight);
    scrollBy(0, Math.min(below, top - ROW_MARGIN - this.#ceiling));
  }

  get #ceiling() {
    return Math.max(0, byId("header").getBoundingClientRect().bottom);
  }

  #turnTo(position) {
    this.#moveTo(position);
    scrollTo(0, 0);
    this.reveal();
  }

  #within(position) {
    return Math.max(0, Math.min(position, this.items.length - 1));
  }

  #moveTo(position) {
    this.#position = this.#within(position);
    const pages = Math.floor((this.#position - this.#first) / PAGE_SIZE);
    if (pages) this.#showPage(Math.max(0, this.#first + pages * PAGE_SIZE));
    for (const row of this.#rows) row.element.setAttribute("aria-current", row === this.row);
    this.dispatchEvent(new Event("move"));
  }

  #showPage(first) {
    this.#first = first;
    this.#rows = this.items.slice(first, first + PAGE_SIZE).map((item) => this.#makeRow(item));
    this.update();
    const last = first + this.#rows.length;
    byId("mentions").replaceChildren(...this.#rows.map((row) => row.element));
    byId("position").textContent = this.#rows.length
      ? `${number(first + 1)} to ${number(last)} of ${number(this.items.length)}`
      : this.#whenEmpty;
    byId("previous").disabled = first === 0;
    byId("next").disabled = last === this.items.length;
  }
}
