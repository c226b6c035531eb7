// A mention as a row: its context, and the model's word for it.

class MentionRow extends Row {
  #excerpt;

  constructor(mention, run, decisions, view) {
    super(mention, run, decisions, view);
    const { attributes, wording } = view;
    this.#excerpt = new Excerpt(mention, { attributes, wording, facts: this.facts() });
    this.part("reading").append(this.#excerpt.element);
    this.element.classList.toggle("qualified", attributes.some((name) => mention.says(name)));
  }

  showMore() {
    this.#excerpt.toggleWholeNote();
  }

  update() {
    super.update();
    const { item: mention, decisions, view } = this;
    const modelWord = this.#word((name) => mention.says(name));
    const word = this.#word((name) => decisions.answer(mention, name));
    this.part("result").textContent = modelWord;
    this.part("result").classList.toggle("overruled", word !== modelWord);
    // Among several attributes, each switch has its own score.
    const score = view.attributes.length === 1 ? mention.score(view.attributes[0]) : undefined;
    const correction = word === modelWord ? "" : `Now ${word.toLowerCase()}`;
    this.part("score").textContent = score === undefined ? correction : `Score ${score.toFixed(3)}`;
  }

  /** Pairs of a class and a text, for the line under the context. */
  facts() {
    const { note, label, concept_id: concept, sectionName } = this.item;
    const cues = new Set(this.item.cues(this.view.attributes).map(({ text }) => text));
    return [
      ["note-id", `Note ${note.id}`],
      ...[...note.kept].map(([name, value]) => ["kept", value && `${name}: ${value}`]),
      ["column", note.column && `Column: ${note.column}`],
      ["section", sectionName && `Section: ${sectionName}`],
      ["label", this.view.showsLabels && label],
      ["concept", concept && `Concept: ${concept}`],
      ["cue-text", cues.size && `Cue: ${[...cues].join(", ")}`],
    ];
  }

  #word(holds) {
    const { run, view } = this;
    if (run.hasAssertion && !view.only) return capitalised(run.word(holds));
    const attribute = !view.only && holds(OTHER_SENSE) ? OTHER_SENSE : view.attributes[0];
    return answerName(attribute, holds(attribute));
  }
}
