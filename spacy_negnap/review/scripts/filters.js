// The controls above the list, and the items that they choose.

class Filters {
  #controls = [...byId("filters").elements];
  #unit;
  #decisions;
  #labels;

  constructor(unit, decisions) {
    this.#unit = unit;
    this.#decisions = decisions;
    this.#labels = [...new Set(unit.items.map(({ label }) => label))].sort();
    this.search = new Search(unit.items, unit.searched);
    const offer = (id, name, value) => byId(id).add(new Option(name, value));
    for (const name of unit.run.attributes) offer("attribute", attributeName(name), name);
    for (const { name } of unit.results) offer("result", name, name);
    for (const label of this.#labels) offer("label", label, label);
    this.search.fields.forEach(({ name }, index) => offer("field", name, index));
    offer("field", ANY_PART, ANY_PART);
    if (!unit.hasScores) byId("order").querySelector("[value=doubt]").remove();
    byId("size").defaultValue = unit.sample.size;
    byId("size-name").textContent = unit.sample.sizeName;
  }

  get values() {
    return Object.fromEntries(this.#controls.map(({ id, value }) => [id, value]));
  }

  set values(values) {
    for (const control of this.#controls) {
      control.value = values[control.id] ?? control.value;
      // The page may have been made again without that label or attribute.
      if (control.selectedIndex === -1) control.selectedIndex = 0;
    }
  }

  /**
   * The run's view, with the `items` to list. `candidates` is that list before the Review filter,
   * which is the only one that decisions can change.
   */
  select() {
    const values = this.values;
    const view = this.#unit.run.view(values.attribute);
    const found = this.search.find(values.search, values.field);
    const population = found.items.filter((item) => !values.label || item.label === values.label);
    const sample = values.order === "sample" ? this.#sample(population, values, found.how) : null;
    const candidates = sample?.items ?? this.#byModel(population, view, values);
    const items = candidates.filter((item) => this.#hasStatus(item, view, values.status));
    this.#showControls(Boolean(sample));
    this.#showFound(found);
    const showsLabels = this.#labels.length > 1;
    return { ...view, showsLabels, wording: found.wording, sample, candidates, items };
  }

  #sample(population, { size, draw, label }, search) {
    const strata = this.#unit.sample.strata(population);
    const wholeSize = Math.max(1, Math.floor(size || this.#unit.sample.size));
    return new Sample(strata, { size: wholeSize, draw: Number(draw || 1), label, search });
  }

  #byModel(population, { attributes }, values) {
    const result = this.#unit.results.find(({ name }) => name === values.result);
    const items = result ? population.filter(result.fits) : population;
    if (!this.#unit.hasScores) return items;
    const scored = (attributes.length > 1 && result?.attribute) || attributes[0];
    byId("scored").textContent = `${attributeName(scored)} score`;
    const lowest = Number(values.lowest || 0);
    const highest = Number(values.highest || 1);
    const isInRange = (score) => lowest <= score && score <= highest;
    const inRange = items.filter((item) => isInRange(item.score(scored)));
    const margin = (item) =>
      Math.min(...attributes.map((name) => Math.abs(item.score(name) - this.#unit.run.threshold)));
    return values.order === "doubt" ? sortedBy(inRange, margin) : inRange;
  }

  #hasStatus(item, view, status) {
    if (status === "open") return !this.#decisions.isComplete(item, view);
    return !status || this.#decisions.status(item, view) === status;
  }

  /** A sample that was chosen by the model's own answers could not measure its recall. */
  #showControls(isSample) {
    const show = (id, isShown) => (byId(id).closest("form > *").hidden = !isShown);
    show("result", !isSample);
    show("range", !isSample && this.#unit.hasScores);
    show("size", isSample);
    show("draw", isSample);
    show("attribute", this.#unit.run.attributes.length > 1);
  }

  #showFound({ how, choices = [] }) {
    const buttons = choices.map(({ field, items }) => {
      const choose = () => {
        byId("field").value = this.search.fields.indexOf(field);
        byId("field").dispatchEvent(new Event("input", { bubbles: true }));
      };
      return button("", choose, `${field.name} (${counted(items.length, this.#unit.noun)})`);
    });
    byId("found").replaceChildren(how, ...buttons);
    byId("found").hidden = !how;
  }
}
