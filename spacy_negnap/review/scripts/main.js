// Starts a review page: creates its parts, connects its buttons, and keeps its header up to date.
// This is the page's last script.

/* global byId, counted, element, formatNumber, notify -- from words.js */
/* global Decisions -- from decisions.js */
/* global RowList -- from list.js */
/* global listenToKeys -- from keys.js */
/* global showHelp -- from help.js */
/* global BrowserStore -- from storage.js */
/* global showEstimates -- from estimates.js */
/* global Filters -- from filters.js */
/* global keepPlace, positionOf, startPosition -- from place.js */
/* global SavedSample -- from saved_sample.js */
/* global csvLines -- from csv.js */
/* global LoadError, jsonLines, loadDecisions, readFileText -- from loading.js */
/* global makeUnit -- from mention_unit.js or cell_unit.js */

/**
 * Everything that depends on the unit of review, which is a mention or a cell. A page has either
 * mention_unit.js or cell_unit.js, and gets this object from that script's `makeUnit`.
 * @typedef {Object} Unit
 * @property {MentionSettings|CellSettings} settings - The attributes to review.
 * @property {Array<Mention|Cell>} items - All of the page's items.
 * @property {typeof ItemRow} RowClass - The class that shows an item.
 * @property {string} noun - What messages call an item.
 * @property {string} title - The page's title.
 * @property {string} totals - How much the page holds, as in "9 mentions in 2 notes".
 * @property {boolean} hasScores - Whether items can be filtered and sorted by score.
 * @property {Object[]} results - The choices under "Model says". Each has a `name` and a test,
 *   `fits(item)`. A choice that has an `attribute` makes the score range apply to that attribute.
 * @property {Object} searchFields - The fields for `Search`.
 * @property {UnitSample} sample - How a random sample is drawn and scored.
 * @property {UnitFiles} files - How decisions are downloaded and loaded.
 */

/**
 * @typedef {Object} UnitSample
 * @property {number} size - How many items are drawn from each stratum by default.
 * @property {string} sizeName - The label of the box for the size.
 * @property {(items) => Array[]} strata - Splits items into the lists to draw from.
 * @property {string[]} columns - The headings of the table of estimates.
 * @property {(scored, decisions, view) => Object[]} estimates - Gives that table's rows. Each has a
 *   `name`, and `figures` with a `td` element for each column.
 * @property {string} caveat - A sentence on what the estimates do not measure.
 */

/**
 * @typedef {Object} UnitFiles
 * @property {{table: string, reviewed: string, sample: string}} names - The downloads' file names.
 * @property {(decisions) => Object[]} columns - Gives the columns of the CSV table.
 * @property {(items, decisions) => Object[]} reviewed - Gives the JSONL rows of reviewed items.
 * @property {(scored, decisions, view) => Object[]} sample - Gives the JSONL rows of a sample.
 * @property {(lines: FileLine[]) => Object} read - Gives a loaded file's `answersByItem`, and its
 *   `unmatchedCount` of decisions on items that the page lacks.
 */

// How long the browser has to read a download before the download's memory is freed.
const DOWNLOAD_MILLISECONDS = 60_000;

const unit = makeUnit();
const itemsByKey = new Map(unit.items.map((item) => [item.key, item]));
const store = new BrowserStore();
const decisions = new Decisions(store);
const filters = new Filters(unit, decisions);
const savedSample = new SavedSample(unit.items, filters);
const list = new RowList(`No ${unit.noun}s match.`);
/** @type {FilteredView} The list that is shown. */
let view;
let hasChangedSinceDownload = false;

/** List what the filters choose. If `currentKey` is given, the item with that key is current. */
function showList(currentKey) {
  view = filters.select();
  const makeRow = (item) => new unit.RowClass(item, unit.settings, decisions, view);
  const position = currentKey ? positionOf(currentKey, view) : startPosition(view, decisions);
  const startsPage = !currentKey;
  list.show(view.items, makeRow, position, startsPage);
  showHelp(unit.settings, view);
  showProgress();
}

/** Apply the filters again after many decisions have changed, and stay at the current item. */
function refreshList() {
  showList(list.row?.item.key);
}

/** The page's items that have any decision, even on an attribute that the page does not show. */
function decidedItems() {
  const keysOnPage = store.keys().filter((key) => itemsByKey.has(key));
  return keysOnPage.map((key) => itemsByKey.get(key));
}

