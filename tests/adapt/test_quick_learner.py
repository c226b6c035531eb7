"""Questions and the quick learner, which train nothing."""

import random

import numpy as np
import pytest
import srsly

from spacy_negnap.adapt.gated_network import GatedNetwork
from spacy_negnap.adapt.gaussian_process import GaussianProcess
from spacy_negnap.adapt.mentions import mentions_of
from spacy_negnap.adapt.note_sample import NoteSample
from spacy_negnap.adapt.quick_learner import QuickLearner
from spacy_negnap.adapt.similarity import SELF_SIMILARITY
from spacy_negnap.cli import main
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.formats.rows import gold_labels
from spacy_negnap.ml.arrays import sigmoid

SIGNS = "fever cough rash nausea edema wheeze headache dizziness".split()
DRUGS = "aspirin warfarin metformin lisinopril prednisone insulin heparin digoxin".split()
VERBS = "continued increased started refilled suspended".split()


def note(number):
    """At this site a drug that is suspended is negated."""
    rng = random.Random(number)
    absent, present = rng.sample(SIGNS, 2)
    verb = VERBS[number % len(VERBS)]
    sign = "-" if verb == "suspended" else "+"
    drug = f"{{{sign}{rng.choice(DRUGS)}}}"
    markup = f"No {{-{absent}}} but has {{+{present}}}. Her {drug} was {verb} on day {number}."
    return {**parse_markup(markup), "id": f"note-{number}"}


def marked(*markups):
    return [{**parse_markup(markup), "id": markup} for markup in markups]


NOTES = [note(number) for number in range(60)]


@pytest.fixture
def new_learner(bundled):
    pipe = bundled.get_pipe("negation_classifier")

    def new(rows=NOTES, attributes=("negated",)):
        return QuickLearner(GatedNetwork(pipe.network), NoteSample(rows, pipe.lexicon), attributes)

    return new


def test_five_rounds_find_a_policy_that_has_no_cue_and_name_its_wording(new_learner):
    learner = new_learner()
    answers = []
    for _ in range(5):
        answers += learner.ask(10)
        learner.learn(answers)
    assert len({answer.context for answer in answers}) == 50
    mentions = learner.pool.mentions
    assert learner.predict(mentions) == [gold_labels(mention.span) for mention in mentions]
    (change,) = learner.changes(with_answers=True)
    assert (change.before, change.after, len(change.mentions)) == ("present", "absent", 12)
    assert "suspended" in change.wording.phrase
    assert change.wording.side == "after"


def test_a_correction_brings_in_the_unread_mentions_that_share_its_wording(
    new_learner, monkeypatch
):
    monkeypatch.setattr("spacy_negnap.adapt.quick_learner._CHARACTERS_READ", 1000)
    learner = new_learner()
    found = list(learner.notes.search("WAS   suspen"))
    assert len(found) == 12
    assert sum(mention in learner.pool for mention in found) < 5
    learner.learn(found[:4])
    learner.read_more(100)
    assert all(mention in learner.pool for mention in found)


def test_a_wording_gives_another_sense_only_to_the_term_that_was_corrected(new_learner):
    frames = ["EKG shows {} today.", "There was {} on exercise.", "New {} is seen.", "Has {}."]
    corrected = marked(*(frame.format("ST {+depression}") for frame in frames))
    unseen = marked("Old ST {+infarction} is seen.", "Leads V1 to V3 had ST {+depressions}.")
    learner = new_learner(corrected + unseen + NOTES, ["other_sense"])
    answers = [row | {"spans": [row["spans"][0] | {"other_sense": True}]} for row in corrected]
    learner.learn(mentions_of(answers, learner.notes.lexicon))
    guesses = learner.predict(mentions_of(unseen, learner.notes.lexicon))
    assert [guess["other_sense"] for guess in guesses] == [False, True]


def test_an_answer_in_a_sentence_too_long_for_one_window_is_not_asked_again(new_learner):
    items = [f"{{+{sign}}} on ward {n}" for n in range(6) for sign in SIGNS]
    long = {**parse_markup("She has " + ", ".join(items)), "id": "long"}
    learner = new_learner([long])
    asked = learner.ask(10)
    rows = [{**long, "spans": [question.span]} for question in asked]
    learner.learn(mentions_of(rows, learner.notes.lexicon))
    asked_next = {question.key for question in learner.ask(100)}
    assert len(asked_next) == len(items) - len(asked)
    assert asked_next.isdisjoint(question.key for question in asked)


