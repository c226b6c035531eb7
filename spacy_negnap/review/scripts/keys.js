// The keyboard, and the buttons for undo and redo. Keys work anywhere but in a box that needs them.

/** `undo` and `redo` are the page's own, since it may have to redraw its list after them. */
function listenToKeys({ run, list, undo, redo }) {
  // A key that is held down must not change rows that nobody has read.
  const once = (action) => (event) => event.repeat || action();
  /** An action on a row that has been scrolled out of sight only brings the row back. */
  const onRow = (act, distance = 0) =>
    once(() => {
      if (!list.row) return;
      if (!list.isRowInSight) return list.reveal();
      act(list.row);
      list.step(distance);
    });
  const actions = new Map([
    ["j", () => list.step(1)],
    ["k", () => list.step(-1)],
    ["a", onRow((row) => row.accept(), 1)],
    ["x", onRow((row) => row.overrule(), 1)],
    ["c", onRow((row) => row.clear())],
    ["w", onRow((row) => row.showMore())],
    ["z", once(undo)],
    ["y", once(redo)],
    ["/", () => byId("search").focus()],
    ...[...run.keys].map(([name, key]) => [key, onRow((row) => row.flip(name))]),
  ]);
  const leaveSearch = () => {
    byId("search").blur();
    list.reveal();
  };
  const ignore = () => {};

  function actionFor({ key = "", target, ctrlKey, metaKey, altKey, shiftKey, isComposing, repeat }) {
    if (isComposing || altKey) return null;
    if (target === byId("search")) return ["Enter", "Escape"].includes(key) ? leaveSearch : null;
    if (target.type === "number" && /\d/.test(key)) return null;
    // Or else it would press the button that has the focus again and again.
    if (key === "Enter" && repeat) return ignore;
    const letter = key.toLowerCase();
    if (letter === "z" && shiftKey) return actions.get("y");
    if ((ctrlKey || metaKey) && !["z", "y"].includes(letter)) return null;
    return actions.get(letter);
  }

  addEventListener("keydown", (event) => {
    const action = actionFor(event);
    if (!action) return;
    // Or else a menu that has the focus would jump to the option that starts with this letter.
    event.preventDefault();
    action(event);
  });
  byId("undo").addEventListener("click", undo);
  byId("redo").addEventListener("click", redo);
}
