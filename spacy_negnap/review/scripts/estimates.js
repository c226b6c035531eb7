// The panel of figures that a sample's decisions give.

const Z_95 = 1.959964;

function wilsonInterval(right, total) {
  const squared = Z_95 ** 2;
  const spread = Z_95 * Math.sqrt((right * (total - right)) / total + squared / 4);
  return [-spread, spread].map((side) => Math.max(0, right + squared / 2 + side) / (total + squared));
}

function shareCell(right, total) {
  if (!total) return element("td", {}, "no cases yet");
  const [low, high] = wilsonInterval(right, total).map((share) => share.toFixed(2));
  const share = element("b", {}, (right / total).toFixed(2));
  const interval = element("small", {}, `${low} to ${high}`);
  return element("td", {}, share, ` (${number(right)}/${number(total)}) `, interval);
}

function showEstimates(unit, decisions, view) {
  const { sample } = view;
  byId("sample").hidden = !sample;
  if (!sample) return;
  const scored = sample.scored(decisions, view);
  const heads = unit.sample.columns.map((name) => element("th", { scope: "col" }, name));
  const rows = unit.sample
    .estimates(scored, decisions, view)
    .map(([name, ...cells]) => element("tr", {}, element("th", { scope: "row" }, name), ...cells));
  byId("estimate-names").replaceChildren(element("td", {}), ...heads);
  byId("estimates").replaceChildren(...rows);
  const begun = sample.items.filter((item) => decisions.decided(item, view.accepted).length);
  const waiting = begun.length - scored.length;
  byId("sample-progress").textContent =
    `${number(scored.length)} of ${number(sample.items.length)} reviewed, drawn at random ` +
    `from ${counted(sample.populationSize, unit.noun)}.` +
    (waiting ? ` ${number(waiting)} more will count when accepted in this list.` : "");
  byId("sample-method").textContent = `The ranges are 95% Wilson intervals. ${unit.sample.caveat}`;
  byId("download-sample").disabled = scored.length === 0;
}
