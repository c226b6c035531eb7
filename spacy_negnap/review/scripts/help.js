// Fills in the help above the list: the line of keys, and what the labels mean.

/* global byId, element, spaced -- from words.js */

/**
 * Show the help that applies to a list.
 * @param {MentionSettings|CellSettings} settings - The page's attributes, keys and threshold.
 * @param {View} view - What the list asks of each row.
 */
function showHelp(settings, view) {
  const asksSeveral = view.attributes.length > 1;

  // A lone attribute has buttons for yes and no, and not a switch.
  const switches = asksSeveral ? view.shown : view.shown.slice(1);
  const flipHelp = byId("keys-for-all");
  flipHelp.replaceChildren();
  for (const attribute of switches) {
    flipHelp.append(element("kbd", {}, settings.keys.get(attribute) ?? ""), " ");
  }
  flipHelp.append(switches.length > 1 ? "flip," : `flips ${spaced(switches[0] ?? "")},`);
  flipHelp.hidden = switches.length === 0;

  const [first] = view.attributes;
  byId("overrules").textContent = asksSeveral ? `overrules ${spaced(first)}` : "overrules";

  for (const meaning of document.querySelectorAll("[data-attribute]")) {
    meaning.hidden = !settings.offered.includes(meaning.dataset.attribute);
  }
  byId("scores").hidden = settings.threshold === undefined;
  byId("threshold").textContent = `This run's threshold was ${settings.threshold}.`;
}