def test_a_new_attribute_reopens_mentions_that_were_answered_without_it(new_learner):
    learner = new_learner(NOTES[:3], ["negated", "severe"])
    learner.learn(learner.pool.mentions)
    assert len(learner.ask(50)) == len(learner.pool)
    mentions = learner.pool.mentions
    learner.learn([mention._replace(span=mention.span | {"severe": False}) for mention in mentions])
    assert learner.ask(50) == []


def test_a_verb_is_like_one_of_the_same_meaning_on_the_other_side(new_learner):
    rows = marked("We discontinued {+warfarin}.", "{+Aspirin} stopped.", "{+Aspirin} doubled.")
    pool = new_learner(rows + NOTES).pool
    ((same, other),) = pool.similarity.between([0], [1, 2])
    assert same > other + 2


def test_a_wording_counts_most_as_near_as_the_corrections_have_it(new_learner):
    corrected = marked(*(f"She has chronic {{-{sign}}}." for sign in SIGNS[:5]))
    unseen = marked(
        "Seen for chronic {+itch}.", "Seen for chronic gout last week and today for {+itch}."
    )
    learner = new_learner(corrected + unseen + NOTES)
    learner.learn(learner.pool.mentions[:5])
    assert any("chronic" in wording.phrase for wording in learner.wordings["negated"])
    near, far = learner.beliefs["negated"].log_odds[5:7]
    assert near > far + 1


def test_similarity_is_a_kernel(new_learner):
    learner = new_learner(NOTES[:15])
    indices = np.arange(len(learner.pool))
    similarity = learner.pool.similarity.between(indices, indices)
    assert similarity.diagonal() == pytest.approx(SELF_SIMILARITY, rel=1e-3)
    assert similarity == pytest.approx(similarity.T, abs=1e-3)
    assert np.linalg.eigvalsh(similarity).min() > -1e-2
    some = learner.pool.similarity.between(indices, [7, 2])
    assert some == pytest.approx(similarity[:, [7, 2]], abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_gaussian_process_reaches_its_optimum_against_a_sure_model(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 5))
    similarity = 10 * points @ points.T + np.eye(40)
    prior = rng.choice([-4.0, 4.0], 40)
    labels = rng.integers(2, size=40).astype(float)
    process = GaussianProcess.fit(similarity, prior, labels)
    said = sigmoid(process.log_odds(similarity, prior))
    assert process.weights == pytest.approx(labels - said, abs=1e-2)


@pytest.fixture
def ask(tmp_path):
    srsly.write_jsonl(tmp_path / "notes.jsonl", NOTES[:20])
    command = ["adapt", "ask", tmp_path / "notes.jsonl", "--work", tmp_path / "work", "--count", 7]

    def run(*options):
        return main([str(argument) for argument in [*command, *options]])

    return run


def test_the_command_keeps_answers_and_never_asks_twice(ask, tmp_path):
    asked = set()
    options = []
    for _ in range(3):
        assert ask(*options) == 0
        questions = list(srsly.read_jsonl(tmp_path / "work/uncertain.jsonl"))
        asked |= {(row["note_id"], row["spans"][0]["start"]) for row in questions}
        for row in questions:
            row["spans"][0] |= row["spans"][0]["predicted"]
        srsly.write_jsonl(tmp_path / "reviewed.jsonl", questions)
        options = ["--labelled", tmp_path / "reviewed.jsonl"]
    kept = srsly.read_jsonl(tmp_path / "work/answers.jsonl")
    assert len(asked) == 21
    assert sum(len(row["spans"]) for row in kept) == 14


def test_neither_questions_nor_a_models_labels_pass_for_answers(ask, tmp_path, capsys):
    questions = tmp_path / "work/uncertain.jsonl"
    labelled = tmp_path / "labelled.jsonl"
    assert ask() == 0
    assert main(["annotate", str(questions), "-o", str(labelled)]) == 0
    for path, message in ((questions, "no mention in it has a label"), (labelled, "own output")):
        assert ask("--labelled", path) == 1
        assert message in capsys.readouterr().err
    assert not (tmp_path / "work/answers.jsonl").exists()


@pytest.mark.parametrize("name", ["Severe", "left-sided", "label", "family_score", "x; DROP"])
def test_an_attribute_needs_a_name_that_is_free(ask, capsys, name):
    assert ask("--attribute", name) == 1
    assert "--attribute" in capsys.readouterr().err
