// Keeps the reviewer's place across a reload and Back: the filters, the current row and the scroll.
//
// The place is saved in the tab's history entry. In the address, it would put the reviewer's
// searches in the browser's history.

// Saving waits for a pause, because browsers limit how often a history entry may be rewritten.
const SAVE_PLACE_MILLISECONDS = 150;

/**
 * From now on, save the place in `history.state` whenever it changes.
 * @param {Filters} filters - The filters, whose values are saved.
 * @param {RowList} list - The list. Its current item's key and its row's position are saved.
 */
function keepPlace(filters, list) {
  let timer;
  const save = () => {
    clearTimeout(timer);
    const place = {
      filters: filters.values,
      key: list.row?.item.key,
      top: list.row?.element.getBoundingClientRect().top,
    };
    history.replaceState(place, "");
  };
  const saveSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(save, SAVE_PLACE_MILLISECONDS);
  };
  history.scrollRestoration = "manual";
  list.addEventListener("move", saveSoon);
  addEventListener("scroll", saveSoon);
  addEventListener("beforeunload", save);
}

/**
 * Find an item's index in a list. If a decision took the item off the list, give the next item's.
 * @param {string} key - The item's key.
 * @param {FilteredView} view - The list.
 */
function positionOf(key, view) {
  const index = view.candidates.findIndex((item) => item.key === key);
  if (index < 0) return 0;
  const earlier = new Set(view.candidates.slice(0, index));
  return view.items.filter((item) => earlier.has(item)).length;
}

/**
 * Find the index at which work on a list starts: 0, or in a sample the first row left to review.
 * @param {FilteredView} view - The list.
 * @param {Decisions} decisions - The reviewer's decisions.
 */
function startPosition(view, decisions) {
  if (!view.sample) return 0;
  const firstOpen = view.items.findIndex((item) => !decisions.isComplete(item, view));
  return Math.max(0, firstOpen);
}
