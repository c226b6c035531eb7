"""Questions and the quick learner, which train nothing."""

import random

import numpy as np
import pytest
import srsly

from spacy_negnap.adapt.gaussian_process import QuickLearner
from spacy_negnap.adapt.mentions import mentions_of
from spacy_negnap.adapt.note_sample import Notes
from spacy_negnap.adapt.quick_learner import Lesson, Model
from spacy_negnap.adapt.similarity import MOST_ALIKE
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
    (absent, present), verb = rng.sample(SIGNS, 2), VERBS[number % len(VERBS)]
    drug = f"{{{'-' if verb == 'suspended' else '+'}{rng.choice(DRUGS)}}}"
    markup = f"«No» {{-{absent}}} but has {{+{present}}}. Her {drug} was {verb} on day {number}."
    return {**parse_markup(markup.replace("«No»", "No")), "id": f"note-{number}"}


NOTES = [note(number) for number in range(60)]


@pytest.fixture
def new_lesson(bundled):
    pipe = bundled.get_pipe("negation_classifier")
    return lambda rows=NOTES, attributes=("negated",): Lesson(
        Model(pipe.network), Notes(rows, pipe.lexicon), attributes
    )


def test_five_rounds_find_a_policy_that_has_no_cue_and_name_its_wording(new_lesson):
    lesson, answers = new_lesson(), []
    for _ in range(5):
        answers += lesson.ask(10)
        lesson.learn(answers)
    assert len({answer.context for answer in answers}) == 50
    mentions = lesson.pool.mentions
    assert lesson.guess(mentions) == [gold_labels(mention.span) for mention in mentions]
    (change,) = lesson.changes(with_answers=True)
    assert (change.before, change.after, len(change.mentions)) == ("present", "absent", 12)
    assert "suspended" in change.wording.phrase and change.wording.side == "after"


def test_a_correction_brings_in_the_unread_mentions_that_share_its_wording(new_lesson, monkeypatch):
    monkeypatch.setattr("spacy_negnap.adapt.quick_learner._CHARACTERS_READ", 1000)
    lesson = new_lesson()
    found = list(lesson.notes.search("WAS   suspen"))
    assert len(found) == 12 and sum(mention in lesson.pool for mention in found) < 5
    lesson.learn(found[:4])
    lesson.read_more(100)
    assert all(mention in lesson.pool for mention in found)


def test_a_wording_gives_another_sense_only_to_the_term_that_was_corrected(new_lesson):
    frames = ["EKG shows {} today.", "There was {} on exercise.", "New {} is seen.", "Has {}."]
    marked = [frame.format("ST {+depression}") for frame in frames]
    marked += ["Old ST {+infarction} is seen.", "Leads V1 to V3 had ST {+depressions}."]
    rows = [{**parse_markup(markup), "id": markup} for markup in marked]
    lesson = new_lesson([*rows, *NOTES], ["other_sense"])
    answers = [row | {"spans": [row["spans"][0] | {"other_sense": True}]} for row in rows[:4]]
    lesson.learn(mentions_of(answers, lesson.notes.lexicon))
    guesses = lesson.guess(mentions_of(rows[4:], lesson.notes.lexicon))
    assert [guess["other_sense"] for guess in guesses] == [False, True]


def test_an_answer_in_a_sentence_too_long_for_one_window_is_not_asked_again(new_lesson):
    items = [f"{{+{sign}}} on ward {n}" for n in range(6) for sign in SIGNS]
    long = {**parse_markup("She has " + ", ".join(items)), "id": "long"}
    lesson = new_lesson([long])
    asked = lesson.ask(10)
    rows = [{**long, "spans": [question.span]} for question in asked]
    lesson.learn(mentions_of(rows, lesson.notes.lexicon))
    assert {q.key for q in lesson.ask(100)}.isdisjoint(q.key for q in asked)


def test_a_new_attribute_reopens_mentions_that_were_answered_without_it(new_lesson):
    lesson = new_lesson(NOTES[:3], ["negated", "severe"])
    lesson.learn(lesson.pool.mentions)
    assert len(lesson.ask(50)) == len(lesson.pool)
    lesson.learn([m._replace(span=m.span | {"severe": False}) for m in lesson.pool.mentions])
    assert lesson.ask(50) == []


