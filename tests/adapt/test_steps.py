"""Which steps run, and in what order, with answers and without."""

import pytest
import srsly
from thinc.api import Config

from spacy_negnap.adapt.unlabelled.punkt import nltk_sentences
from spacy_negnap.cli import main
from spacy_negnap.pipeline.loader import load_classifier

UNLABELLED = ("pseudo", "pretrained", "search", "self-trained", "chosen")
SMALL = {
    "data.sentences": 25,
    "data.source_may_veto": False,
    "pretraining.replay": 0,
    "corrections.questions": 10,
    "corrections.replay": 30,
    "corrections.learn_rate": 0.005,
}
CUED = [f"On day {day} no fever was found. On day {day} she had a cough." for day in range(30)]
# Notes that pre-training refuses, by what its error says that they lack.
UNFIT = {
    "at least 10 notes": ["No fever."] * 3,
    "sentences with a negation cue": [f"Cough for {days} days." for days in range(1, 30)],
    "sentences with a mention and a cue": [text.replace("fever", "gout") for text in CUED],
}


@pytest.fixture
def project(tmp_path, monkeypatch):
    assert main(["init", str(tmp_path)]) == 0
    monkeypatch.chdir(tmp_path)
    Config().from_disk("configs/adapt.cfg", overrides=SMALL).to_disk("configs/adapt.cfg")
    (tmp_path / "terms.txt").write_text("fever\ncough\n")
    return tmp_path


def write_notes(texts):
    srsly.write_jsonl("notes.jsonl", ({"text": text} for text in texts))
    return {"notes": "notes.jsonl", "terms": "terms.txt"}


def write_answer(text, word):
    """Write one answer, which calls the word negated."""
    span = {"start": text.index(word), "end": text.index(word) + len(word), "negated": True}
    srsly.write_jsonl("reviewed.jsonl", [{"id": "a", "text": text, "spans": [span]}])
    return {"labelled": "reviewed.jsonl"}


def passed_over(work):
    summaries = {name: srsly.read_json(work / name / "summary.json") for name in UNLABELLED}
    return [name for name, summary in summaries.items() if summary.get("skipped")]


def test_the_bundled_model_waits_for_no_pretraining_while_it_has_answers(
    project, run_project, monkeypatch
):
    monkeypatch.setattr("spacy_negnap.adapt.unlabelled.pretraining._WARM_UP_STEPS", 1)
    work = project / "work/adapt"
    given = write_notes(CUED)
    answered = given | write_answer("No rash.", "rash")
    for step in ("check-inputs", "make-pseudo-data", "pretrain", "search-thresholds", "self-train"):
        run_project(project, step, **answered)
    assert "gives all of your answers already" in run_project(project, "report", **answered)
    assert passed_over(work) == list(UNLABELLED)
    assert [path.name for path in (work / "pretrained").iterdir()] == ["summary.json"]

    (work / "answers.jsonl").unlink()
    run_project(project, "check-inputs", **given)
    assert main(["adapt", "pretrain"]) == 0
    assert passed_over(work) == ["search", "self-trained", "chosen"]
    assert (work / "pretrained/weights.safetensors").is_file()
    # The rule tells the two findings apart, so pre-training had the right labels to learn.
    rule_labels = set()
    for row in srsly.read_jsonl(work / "pseudo/pseudo.jsonl"):
        for span in row["spans"]:
            rule_labels.add((row["text"][span["start"] : span["end"]], span["negated"]))
    assert {word for word, negated in rule_labels if negated} == {"fever"}
    assert ("fever", False) not in rule_labels

    # As when a user stops the run here, having answered its questions meanwhile.
    run_project(project, "check-inputs", **answered)
    assert main(["adapt", "report"]) == 0
    assert passed_over(work) == ["search", "self-trained", "chosen"]
    assert (work / "report.html").read_text("utf8").count("data:image/png") == 1


@pytest.mark.parametrize("lack", UNFIT)
def test_unfit_notes_get_their_questions_and_stop_before_any_training(
    project, run_project, weak_source, capsys, lack
):
    with pytest.raises(SystemExit):
        run_project(project, source=weak_source, **write_notes(UNFIT[lack]))
    error = capsys.readouterr().err
    assert lack in error
    assert "negnap teach" in error
    # Notes that repeat each other are asked about once.
    expected = min(len(set(UNFIT[lack])), SMALL["corrections.questions"])
    assert len(list(srsly.read_jsonl("work/adapt/uncertain.jsonl"))) == expected
    assert not (project / "work/adapt/pseudo").exists()


def test_too_few_cues_never_block_learning_from_answers(project, run_project, weak_source, capsys):
    lack = "sentences with a negation cue"
    given = write_notes(UNFIT[lack]) | write_answer("Warfarin was suspended.", "Warfarin")
    run_project(project, "check-inputs", source=weak_source, **given)
    assert main(["adapt", "report"]) == 0
    assert lack in capsys.readouterr().out
    assert passed_over(project / "work/adapt") == list(UNLABELLED)
    taught = load_classifier("work/adapt/model")
    notes = [("Warfarin was suspended.", [(0, 8)]), ("Cough for 3 days.", [(0, 5)])]
    [[warfarin], [cough]] = taught.assess(notes)
    assert warfarin.negated
    assert not cough.negated


def test_the_papers_config_cuts_sentences_with_nltk_and_none_of_its_data(
    project, run_project, semeval_checkpoint, monkeypatch
):
    monkeypatch.setattr("nltk.data.path", [])
    # Punkt cuts after "Dr.", and not at the end of a line.
    given = write_notes(f"Day {day}\n\nNo fever. Dr. Lee heard a cough." for day in range(30))
    paper = {"config": "configs/adapt-paper.cfg", "source": semeval_checkpoint}
    run_project(project, "check-inputs", **given, **paper)
    assert main(["adapt", "pseudo-data"]) == 0
    sentences = {f"Day {day}  No fever." for day in range(30)} | {"Lee heard a cough."}
    for name in ("pseudo.jsonl", "targets.jsonl"):
        rows = srsly.read_jsonl(project / "work/adapt/pseudo" / name)
        assert {row["text"] for row in rows} - {"Dr."} == sentences


def test_nltks_sentences_keep_the_spans_that_lie_inside_them():
    text = "No fever.  She has a\nbad cough. Rash"
    spans = [{"start": 3, "end": 8}, {"start": 3, "end": 14}, {"start": 19, "end": 30}]
    rows = nltk_sentences({"id": "a", "text": text, "spans": spans})
    words = [[row["text"][span["start"] : span["end"]] for span in row["spans"]] for row in rows]
    assert words == [["fever"], ["a bad cough"], []]
