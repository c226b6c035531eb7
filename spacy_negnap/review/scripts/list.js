// The list of rows, shown a page at a time. Exactly one row is current, for keys and clicks alike.

/* global byId, formatNumber -- from words.js */

const PAGE_SIZE = 50;
// In pixels. Scrolling leaves this much room around the current row, and a row is in sight when
// more than this much of it shows.
const ROW_MARGIN = 32;

/** Sends a "move" event whenever the current row is set. */
class RowList extends EventTarget {
  #items = [];
  // The rows of the page that is shown.
  #rows = [];
  // The indexes in `#items` of the page's first row and of the current row.
  #pageStart = 0;
  #position = 0;
  #makeRow;
  #emptyText;

  /** @param {string} [emptyText] - What the list says when it has no rows. */
  constructor(emptyText = "No mentions match.") {
    super();
    this.#emptyText = emptyText;

    // layout.css needs the height of the sticky header, to keep things from going under it.
    const header = byId("header");
    const headerObserver = new ResizeObserver(() => {
      document.documentElement.style.setProperty("--header", `${header.offsetHeight}px`);
    });
    headerObserver.observe(header);

    const moveToTarget = (event) => {
      const index = this.#rows.findIndex((row) => row.element.contains(event.target));
      if (index >= 0) this.#moveTo(this.#pageStart + index);
    };
    byId("mentions").addEventListener("pointerdown", moveToTarget);
    byId("mentions").addEventListener("focusin", moveToTarget);
    byId("previous").addEventListener("click", () => this.#turnTo(this.#pageStart - PAGE_SIZE));
    byId("next").addEventListener("click", () => this.#turnTo(this.#pageStart + PAGE_SIZE));
  }

  /** The current row, or undefined if the list is empty. */
  get row() {
    return this.#rows[this.#position - this.#pageStart];
  }

  /** Whether the current row shows between the header and the bottom of the window. */
  get isRowInSight() {
    const { top, bottom } = this.row.element.getBoundingClientRect();
    return bottom > this.#headerBottom + ROW_MARGIN && top < innerHeight - ROW_MARGIN;
  }

  /**
   * Replace what is listed.
   * @param {Array<Mention|Cell>} items - The items of all pages, in order.
   * @param {(item: Mention|Cell) => ItemRow} makeRow - Makes an item's row when its page is shown.
   * @param {number} position - The index of the item to make current.
   * @param {boolean} [startsPage] - Whether the page of rows starts with the current item.
   */
  show(items, makeRow, position, startsPage = false) {
    this.#items = items;
    this.#makeRow = makeRow;
    const current = this.#clamped(position);
    const usualPageStart = current - (current % PAGE_SIZE);
    this.#showPage(startsPage ? current : usualPageStart);
    this.#moveTo(current);
  }

  /** Show the current decisions in every row. */
  update() {
    for (const row of this.#rows) row.update();
  }

  /** Move down by `distance` rows, or up if it is negative, and scroll to the new current row. */
  step(distance) {
    this.#moveTo(this.#position + distance);
    this.reveal();
  }

  /** Make an `item` current and scroll to it. Returns false if the item is not in the list. */
  goTo(item) {
    const position = this.#items.findIndex((listed) => listed.key === item.key);
    if (position < 0) return false;
    this.#moveTo(position);
    this.reveal();
    return true;
  }

  /** Focus the current row and scroll it into sight. If the row is too tall, its top is shown. */
  reveal() {
    if (!this.row) return;
    this.row.element.focus({ preventScroll: true });
    const { top, bottom } = this.row.element.getBoundingClientRect();
    const hiddenBelow = Math.max(0, bottom + ROW_MARGIN - innerHeight);
    const roomAbove = top - ROW_MARGIN - this.#headerBottom;
    scrollBy(0, Math.min(hiddenBelow, roomAbove));
  }

  get #headerBottom() {
    return Math.max(0, byId("header").getBoundingClientRect().bottom);
  }

  #turnTo(position) {
    this.#moveTo(position);
    scrollTo(0, 0);
    this.reveal();
  }

  #clamped(position) {
    return Math.max(0, Math.min(position, this.#items.length - 1));
  }

  #moveTo(position) {
    this.#position = this.#clamped(position);
    const pagesAway = Math.floor((this.#position - this.#pageStart) / PAGE_SIZE);
    if (pagesAway !== 0) this.#showPage(Math.max(0, this.#pageStart + pagesAway * PAGE_SIZE));
    for (const row of this.#rows) row.element.setAttribute("aria-current", row === this.row);
    this.dispatchEvent(new Event("move"));
  }

  #showPage(start) {
    const items = this.#items.slice(start, start + PAGE_SIZE);
    this.#pageStart = start;
    this.#rows = items.map((item) => this.#makeRow(item));
    this.update();
    byId("mentions").replaceChildren(...this.#rows.map((row) => row.element));

    const end = start + items.length;
    const total = this.#items.length;
    const range = `${formatNumber(start + 1)} to ${formatNumber(end)} of ${formatNumber(total)}`;
    byId("position").textContent = items.length > 0 ? range : this.#emptyText;
    byId("previous").disabled = start === 0;
    byId("next").disabled = end === total;
  }
}