def marked(*markups):
    return [{**parse_markup(markup), "id": markup} for markup in markups]


def test_a_verb_is_like_one_of_the_same_meaning_on_the_other_side(new_lesson):
    rows = marked("We discontinued {+warfarin}.", "{+Aspirin} stopped.", "{+Aspirin} doubled.")
    pool = new_lesson(rows + NOTES).pool
    ((same, other),) = pool.similarity.between([0], [1, 2])
    assert same > other + 2


def test_a_wording_counts_most_as_near_as_the_corrections_have_it(new_lesson):
    corrected = marked(*(f"She has chronic {{-{sign}}}." for sign in SIGNS[:5]))
    unseen = marked(
        "Seen for chronic {+itch}.", "Seen for chronic gout last week and today for {+itch}."
    )
    lesson = new_lesson(corrected + unseen + NOTES)
    lesson.learn(lesson.pool.mentions[:5])
    assert any("chronic" in wording.phrase for wording in lesson.wordings["negated"])
    near, far = lesson.beliefs["negated"].log_odds[5:7]
    assert near > far + 1


def test_likeness_is_a_kernel(new_lesson):
    lesson = new_lesson(NOTES[:15])
    places = np.arange(len(lesson.pool))
    likeness = lesson.pool.similarity.between(places, places)
    assert likeness.diagonal() == pytest.approx(MOST_ALIKE, rel=1e-3)
    assert likeness == pytest.approx(likeness.T, abs=1e-3)
    assert np.linalg.eigvalsh(likeness).min() > -1e-2
    some = lesson.pool.similarity.between(places, [7, 2])
    assert some == pytest.approx(likeness[:, [7, 2]], abs=1e-3)


@pytest.mark.parametrize("seed", range(5))
def test_the_quick_learner_reaches_its_optimum_against_a_sure_model(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(40, 5))
    likeness, prior = 10 * points @ points.T + np.eye(40), rng.choice([-4.0, 4.0], 40)
    labels = rng.integers(2, size=40).astype(float)
    learner = QuickLearner.fit(likeness, prior, labels)
    said = sigmoid(learner.predict(likeness, prior)[0])
    assert learner.weights == pytest.approx(labels - said, abs=1e-2)


@pytest.fixture
def ask(tmp_path):
    srsly.write_jsonl(tmp_path / "notes.jsonl", NOTES[:20])
    command = ["adapt", "ask", tmp_path / "notes.jsonl", "--work", tmp_path / "work", "--count", 7]
    return lambda *more: main(list(map(str, [*command, *more])))


def test_the_command_keeps_answers_and_never_asks_twice(ask, tmp_path):
    asked = set()
    for round_ in range(3):
        assert ask(*(["--labelled", tmp_path / "reviewed.jsonl"] if round_ else [])) == 0
        questions = list(srsly.read_jsonl(tmp_path / "work/uncertain.jsonl"))
        asked |= {(row["note_id"], row["spans"][0]["start"]) for row in questions}
        for row in questions:
            row["spans"][0] |= row["spans"][0]["predicted"]
        srsly.write_jsonl(tmp_path / "reviewed.jsonl", questions)
    kept = srsly.read_jsonl(tmp_path / "work/answers.jsonl")
    assert len(asked) == 21 and sum(len(row["spans"]) for row in kept) == 14


def test_neither_questions_nor_a_models_labels_pass_for_answers(ask, tmp_path, capsys):
    questions, labelled = tmp_path / "work/uncertain.jsonl", tmp_path / "labelled.jsonl"
    assert ask() == 0 and main(["annotate", str(questions), "-o", str(labelled)]) == 0
    for path, message in ((questions, "no mention in it has a label"), (labelled, "own output")):
        assert ask("--labelled", path) == 1 and message in capsys.readouterr().err
    assert not (tmp_path / "work/answers.jsonl").exists()


@pytest.mark.parametrize("name", ["Severe", "left-sided", "label", "family_score", "x; DROP"])
def test_an_attribute_needs_a_name_that_is_free(ask, capsys, name):
    assert ask("--attribute", name) == 1 and "--attribute" in capsys.readouterr().err
