// Joins the parts, and keeps the header up to date.

const unit = makeUnit();
const itemsByKey = new Map(unit.items.map((item) => [item.key, item]));
const store = new BrowserStore();
const decisions = new Decisions(store);
const filters = new Filters(unit, decisions);
const savedSample = new SavedSample(unit.items, filters);
const list = new RowList(`No ${unit.noun}s match.`);
let view;
let hasUndownloaded = false;

/** List what the filters choose, with the item that has `key` current if one is given. */
function showList(key) {
  view = filters.select();
  const position = key ? positionOf(key, view) : startOf(view, decisions);
  const makeRow = (item) => new unit.Row(item, unit.run, decisions, view);
  list.show(view.items, makeRow, position, !key);
  showHelp(unit.run, view);
  showProgress();
}

/** The items of this page that have any decision, even on an attribute that it does not show. */
function decidedItems() {
  return store.keys().flatMap((key) => itemsByKey.get(key) ?? []);
}

function showProgress() {
  const decided = decidedItems();
  const begun = decided.filter((item) => isBegun(item, decisions, view));
  const reviewed = begun.filter((item) => decisions.isComplete(item, view));
  const corrected = reviewed.filter((item) => decisions.status(item, view) === "corrected");
  const partly = begun.length - reviewed.length;
  const shown = view.items.length < unit.items.length ? `, ${number(view.items.length)} shown` : "";
  byId("summary").textContent =
    `${unit.extent}${shown}. ${number(reviewed.length)} reviewed, ` +
    `${number(corrected.length)} corrected${partly ? `, ${number(partly)} partly done` : ""}.`;
  byId("download-reviewed").disabled = !decided.length;
  byId("clear").disabled = !decided.length;
  byId("undo").disabled = !decisions.canUndo;
  byId("redo").disabled = !decisions.canRedo;
  byId("warning").hidden = store.isWorking;
  showEstimates(unit, decisions, view);
}

function showDecisions() {
  list.update();
  showProgress();
}

/** Show the items that an undo or a redo has changed. */
function showStep(verb, items) {
  if (items.length > 1) {
    showList(list.row?.item.key);
    notify(`${verb} the change to ${counted(items.length, unit.noun)}.`);
  } else if (items.length && !list.goTo(items[0])) {
    notify(`${verb} the decision on ${items[0].description}, outside this list.`);
  }
}

function clearAll() {
  const items = decidedItems();
  const these = counted(items.length, unit.noun);
  if (!confirm(`Clear every decision on ${these}, even those made on other pages?`)) return;
  decisions.clear(items);
  showList(list.row?.item.key);
}

async function load({ target: input }) {
  const [file] = input.files;
  if (!file) return;
  try {
    const outcome = loadDecisions(file.name, await textOf(file), unit, decisions);
    showList(list.row?.item.key);
    notify(outcome);
  } catch (error) {
    const problem = error instanceof LoadError ? error.message : `${file.name} could not be read.`;
    const fix = `Choose a ${unit.files.names.reviewed} that a review page saved.`;
    notify(`${problem} Nothing was loaded. ${fix}`, true);
  }
  // So that the same file can be chosen again.
  input.value = "";
}

function download(name, lines) {
  const href = URL.createObjectURL(new Blob(lines, { type: "application/octet-stream" }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function downloadTable() {
  download(unit.files.names.table, csvLines(unit.items, unit.files.columns(decisions)));
}

function downloadReviewed() {
  const items = unit.items.filter((item) => decisions.has(item));
  download(unit.files.names.reviewed, jsonLines(unit.files.reviewed(items, decisions)));
  hasUndownloaded = false;
}

function downloadSample() {
  const rows = unit.files.sample(view.sample.scored(decisions, view), decisions, view);
  download(unit.files.names.sample, jsonLines(rows));
}

function applyFilters() {
  notify("");
  showList();
  savedSample.write(view);
  scrollTo(0, 0);
}

/** After a reload or Back the tab has its `place`. A page that is opened afresh has none. */
function returnToPlace(place) {
  filters.values = place?.filters ?? savedSample.read();
  showList(place?.key);
  if (list.row && place?.key) scrollBy(0, list.row.element.getBoundingClientRect().top - place.top);
}

const clicks = {
  clear: clearAll,
  load: () => byId("load-file").click(),
  "download-table": downloadTable,
  "download-reviewed": downloadReviewed,
  "download-sample": downloadSample,
};
for (const [id, action] of Object.entries(clicks)) byId(id).addEventListener("click", action);
byId("load-file").addEventListener("change", load);
byId("filters").addEventListener("input", applyFilters);
decisions.addEventListener("change", ({ detail: items }) => {
  hasUndownloaded ||= items.length > 0;
  notify("");
  showDecisions();
});
store.addEventListener("change", showDecisions);
addEventListener("beforeunload", (event) => hasUndownloaded && event.preventDefault());
listenToKeys({
  run: unit.run,
  list,
  undo: () => showStep("Undid", decisions.undo()),
  redo: () => showStep("Redid", decisions.redo()),
});
document.title = unit.title;
byId("title").textContent = unit.title;
returnToPlace(history.state);
keepPlace(filters, list);
