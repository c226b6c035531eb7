// The cells of a table of patients or notes. A cell is one condition's status for one patient or
// note, and its evidence is the mentions of that condition.

/* global mentionsOf -- from mentions.js */

/** A cell of the table, as an item to review. */
class Cell {
  /**
   * @param {Object} fields - The cell, as cells.py writes it.
   * @param {{id: string, name: string}} group - The patient or note that the cell is about.
   * @param {Mention[]} groupMentions - The group's mentions, which evidence refers to by index.
   */
  constructor({ key, label, status, holds, evidence }, group, groupMentions) {
    this.key = key;
    this.label = label;
    this.status = status;
    this.isInCohort = holds;
    this.group = group;
    /** Each piece of evidence has a `mention`, and that mention's `status`, `role` and `date`. */
    this.evidence = evidence.map((piece) => ({ ...piece, mention: groupMentions[piece.mention] }));
  }

  /** The words that name the cell in a notice. */
  get description() {
    return `${this.label} for ${this.group.name}`;
  }

  get mentions() {
    return this.evidence.map((piece) => piece.mention);
  }

  /** The evidence whose `role` is "deciding", "conflicting" or "other". */
  evidenceWithRole(role) {
    return this.evidence.filter((piece) => piece.role === role);
  }

  /** The table's answer to the page's only question: whether the cell belongs in the cohort. */
  predicts() {
    return this.isInCohort;
  }
}

/** Takes the place of `MentionSettings` on a page of cells, whose only attribute is a question. */
class CellSettings {
  /** No key flips the question. */
  keys = new Map();

  /**
   * @param {Object} settings - The page's embedded "settings".
   * @param {string[]} settings.attributes - The question alone: "has_or_had" or "has_now".
   * @param {string} settings.by - The column that groups the notes, or "note_id".
   * @param {string|null} settings.latest - The column of dates, if the latest note decides a cell.
   */
  constructor({ attributes, by, latest }) {
    this.attributes = attributes;
    this.offered = attributes;
    this.question = attributes[0];
    this.by = by;
    this.latest = latest;
  }

  /** @returns {View} */
  view() {
    return { attributes: this.attributes, accepted: this.attributes, shown: this.attributes };
  }
}

/**
 * Make the cells of all patients or notes.
 * @param {Object[]} groups - The page's embedded "groups", each with its notes and cells.
 * @param {CellSettings} settings - Names the column that the groups' ids come from.
 * @returns {Cell[]}
 */
function cellsOf(groups, settings) {
  return groups.flatMap(({ id, notes, cells }) => {
    const mentions = mentionsOf(notes);
    const group = { id, name: `${settings.by} ${id}` };
    return cells.map((fields) => new Cell(fields, group, mentions));
  });
}

/**
 * Group the cells that put someone in a cohort by their label.
 * @param {Cell[]} cells - Any cells. Those that are in no cohort are left out.
 * @returns {Cell[][]} A list for each label, in the labels' alphabetical order.
 */
function cohorts(cells) {
  const byLabel = new Map();
  for (const cell of cells) {
    if (!cell.isInCohort) continue;
    if (!byLabel.has(cell.label)) byLabel.set(cell.label, []);
    byLabel.get(cell.label).push(cell);
  }
  const labels = [...byLabel.keys()].sort((left, right) => left.localeCompare(right, "en"));
  return labels.map((label) => byLabel.get(label));
}
