// The panel beside a random sample, with the precision and other figures that its decisions give.

/* global byId, counted, element, formatNumber -- from words.js */

// The normal distribution's quantile for a two-sided 95% interval.
const Z_95 = 1.959964;

function wilsonInterval(successes, total) {
  const zSquared = Z_95 ** 2;
  const centre = successes + zSquared / 2;
  const spread = Z_95 * Math.sqrt((successes * (total - successes)) / total + zSquared / 4);
  return {
    low: Math.max(0, centre - spread) / (total + zSquared),
    high: (centre + spread) / (total + zSquared),
  };
}

/**
 * Make a `td` element that shows a proportion, its counts and its 95% interval.
 * @param {number} successes - The numerator.
 * @param {number} total - The denominator, which may be 0.
 */
function proportionElement(successes, total) {
  if (total === 0) return element("td", {}, "no cases yet");
  const { low, high } = wilsonInterval(successes, total);
  const proportion = element("b", {}, (successes / total).toFixed(2));
  const counts = ` (${formatNumber(successes)}/${formatNumber(total)}) `;
  const interval = element("small", {}, `${low.toFixed(2)} to ${high.toFixed(2)}`);
  return element("td", {}, proportion, counts, interval);
}

/**
 * Fill in the panel, or hide it if the list is not a sample.
 * @param {Unit} unit - Computes the figures.
 * @param {Decisions} decisions - The reviewer's decisions.
 * @param {FilteredView} view - The list that is shown.
 */
function showEstimates(unit, decisions, view) {
  const { sample } = view;
  byId("sample").hidden = !sample;
  if (!sample) return;
  const scored = sample.scored(decisions, view);

  const headings = unit.sample.columns.map((name) => element("th", { scope: "col" }, name));
  byId("estimate-names").replaceChildren(element("td", {}), ...headings);
  const rows = unit.sample.estimates(scored, decisions, view).map(({ name, figures }) => {
    const heading = element("th", { scope: "row" }, name);
    return element("tr", {}, heading, ...figures);
  });
  byId("estimates").replaceChildren(...rows);

  let progress =
    `${formatNumber(scored.length)} of ${formatNumber(sample.items.length)} reviewed, ` +
    `drawn at random from ${counted(sample.populationSize, unit.noun)}.`;
  const begun = sample.items.filter((item) => decisions.decided(item, view.accepted).length > 0);
  const waitingCount = begun.length - scored.length;
  if (waitingCount > 0) {
    progress += ` ${formatNumber(waitingCount)} more will count when accepted in this list.`;
  }
  byId("sample-progress").textContent = progress;
  byId("sample-method").textContent = `The ranges are 95% Wilson intervals. ${unit.sample.caveat}`;
  byId("download-sample").disabled = scored.length === 0;
}
