// Shows a cell as a row of the list: its status, its deciding sentences and any that conflict.

/* global button, capitalised, counted, element -- from words.js */
/* global Excerpt, fact, locationFacts -- from context.js */
/* global ItemRow -- from row.js */

// How many sentences of each role are shown until the reviewer asks for all.
const SENTENCES_SHOWN = { deciding: 3, conflicting: 3, other: 0 };
const ROLE_NAMES = { deciding: "Decides", conflicting: "Conflicts", other: "Also" };
const YES_TEXTS = { has_or_had: "Has or had it", has_now: "Has it now" };

/** A row whose item is a `Cell`. It takes the arguments of `ItemRow`. */
class CellRow extends ItemRow {
  #sentences = element("div", {});
  #moreButton = button("more link", () => this.showMore());
  #showsAll = false;

  constructor(cell, settings, decisions, view) {
    super(cell, settings, decisions, view);
    const label = element("b", {}, cell.label);
    const name = element("p", { className: "cell-name" }, cell.group.name, " ", label);
    this.element.classList.add("cell");
    this.part("reading").append(name, this.#sentences, this.#moreButton);
    this.part("result").textContent = capitalised(cell.status);
    this.part("score").textContent = cell.isInCohort ? "In the cohort" : "Not in the cohort";
    this.#showSentences();
  }

  answerText(question, holds) {
    return holds ? YES_TEXTS[question] : "Does not";
  }

  /** Switch between the first few sentences and all of them. */
  showMore() {
    this.#showsAll = !this.#showsAll;
    this.#showSentences();
  }

  update() {
    super.update();
    const isOverruled = this.decisions.status(this.item, this.view) === "corrected";
    this.part("score").classList.toggle("overruled", isOverruled);
  }

  #showSentences() {
    const allEvidence = this.item.evidence;
    const mainEvidence = this.#mainEvidence();
    const shown = this.#showsAll ? allEvidence : mainEvidence;
    this.#sentences.replaceChildren(...shown.map((piece) => this.#excerptElement(piece)));

    const restCount = allEvidence.length - mainEvidence.length;
    const moreText = counted(restCount, "more mention");
    this.#moreButton.hidden = restCount === 0;
    this.#moreButton.textContent = this.#showsAll ? "Fewer mentions" : moreText;
  }

  /** The first few pieces of evidence of each role, and any whose sentence the search matched. */
  #mainEvidence() {
    const { item: cell, view } = this;
    const firstFew = [];
    for (const [role, count] of Object.entries(SENTENCES_SHOWN)) {
      firstFew.push(...cell.evidenceWithRole(role).slice(0, count));
    }
    const hasWording = (mention) => view.wording && mention.findInSentence(view.wording).length > 0;
    return cell.evidence.filter((piece) => firstFew.includes(piece) || hasWording(piece.mention));
  }

  #excerptElement({ mention, status, role, date }) {
    const { settings, view } = this;
    const facts = [fact("role", `${ROLE_NAMES[role]}: ${status}`)];
    if (date) facts.push(fact("date", date));
    // The row already shows the patient and the date, so their columns are not repeated.
    const otherColumns = [...mention.note.kept].filter(
      ([name, value]) => name !== settings.by && name !== settings.latest && value !== date,
    );
    facts.push(...locationFacts(mention, otherColumns));

    const excerpt = new Excerpt(mention, {
      attributes: mention.predictedAttributes,
      facts,
      wording: view.wording,
      sentenceOnly: true,
    });
    excerpt.element.classList.add(role);
    excerpt.element.classList.toggle("qualified", status !== "present");
    return excerpt.element;
  }
}
