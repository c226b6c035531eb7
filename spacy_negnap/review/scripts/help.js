// The line of keys, and what the labels mean.

function showHelp(run, { attributes, shown }) {
  const switches = attributes.length > 1 ? shown : shown.slice(1);
  const keys = switches.flatMap((name) => [element("kbd", {}, run.keys.get(name) ?? ""), " "]);
  const flips = switches.length > 1 ? "flip," : `flips ${switches.map(spaced)},`;
  byId("keys-for-all").replaceChildren(...keys, flips);
  byId("keys-for-all").hidden = !switches.length;
  byId("overrules").textContent =
    attributes.length > 1 ? `overrules ${spaced(attributes[0])}` : "overrules";
  for (const meaning of document.querySelectorAll("[data-attribute]")) {
    meaning.hidden = !run.offered.includes(meaning.dataset.attribute);
  }
  byId("scores").hidden = run.threshold === undefined;
  byId("threshold").textContent = `This run's threshold was ${run.threshold}.`;
}
