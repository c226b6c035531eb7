// The keyboard shortcuts, and the Undo and Redo buttons.
// The shortcuts work wherever the focus is, except in a box that needs the key for typing.

/* global byId -- from words.js */

/**
 * Start to handle the shortcuts and the two buttons.
 * @param {Object} page
 * @param {MentionSettings|CellSettings} page.settings - Has the key of each attribute.
 * @param {RowList} page.list - The list whose current row the keys act on.
 * @param {Function} page.undo - Undoes a step, and redraws the list if the page needs that.
 * @param {Function} page.redo - Redoes a step in the same way.
 */
function listenToKeys({ settings, list, undo, redo }) {
  const handlers = shortcutHandlers({ settings, list, undo, redo });
  addEventListener("keydown", (event) => {
    const handler = handlerFor(event, handlers, list);
    if (!handler) return;
    // Otherwise a menu that has the focus would jump to the option that starts with this letter.
    event.preventDefault();
    handler(event);
  });
  byId("undo").addEventListener("click", undo);
  byId("redo").addEventListener("click", redo);
}

/** A map from each key to the function that handles its event. */
function shortcutHandlers({ settings, list, undo, redo }) {
  const handlers = new Map([
    ["j", () => list.step(1)],
    ["k", () => list.step(-1)],
    ["a", onCurrentRow(list, (row) => row.accept(), { moveOn: true })],
    ["x", onCurrentRow(list, (row) => row.overrule(), { moveOn: true })],
    ["c", onCurrentRow(list, (row) => row.clear())],
    ["w", onCurrentRow(list, (row) => row.showMore())],
    ["z", oncePerPress(undo)],
    ["y", oncePerPress(redo)],
    ["/", () => byId("search").focus()],
  ]);
  for (const [attribute, key] of settings.keys) {
    const flip = onCurrentRow(list, (row) => row.flip(attribute));
    handlers.set(key, flip);
  }
  return handlers;
}

/** Ignore the repeats of a key that is held down, which would change rows that nobody has read. */
function oncePerPress(action) {
  return (event) => {
    if (!event.repeat) action();
  };
}

/** Call `action` with the current row. If the row is out of sight, only scroll back to the row. */
function onCurrentRow(list, action, { moveOn = false } = {}) {
  return oncePerPress(() => {
    if (!list.row) return;
    if (!list.isRowInSight) {
      list.reveal();
      return;
    }
    action(list.row);
    list.step(moveOn ? 1 : 0);
  });
}

/** The function that handles a key's `event`, or nothing if the key is left to the browser. */
function handlerFor(event, handlers, list) {
  const key = event.key ?? "";
  if (event.isComposing || event.altKey) return null;
  if (event.target === byId("search")) {
    if (key !== "Enter" && key !== "Escape") return null;
    return () => leaveSearchBox(list);
  }
  if (event.target.type === "number" && /\d/.test(key)) return null;
  // Do nothing for an Enter that is held down, or it would keep pressing the focused button.
  if (key === "Enter" && event.repeat) return () => {};

  const letter = key.toLowerCase();
  if (letter === "z" && event.shiftKey) return handlers.get("y");
  const isUndoOrRedo = letter === "z" || letter === "y";
  if ((event.ctrlKey || event.metaKey) && !isUndoOrRedo) return null;
  return handlers.get(letter);
}

function leaveSearchBox(list) {
  byId("search").blur();
  list.reveal();
}
