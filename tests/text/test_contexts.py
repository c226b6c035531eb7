import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_negnap.datasets.corpora import read_negex
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.lexicon import Cue, Lexicon
from spacy_negnap.text.contexts import GivenCues, find_contexts, find_cues
from spacy_negnap.text.cue_candidates import candidate_cues
from spacy_negnap.text.lines import unwrap
from spacy_negnap.text.segmented_note import SegmentedNote

LEXICON = Lexicon()
PARTS = ["no", "gout", "Denies:", "but", "-", "+", "[ ]", ".", ",", "?", "1.", "İ", "Yes", "x" * 90]
PARTS += ["PMH:", "if", "mother"]
TEXTS = st.lists(st.sampled_from([*PARTS, " ", " ", "\n", "\r\n", "\r", "\t"]), max_size=80).map(
    "".join
)


def contexts_of(row, gate=False):
    return find_contexts(
        row["text"], [(s["start"], s["end"]) for s in row["spans"]], LEXICON, gate=gate
    )


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("No rash. Dr. X saw {+gout} today. Well.", "Dr. X saw gout today."),
        ("Denies any\n{-gout}. Well.", "Denies any\ngout."),
        ("No rash\n\n{+Gout}", "Gout"),
        ("- no rash\n- {+gout}", "- gout"),
        ("Rash: no\n{+Gout}: yes\nAcne: no", "Gout: yes"),
        ("Denies:\n  - rash\n  - {-gout}", "Denies:\n  - gout"),
        ("Denies:\n- rash\nReports:\n- {+gout}", "Reports:\n- gout"),
        ("Denies:\n  rash\n{+Gout} flared", "Gout flared"),
        ("Denies:\n- rash\n\n{+Gout} flared", "Gout flared"),
        ("Any {-gout}?\nNo.\nAny rash?", "Any gout?\nNo."),
        ("+ rash\n- acne\n- {-gout}", "+ rash\n- gout"),
        ("No rash.,PLAN:,Treat {+gout}.,Review.", "PLAN:,Treat gout.,"),
        ("No {-acute. gout} seen. Well.", "No acute. gout seen."),
        ("Well. {-C.O.P.D.} was excluded. Well.", "C.O.P.D. was excluded."),
        ("{-P.E.} - unlikely", "P.E. - unlikely"),
        ("No C.V.A. She has {+gout}.", "She has gout."),
        ("Has {+C.K.D.} Gout was excluded.", "Has C.K.D."),
        ("Pulse -\n{+Gout} -", "Pulse -\nGout -"),
        ("Rash +\nAcne -\n{-Gout} -", "Rash +\nGout -"),
        ("Relative | Condition\nAunt | acne\nSon | {+gout}", "Relative | Condition\nSon | gout"),
    ],
)
def test_context(markup, expected):
    for text, wanted in ((markup, expected), (markup.upper(), expected.upper())):
        assert [placed.context.text for placed in contexts_of(parse_markup(text))] == [wanted]


