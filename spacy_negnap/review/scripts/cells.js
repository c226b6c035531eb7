// The cells of a table of patients or notes, each with the mentions behind its status.

class Cell {
  /** `group` is the patient, and `mentions` are all of theirs. */
  constructor({ key, label, status, holds, evidence }, group, mentions) {
    Object.assign(this, { key, label, status, holds, group });
    this.evidence = evidence.map((one) => ({ ...one, mention: mentions[one.mention] }));
  }

  get description() {
    return `${this.label} for ${this.group.name}`;
  }

  get mentions() {
    return this.evidence.map(({ mention }) => mention);
  }

  withRole(role) {
    return this.evidence.filter((one) => one.role === role);
  }

  /** The page asks one question of a cell, which is whether it belongs in the cohort. */
  says() {
    return this.holds;
  }
}

/** What stands in for a `Run` where the one attribute is that question. */
class CellRun {
  keys = new Map();

  constructor({ attributes, by, latest }) {
    Object.assign(this, { attributes, by, latest, offered: attributes, question: attributes[0] });
  }

  view() {
    return { attributes: this.attributes, accepted: this.attributes, shown: this.attributes };
  }
}

function cellsOf(groups, { by }) {
  return groups.flatMap(({ id, notes, cells }) => {
    const mentions = mentionsOf(notes);
    const group = { id, name: `${by} ${id}` };
    return cells.map((fields) => new Cell(fields, group, mentions));
  });
}

/** Pairs of a label and its cells, for the cells that put someone in a cohort. */
function cohorts(cells) {
  const byLabel = new Map();
  for (const cell of cells.filter(({ holds }) => holds)) {
    if (!byLabel.has(cell.label)) byLabel.set(cell.label, []);
    byLabel.get(cell.label).push(cell);
  }
  return [...byLabel].sort(([a], [b]) => a.localeCompare(b, "en"));
}