function summaryText(decided) {
  const begun = decided.filter((item) => decisions.isBegun(item, view));
  const reviewed = begun.filter((item) => decisions.isComplete(item, view));
  const corrected = reviewed.filter((item) => decisions.status(item, view) === "corrected");
  const partlyDoneCount = begun.length - reviewed.length;

  let totals = unit.totals;
  if (view.items.length < unit.items.length) totals += `, ${formatNumber(view.items.length)} shown`;
  const progress = [
    `${formatNumber(reviewed.length)} reviewed`,
    `${formatNumber(corrected.length)} corrected`,
  ];
  if (partlyDoneCount > 0) progress.push(`${formatNumber(partlyDoneCount)} partly done`);
  return `${totals}. ${progress.join(", ")}.`;
}

function showProgress() {
  const decided = decidedItems();
  byId("summary").textContent = summaryText(decided);
  byId("download-reviewed").disabled = decided.length === 0;
  byId("clear").disabled = decided.length === 0;
  byId("undo").disabled = !decisions.canUndo;
  byId("redo").disabled = !decisions.canRedo;
  byId("warning").hidden = store.isWorking;
  showEstimates(unit, decisions, view);
}

function showDecisions() {
  list.update();
  showProgress();
}

/** Show the `items` that an undo or a redo has changed. `verb` starts any notice. */
function showUndoneOrRedone(verb, items) {
  if (items.length > 1) {
    refreshList();
    notify(`${verb} the change to ${counted(items.length, unit.noun)}.`);
  } else if (items.length === 1) {
    const [item] = items;
    const isListed = list.goTo(item);
    if (!isListed) notify(`${verb} the decision on ${item.description}, outside this list.`);
  }
}

function clearAll() {
  const items = decidedItems();
  const count = counted(items.length, unit.noun);
  if (!confirm(`Clear every decision on ${count}, even those made on other pages?`)) return;
  decisions.clear(items);
  refreshList();
}

async function loadChosenFile() {
  const input = byId("load-file");
  const [file] = input.files;
  if (!file) return;
  try {
    const content = await readFileText(file);
    const notice = loadDecisions(file.name, content, unit, decisions);
    refreshList();
    notify(notice);
  } catch (error) {
    const problem = error instanceof LoadError ? error.message : `${file.name} could not be read.`;
    const fix = `Choose a ${unit.files.names.reviewed} that a review page saved.`;
    notify(`${problem} Nothing was loaded. ${fix}`, true);
  }
  // Otherwise choosing the same file again would send no "change" event.
  input.value = "";
}

function download(fileName, lines) {
  const href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
  element("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MILLISECONDS);
}

function downloadTable() {
  const columns = unit.files.columns(decisions);
  download(unit.files.names.table, csvLines(unit.items, columns));
}

function downloadReviewed() {
  const items = unit.items.filter((item) => decisions.has(item));
  const rows = unit.files.reviewed(items, decisions);
  download(unit.files.names.reviewed, jsonLines(rows));
  hasChangedSinceDownload = false;
}

function downloadSample() {
  const scored = view.sample.scored(decisions, view);
  const rows = unit.files.sample(scored, decisions, view);
  download(unit.files.names.sample, jsonLines(rows));
}

function applyFilters() {
  notify("");
  showList();
  savedSample.write(view);
  scrollTo(0, 0);
}

/** Show the first list. After a reload or Back, return to the place that `keepPlace` saved. */
function showFirstList() {
  const place = history.state;
  filters.values = place?.filters ?? savedSample.read();
  showList(place?.key);
  if (list.row && place?.key) {
    scrollBy(0, list.row.element.getBoundingClientRect().top - place.top);
  }
}

byId("clear").addEventListener("click", clearAll);
byId("load").addEventListener("click", () => byId("load-file").click());
byId("load-file").addEventListener("change", loadChosenFile);
byId("download-table").addEventListener("click", downloadTable);
byId("download-reviewed").addEventListener("click", downloadReviewed);
byId("download-sample").addEventListener("click", downloadSample);
byId("filters").addEventListener("input", applyFilters);

decisions.addEventListener("change", ({ detail: changedItems }) => {
  if (changedItems.length > 0) hasChangedSinceDownload = true;
  notify("");
  showDecisions();
});
store.addEventListener("change", showDecisions);
addEventListener("beforeunload", (event) => {
  // This makes the browser ask before it leaves the page.
  if (hasChangedSinceDownload) event.preventDefault();
});
listenToKeys({
  settings: unit.settings,
  list,
  undo: () => showUndoneOrRedone("Undid", decisions.undo()),
  redo: () => showUndoneOrRedone("Redid", decisions.redo()),
});

document.title = unit.title;
byId("title").textContent = unit.title;
showFirstList();
keepPlace(filters, list);
