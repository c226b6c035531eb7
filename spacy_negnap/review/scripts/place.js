// The filters, the current row and the scroll, kept across a reload and Back.

// They go in the tab's history entry. An address would put searches in the browser's history.
// Browsers limit how often that entry may be rewritten.
const PLACE_DELAY_MS = 150;

function keepPlace(filters, list) {
  let timer;
  const save = () => {
    clearTimeout(timer);
    const top = list.row?.element.getBoundingClientRect().top;
    history.replaceState({ filters: filters.values, key: list.row?.item.key, top }, "");
  };
  const saveSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(save, PLACE_DELAY_MS);
  };
  history.scrollRestoration = "manual";
  list.addEventListener("move", saveSoon);
  addEventListener("scroll", saveSoon);
  addEventListener("beforeunload", save);
}

/** Where an item is in a view's list. If a decision took it off the list, the next one stands in. */
function positionOf(key, { candidates, items }) {
  const index = candidates.findIndex((item) => item.key === key);
  const earlier = new Set(candidates.slice(0, Math.max(0, index)));
  return items.filter((item) => earlier.has(item)).length;
}

/** Where work on a list starts. In a sample, that is the first row that is still to be reviewed. */
function startOf(view, decisions) {
  if (!view.sample) return 0;
  return Math.max(0, view.items.findIndex((item) => !decisions.isComplete(item, view)));
}
