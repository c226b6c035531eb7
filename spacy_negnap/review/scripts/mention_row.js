// Shows a mention as a row of the list: the mention's context, and the model's result.

/* global capitalised -- from words.js */
/* global OTHER_SENSE, answerName, attributeName -- from attributes.js */
/* global Excerpt, fact, locationFacts -- from context.js */
/* global ItemRow -- from row.js */

/** A row whose item is a `Mention`. It takes the arguments of `ItemRow`. */
class MentionRow extends ItemRow {
  #excerpt;

  constructor(mention, settings, decisions, view) {
    super(mention, settings, decisions, view);
    const { attributes, wording } = view;
    this.#excerpt = new Excerpt(mention, { attributes, wording, facts: this.#facts() });
    this.part("reading").append(this.#excerpt.element);
    const hasAnyAttribute = attributes.some((attribute) => mention.predicts(attribute));
    this.element.classList.toggle("qualified", hasAnyAttribute);
  }

  /** Switch between the excerpt and the whole note. */
  showMore() {
    this.#excerpt.toggleWholeNote();
  }

  update() {
    super.update();
    const { item: mention, decisions, view } = this;
    const modelResult = this.#result((attribute) => mention.predicts(attribute));
    const reviewedResult = this.#result((attribute) => decisions.answer(mention, attribute));
    const isOverruled = reviewedResult !== modelResult;
    this.part("result").textContent = modelResult;
    this.part("result").classList.toggle("overruled", isOverruled);

    // With several attributes, each switch shows its own score, so none is shown here.
    const score = view.attributes.length === 1 ? mention.score(view.attributes[0]) : undefined;
    if (score !== undefined) {
      this.part("score").textContent = `Score ${score.toFixed(3)}`;
    } else if (isOverruled) {
      this.part("score").textContent = `Now ${reviewedResult.toLowerCase()}`;
    } else {
      this.part("score").textContent = "";
    }
  }

  #facts() {
    const { item: mention, view } = this;
    const facts = locationFacts(mention, mention.note.kept);
    if (view.showsLabels) facts.push(fact("label", mention.label));
    if (mention.conceptId) facts.push(fact("concept", `Concept: ${mention.conceptId}`));
    return facts;
  }

  /** Sum up the row in a word or two. The function `holds` says whether an attribute holds. */
  #result(holds) {
    const { settings, view } = this;
    if (view.only) return answerName(view.only, holds(view.only));
    if (settings.hasAssertion) return capitalised(settings.assertionOrOtherSense(holds));
    if (holds(OTHER_SENSE)) return attributeName(OTHER_SENSE);
    const [first] = view.attributes;
    return answerName(first, holds(first));
  }
}
