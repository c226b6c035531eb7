import pickle

import pytest
import spacy
import srsly
from spacy.cli.train import train
from spacy.tokens import Doc, DocBin

from spacy_negnap import NegnapError
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.training.written import read_written
from spacy_negnap.types import ATTRIBUTES

TERMS = ["fever", "cough", "rash", "asthma", "gout", "pneumonia", "stroke"]
NOTE = (
    "She has a cough and denies fever. Possible pneumonia.\n\n"
    "Past medical history:\n- gout\n\nFamily history:\n- stroke\n\nPlan:\nReturn if a rash appears."
)


def pipeline(**config):
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("entity_ruler", config={"phrase_matcher_attr": "LOWER"})
    ruler.add_patterns([{"label": "FINDING", "pattern": term} for term in TERMS])
    nlp.add_pipe("assertion_classifier", config=config)
    return nlp


@pytest.fixture(scope="module")
def nlp():
    return pipeline()


def results(doc):
    stems = ["negation", *ATTRIBUTES[1:]]
    names = [*ATTRIBUTES, "assertion", "section_kind"]
    names += [f"{stem}_{end}" for stem in stems for end in ("score", "cue")]
    return [{name: str(ent._.get(name)) for name in names} for ent in doc.ents]


def words(nlp, text):
    return [ent._.assertion for ent in nlp(text).ents]


def test_each_attribute_has_its_word_score_and_reason(nlp):
    cough, fever, pneumonia, gout, stroke, rash = nlp(NOTE).ents
    assert cough._.assertion == "present" and not any(cough._.get(name) for name in ATTRIBUTES)
    assert (fever._.assertion, fever._.negation_cue.text) == ("absent", "denies")
    assert (pneumonia._.assertion, pneumonia._.uncertain_cue.text) == ("possible", "Possible")
    assert (gout._.assertion, gout._.section_kind) == ("historical", "past_history")
    assert "history" in gout._.historical_cue.text
    assert (stroke._.assertion, stroke._.section_kind) == ("family", "family_history")
    assert "Family" in stroke._.family_cue.text and not stroke._.historical
    assert rash._.assertion == "hypothetical" and "if" in rash._.hypothetical_cue.text
    assert stroke._.family_score > 0.9 > 0.1 > cough._.family_score
    assert cough._.section_kind is None and cough._.family_cue is None


@pytest.mark.parametrize(
    "text, holding",
    [
        ("Pneumonia is unlikely.", {"negated", "uncertain"}),
        ("No history of asthma.", {"negated", "historical"}),
        ("No family history of gout.", {"negated", "family"}),
        ("Her mother says that she has a rash.", set()),
        ("A three-day history of cough.", set()),
    ],
)
def test_attributes_combine(nlp, text, holding):
    (ent,) = nlp(text).ents
    assert {name for name in ATTRIBUTES if ent._.get(name)} == holding


def test_a_heading_is_evidence_and_not_a_rule(nlp):
    assert words(nlp, "Family history: asthma.") == ["family"]
    assert not nlp("Family history: she herself has asthma.").ents[0]._.family


def test_negated_is_the_negation_classifiers(nlp, bundled, root):
    rows = read_written(root / "assets/assertion").held_out[::3]
    notes = [(row["text"], [(s["start"], s["end"]) for s in row["spans"]]) for row in rows]
    together = nlp.get_pipe("assertion_classifier").assess(notes)
    alone = bundled.get_pipe("negation_classifier").assess(notes)
    assert [[mention.decisions["negated"] for mention in note] for note in together] == alone


@pytest.mark.parametrize(
    "lexicon, text, word",
    [
        ("[uncertain PREN]\nzorp", "Zorp pneumonia.", "possible"),
        ("[family PREN]\nzorp", "Her zorp has asthma.", "family"),
        ("[historical PREN]\nzorp", "Seen today, zorp gout.", "historical"),
        ("[hypothetical PREN]\nzorp", "She has zorp fever.", "hypothetical"),
        ("[heading past_history]\nzorp", "ZORP: pneumonia", "historical"),
        ("[heading family_history]\nzorp", "Zorp:\nasthma", "family"),
    ],
)
def test_a_users_cue_or_heading_needs_no_training(nlp, tmp_path, lexicon, text, word):
    (tmp_path / "mine.txt").write_text(lexicon)
    assert words(nlp, text) != [word]
    assert words(pipeline(lexicon=str(tmp_path / "mine.txt")), text) == [word]


def test_results_survive_storage_joining_and_workers(nlp, tmp_path):
    texts = [NOTE, "", "No fever."]
    docs = list(nlp.pipe(texts))
    expected = [results(doc) for doc in docs]
    data = DocBin(docs=docs, store_user_data=True).to_bytes()
    stored = DocBin(store_user_data=True).from_bytes(data).get_docs(spacy.blank("en").vocab)
    assert [results(doc) for doc in stored] == expected
    assert results(Doc.from_docs(docs[::-1])) == sum(expected[::-1], [])
    assert [results(doc) for doc in nlp.pipe(texts, n_process=2, batch_size=1)] == expected
    nlp.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(nlp))):
        assert [results(doc) for doc in copy.pipe(texts)] == expected


def test_a_prefix_gives_medspacys_names():
    ents = pipeline(extension_prefix="is_")(NOTE).ents
    holding = [[name for name in ATTRIBUTES if ent._.get(f"is_{name}")] for ent in ents]
    assert holding == [[], ["negated"], ["uncertain"], ["historical"], ["family"], ["hypothetical"]]


def test_a_model_that_knows_negation_alone_is_refused(root):
    folder = root / "tests/stored/0.1.0/pipeline/negation_classifier"
    with pytest.raises(NegnapError, match="was not trained for uncertain"):
        pipeline(model={"encoder": str(folder)})("No fever.")


def test_spacy_train_learns_from_rows_that_label_some_attributes(root, tmp_path, tiny_bert):
    rows = []
    for a, b in zip(TERMS, TERMS[1:] + TERMS[:1], strict=True):
        rows.append(parse_markup(f"«No» {{-{a}}} but has {{+{b}}}."))
        rows.append(parse_markup(f"Mother had {{F|{a}}} and he has {{P|{b}}}."))
        doubt = parse_markup(f"Has {{P|{a}}} and possible {{U|{b}}}.")
        spans = [{k: span[k] for k in ("start", "end", "uncertain")} for span in doubt["spans"]]
        rows.append({**doubt, "spans": spans})
    srsly.write_jsonl(tmp_path / "rows.jsonl", rows)
    overrides = {f"paths.{name}": str(tmp_path / "rows.jsonl") for name in ("train", "dev")}
    overrides |= {"vars.encoder": str(tiny_bert), "vars.steps": 80, "vars.learn_rate": 0.004}
    overrides |= {"training.optimizer.learn_rate.warmup_steps": 10, "training.eval_frequency": 79}
    train(root / "configs/assertion.cfg", tmp_path / "out", overrides=overrides)
    trained = spacy.load(tmp_path / "out/model-best")
    scores = trained.meta["performance"]
    assert scores["assertion_acc"] == scores["family_f"] == scores["uncertain_f"] == 1.0
    (found,) = trained.get_pipe("assertion_classifier").assess(
        [("Mother had gout and he has rash.", [(11, 15), (27, 31)])]
    )
    assert [mention.word for mention in found] == ["family", "present"]
