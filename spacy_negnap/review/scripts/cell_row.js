// A cell as a row: its status, the sentences that decide it, and any that conflict.

// How many sentences of each role are shown until the reviewer asks for all.
const SENTENCES_SHOWN = { deciding: 3, conflicting: 3, other: 0 };
const ROLE_NAMES = { deciding: "Decides", conflicting: "Conflicts", other: "Also" };
const CELL_ANSWERS = {
  has_or_had: ["Has or had it", "Does not"],
  has_now: ["Has it now", "Does not"],
};

class CellRow extends Row {
  #sentences = element("div", {});
  #more = button("more link", () => this.showMore());
  #isAll = false;

  constructor(cell, run, decisions, view) {
    super(cell, run, decisions, view);
    const label = element("b", {}, cell.label);
    const name = element("p", { className: "cell-name" }, cell.group.name, " ", label);
    this.element.classList.add("cell");
    this.part("reading").append(name, this.#sentences, this.#more);
    this.part("result").textContent = capitalised(cell.status);
    this.part("score").textContent = cell.holds ? "In the cohort" : "Not in the cohort";
    this.#showSentences();
  }

  answerName(question, holds) {
    return CELL_ANSWERS[question][holds ? 0 : 1];
  }

  showMore() {
    this.#isAll = !this.#isAll;
    this.#showSentences();
  }

  update() {
    super.update();
    const isOverruled = this.decisions.status(this.item, this.view) === "corrected";
    this.part("score").classList.toggle("overruled", isOverruled);
  }

  #showSentences() {
    const { item: cell, view } = this;
    const first = Object.entries(SENTENCES_SHOWN).flatMap(([role, count]) =>
      cell.withRole(role).slice(0, count),
    );
    const isFound = ({ mention }) => view.wording && mention.find(view.wording).length;
    const few = cell.evidence.filter((one) => first.includes(one) || isFound(one));
    const shown = this.#isAll ? cell.evidence : few;
    this.#sentences.replaceChildren(...shown.map((one) => this.#excerpt(one)));
    const rest = cell.evidence.length - few.length;
    this.#more.hidden = !rest;
    this.#more.textContent = this.#isAll ? "Fewer mentions" : counted(rest, "more mention");
  }

  #excerpt({ mention, status, role, date }) {
    const { run, view } = this;
    const { note, sectionName } = mention;
    const attributes = Object.keys(mention.model);
    const cues = new Set(mention.cues(attributes).map(({ text }) => text));
    const isNew = ([name, value]) => value && value !== date && ![run.by, run.latest].includes(name);
    const facts = [
      ["role", `${ROLE_NAMES[role]}: ${status}`],
      ["date", date],
      ["note-id", `Note ${note.id}`],
      ...[...note.kept].filter(isNew).map(([name, value]) => ["kept", `${name}: ${value}`]),
      ["column", note.column && `Column: ${note.column}`],
      ["section", sectionName && `Section: ${sectionName}`],
      ["cue-text", cues.size && `Cue: ${[...cues].join(", ")}`],
    ];
    const range = mention.sentence;
    const excerpt = new Excerpt(mention, { attributes, wording: view.wording, range, facts });
    excerpt.element.classList.add(role);
    excerpt.element.classList.toggle("qualified", status !== "present");
    return excerpt.element;
  }
}
