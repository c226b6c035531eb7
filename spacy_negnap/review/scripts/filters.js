// The controls above the list, which choose the items to list and their order.

/* global button, byId, counted -- from words.js */
/* global attributeName -- from attributes.js */
/* global ANY_PART, Search -- from search.js */
/* global Sample, sortedBy -- from sample.js */

/**
 * A `View` (see mentions.js) with the items that the filters chose.
 * @typedef {View} FilteredView
 * @property {Array<Mention|Cell>} items - The items to list, in order.
 * @property {Array<Mention|Cell>} candidates - The items before the Review filter is applied. That
 *   is the only filter that depends on decisions.
 * @property {Sample|null} sample - The random sample, if the list is one.
 * @property {boolean} showsLabels - Whether the page has several labels, so that rows name theirs.
 */

/** Fills in the menus of the "filters" form, and applies the form's values. */
class Filters {
  #controls = [...byId("filters").elements];
  #unit;
  #decisions;
  #labels;

  /**
   * @param {Unit} unit - The page's items, and the choices that apply to them.
   * @param {Decisions} decisions - What the Review filter looks at.
   */
  constructor(unit, decisions) {
    this.#unit = unit;
    this.#decisions = decisions;
    this.#labels = [...new Set(unit.items.map((item) => item.label))].sort();
    this.search = new Search(unit.items, unit.searchFields);

    for (const attribute of unit.settings.attributes) {
      byId("attribute").add(new Option(attributeName(attribute), attribute));
    }
    for (const { name } of unit.results) byId("result").add(new Option(name, name));
    for (const label of this.#labels) byId("label").add(new Option(label, label));
    for (const [index, field] of this.search.fields.entries()) {
      byId("field").add(new Option(field.name, index));
    }
    byId("field").add(new Option(ANY_PART, ANY_PART));
    if (!unit.hasScores) byId("order").querySelector("[value=doubt]").remove();
    byId("size").defaultValue = unit.sample.size;
    byId("size-name").textContent = unit.sample.sizeName;
  }

  /** The value of each control as a string, by the control's id. */
  get values() {
    return Object.fromEntries(this.#controls.map((control) => [control.id, control.value]));
  }

  set values(values) {
    for (const control of this.#controls) {
      control.value = values[control.id] ?? control.value;
      // The page may have been made again without the label or attribute that was saved.
      if (control.selectedIndex === -1) control.selectedIndex = 0;
    }
  }

  /**
   * Choose the items, and show the controls and the search's explanation that go with them.
   * @returns {FilteredView}
   */
  select() {
    const values = this.values;
    const view = this.#unit.settings.view(values.attribute);
    const found = this.search.find(values.search, values.field);
    const population = found.items.filter((item) => !values.label || item.label === values.label);

    const isSample = values.order === "sample";
    const sample = isSample ? this.#drawSample(population, values, found.explanation) : null;
    const candidates = isSample ? sample.items : this.#filterByModel(population, view, values);
    const items = candidates.filter((item) => this.#hasStatus(item, view, values.status));

    this.#showControls(isSample);
    this.#showSearchResult(found);
    const showsLabels = this.#labels.length > 1;
    return { ...view, showsLabels, wording: found.wording, sample, candidates, items };
  }

  #drawSample(population, values, searchExplanation) {
    const size = Number(values.size || this.#unit.sample.size);
    return new Sample(this.#unit.sample.strata(population), {
      size: Math.max(1, Math.floor(size)),
      draw: Number(values.draw || 1),
      label: values.label,
      search: searchExplanation,
    });
  }

  /** Apply "Model says", the score range and the order. */
  #filterByModel(population, { attributes }, values) {
    const result = this.#unit.results.find(({ name }) => name === values.result);
    const items = result ? population.filter(result.fits) : population;
    if (!this.#unit.hasScores) return items;

    let [rangeAttribute] = attributes;
    if (attributes.length > 1 && result?.attribute) rangeAttribute = result.attribute;
    byId("scored").textContent = `${attributeName(rangeAttribute)} score`;
    const lowest = Number(values.lowest || 0);
    const highest = Number(values.highest || 1);
    const inRange = items.filter((item) => {
      const score = item.score(rangeAttribute);
      return lowest <= score && score <= highest;
    });
    if (values.order !== "doubt") return inRange;
    return sortedBy(inRange, (item) => this.#distanceFromThreshold(item, attributes));
  }

  /** How near to the threshold the item's least certain score is. */
  #distanceFromThreshold(item, attributes) {
    const { threshold } = this.#unit.settings;
    return Math.min(...attributes.map((attribute) => Math.abs(item.score(attribute) - threshold)));
  }

  #hasStatus(item, view, status) {
    if (!status) return true;
    if (status === "open") return !this.#decisions.isComplete(item, view);
    return this.#decisions.status(item, view) === status;
  }

  #showControls(isSample) {
    // A sample that was filtered by the model's own answers could not measure the model's recall.
    this.#showControl("result", !isSample);
    this.#showControl("range", !isSample && this.#unit.hasScores);
    this.#showControl("size", isSample);
    this.#showControl("draw", isSample);
    this.#showControl("attribute", this.#unit.settings.attributes.length > 1);
  }

  #showControl(id, isShown) {
    const controlWithLabel = byId(id).closest("form > *");
    controlWithLabel.hidden = !isShown;
  }

  #showSearchResult({ explanation, choices = [] }) {
    const buttons = choices.map(({ field, items }) => {
      const text = `${field.name} (${counted(items.length, this.#unit.noun)})`;
      return button("", () => this.#lookIn(field), text);
    });
    byId("found").replaceChildren(explanation, ...buttons);
    byId("found").hidden = !explanation;
  }

  /** Choose a `field` under "Look in", as if the user had. */
  #lookIn(field) {
    byId("field").value = this.search.fields.indexOf(field);
    byId("field").dispatchEvent(new Event("input", { bubbles: true }));
  }
}