@pytest.mark.parametrize(
    "markup, expected",
    [
        ("Denies:\n  GI:\n    - rash\n  Skin:\n    - {-gout}", "Denies:\n  Skin:\n    - gout"),
        ("Denies:\nGI:\n- rash\nSkin:\n- {-gout}", "Denies:\nSkin:\n- gout"),
        ("Denies:\nGI:\n- rash\nReports:\n- {+gout}", "Reports:\n- gout"),
        ("Denies\n  Joints: {-gout}", "Denies\n  Joints: gout"),
        ("No rash\n{+Gout} at night\nNo acne", "Gout at night"),
        ("no rash\n{+gout} at night\nno acne", "gout at night"),
        ("Not Rash\nNot {-Gout}\nNot Acne", "Not Gout"),
        ("Negative for\nRash\n{-Gout}", "Negative for\nRash\nGout"),
        ("She has had no recent\n{-gout} or rash", "She has had no recent\ngout or rash"),
        ("{-ALLERGIES}:\nNo known allergies\nPLAN: rest", "ALLERGIES:\nNo known allergies"),
        ("{-Allergies}\n-----\nNothing known", "Allergies\n-----\nNothing known"),
        ("RISKS:,1. Rash.,2. Acne.,3. {+Gout}.,PLAN: rest", "RISKS: 3. Gout.,"),
        ("RISKS:,1. Rash.,PLAN:,2. {+Gout}.", "PLAN:,2. Gout."),
        ("Return if you have:\n\nRash\n\n{+Gout}\n\nAll is well.", "Return if you have:\nGout"),
        ("Call about any of these signs.\nRash\n{+Gout}", "Call about any of these signs.\nGout"),
        ("No rash since 2004. {+Gout} flared.", "Gout flared."),
        ("No {-T.B.} contacts at home.", "No T.B. contacts at home."),
        ("Skin warmDenies {-gout} today", "Denies gout today"),
        ("Sats 98No {-gout} seen", "No gout seen"),
        ("No rashAnkle shows {+gout}", "Ankle shows gout"),
        ("No OxyContin or postOp {-gout}", "No OxyContin or postOp gout"),
        ("Any {-gout}No", "Any goutNo"),
    ],
)
def test_lists_and_their_headers(markup, expected):
    assert [placed.context.text for placed in contexts_of(parse_markup(markup))] == [expected]


def test_a_list_of_long_items_is_not_taken_for_wrapped_text():
    text = "No pain in the chest, arm or jaw at rest\nCough with green sputum, worse at night\n" * 3
    assert unwrap(text) == text


@pytest.mark.parametrize(
    "markup, passes",
    [
        ("Denies rash (except on the arm), or {-gout}.", True),
        ("Denies rash (except from {+gout}), or acne.", False),
        ("Denies rash except from {+gout} (mild).", False),
        ("We can strike {-gout} off.", True),
        ("I doubt {-gout}.", True),
        ("Low suspicion for {-gout}.", True),
        ("Blood culture negative for {-yeast}.", True),
        ("{-Allergies}: NKDA.", True),
        ("Possible {+gout} in her mother.", False),
        ("{-Tobacco} status: nonsmoker", True),
        ("Toe warm s/ {-gout}.", True),
        ("Toe warm s/{-gout}.", True),
        ("Toe warm s\u0305 {-gout}.", True),
        ("s/p {+gout}, S/NT, s/s of acne, labs/ films", False),
        ("Pulse -\n{+Gout} -", False),
        ("Rash +\n{-Gout} -", True),
    ],
)
def test_the_gate(markup, passes):
    assert bool(contexts_of(parse_markup(markup), gate=True)) == passes


def test_each_attribute_has_its_own_cues():
    row = parse_markup("No history of {-gout}, which is unlikely.")
    (placed,) = contexts_of(row)
    context = placed.context

    def cues(attribute):
        found = candidate_cues(context.text, context.cues, context.mentions[0], attribute)
        chosen = [context.cues[index] for index in found]
        return [context.text[cue.start : cue.end] for cue in chosen]

    assert cues("negated") == ["No history of", "is unlikely"]
    assert cues("historical") == ["history of"]
    assert cues("uncertain") == ["is unlikely"]
    assert not cues("family")
    assert context.candidates == (candidate_cues(context.text, context.cues, context.mentions[0]),)


def test_each_attributes_far_cue_is_carried_into_the_window():
    row = parse_markup("Call if there is no " + "rash (except acne), " * 200 + "{-gout}.")
    (placed,) = contexts_of(row)
    context = placed.context
    assert context.text.startswith("Call if no ")
    assert [cue.attribute for cue in context.cues[:2]] == ["hypothetical", "negated"]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS)
def test_a_context_is_the_same_with_the_gate_and_with_given_cues(text):
    mentions = [(start, start + 1) for start in range(0, len(text), 3)]

    def read(cues, gate):
        """Each mention's context, with that mention alone, by the mention's index."""
        return {
            index: placed.context.only([position])
            for placed in find_contexts(text, mentions, cues, gate=gate)
            for position, index in enumerate(placed.mention_indices)
        }

    def texts_and_sections(contexts):
        return [(context.text, context.section) for context in contexts.values()]

    every = read(LEXICON, gate=False)
    with_a_cue = {index: context for index, context in every.items() if any(context.candidates)}
    assert read(LEXICON, gate=True) == with_a_cue
    with_given_cues = read(GivenCues(find_cues(text, LEXICON), LEXICON), gate=False)
    assert texts_and_sections(with_given_cues) == texts_and_sections(every)


def test_a_note_gives_every_segment_with_its_headers_and_cues():
    note = SegmentedNote("Denies:\n- rash\n\nIf so, no gout.", LEXICON)
    assert note.segments == [(0, 7, ()), (8, 14, ((0, 7),)), (16, 31, ())]
    assert note.negation_cues() == [Cue(0, 6, "PREN"), Cue(8, 9, "WEAK"), Cue(23, 25, "PREN")]


@settings(derandomize=True, max_examples=200, deadline=None)
@given(TEXTS, st.integers(0, 60))
def test_a_mention_has_the_same_segment_when_the_rest_is_not_cut(text, start):
    mention = start, start + 2
    if text[start : start + 2].strip() and start + 2 <= len(text):
        lazy = SegmentedNote(text, LEXICON, around=[mention])
        whole = SegmentedNote(text, LEXICON)
        assert lazy.segment_of(*mention) == whole.segment_of(*mention)


def test_a_wrapped_note_reads_as_it_did_unwrapped():
    text = (
        "She has had no fever at home and she also denies chest pain, cough or any new rash. " * 3
    )
    assert "\n" not in unwrap(textwrap.fill(text, 50))


def test_a_far_cue_is_carried_into_the_window():
    row = parse_markup("Denies " + "rash, " * 2000 + "{-gout}, " + "acne, " * 2000)
    (placed,) = contexts_of(row, gate=True)
    assert placed.context.text.startswith("Denies rash") and len(placed.context.text) < 700
    assert placed.cues[0] == Cue(0, 6, "PREN")


@settings(derandomize=True, max_examples=300, deadline=None)
@given(TEXTS, st.data())
def test_offsets_hold_for_any_text_and_mentions(text, data):
    assert len(unwrap(text)) == len(text)
    edges = st.integers(0, len(text))
    mentions = [
        tuple(sorted(pair)) for pair in data.draw(st.lists(st.tuples(edges, edges), max_size=5))
    ]
    seen = []
    for placed in find_contexts(text, mentions, LEXICON, gate=False):
        context = placed.context
        assert placed.mentions == [mentions[index] for index in placed.mention_indices]
        in_context = [context.text[start:end] for start, end in context.mentions]
        in_context += [context.text[cue.start : cue.end] for cue in context.cues]
        in_note = [text[start:end] for start, end in placed.mentions]
        in_note += [text[cue.start : cue.end] for cue in placed.cues]
        assert [part.split() for part in in_context] == [part.split() for part in in_note]
        seen += placed.mention_indices
    assert sorted(seen) == [i for i, (start, end) in enumerate(mentions) if text[start:end].strip()]


@pytest.mark.parametrize("name", ["negex", "cases"])
def test_the_gate_loses_under_two_percent(root, shared, name):
    if name == "negex":
        rows = list(read_negex(shared("data/negex").parent, "dev"))
    else:
        stems = ("kinds", "reported", "notes", "faults", "assertion-kinds", "assertion-reported")
        rows = [row for stem in stems for row in read_rows(root / f"assets/cases/{stem}.jsonl")]
    negated = sum(bool(span.get("negated")) for row in rows for span in row["spans"])
    passed = sum(
        bool(row["spans"][index].get("negated"))
        for row in rows
        for placed in contexts_of(row, gate=True)
        for index in placed.mention_indices
    )
    assert passed > 0.98 * negated


@pytest.mark.parametrize(
    "markup, passes",
    [("Skin - {+warm}", False), ("+ cough - {-fever}", True), ("{-Fever} -", True)],
)
def test_a_separating_dash_does_not_open_the_gate(markup, passes):
    assert bool(contexts_of(parse_markup(markup), gate=True)) == passes
