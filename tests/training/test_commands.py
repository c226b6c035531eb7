"""The commands that rebuild the bundled classifier, one after another on tiny corpora."""

import hashlib
import zipfile
from itertools import chain, count

import pytest
import safetensors.numpy
import srsly

from spacy_negnap.cli import main
from spacy_negnap.datasets.corpora import is_reserved
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.rows import ranges_of
from spacy_negnap.ml.optimizer import clipped_step
from spacy_negnap.pipeline.loader import classifier_of, load_classifier, load_pipeline
from spacy_negnap.recipes.mention_data.mixture import evaluation_texts
from spacy_negnap.recipes.mention_data.row_edits import text_of
from spacy_negnap.recipes.mention_models import items_of
from spacy_negnap.training import checkpoints, loop
from spacy_negnap.types import ATTRIBUTES

KIT_SENTENCE = "The lodger upstairs denies any fever since he came back from the coast."


def key_of(text):
    return hashlib.sha1(text.encode()).hexdigest()[:16]


def note(text, *, reserved=False):
    """Add a day to a text, so that its hash keeps it out of dev and makes it reserved or not."""
    for day in count():
        dated = f"{text} Day {day}."
        if is_reserved(dated) == reserved and not key_of(dated).endswith("0"):
            return dated


NOTE = note("She denies fever. No change in her cough. Her mother has a rash.")
RESERVED = note("The zookeeper denies fever.", reserved=True)


def write_corpora(data):
    for name in ("maccrobat", "chia", "negex", "mtsamples", "aci-bench"):
        (data / name).mkdir(parents=True)
    for number, split in enumerate(["dev", "test", "test", "train", "train"]):
        (data / f"maccrobat/{number}.txt").write_text(f"No rash in {split}. The ward was quiet.")
        (data / f"maccrobat/{number}.ann").write_text(
            "T1\tSign_symptom 3 7\trash\nE1\tSign_symptom:T1\nA1\tPOLARITY E1 NEG\n"
        )
    with zipfile.ZipFile(data / "chia/chia_with_scope.zip", "w") as archive:
        for trial, text in (("NCT00000010", "No gout at all"), ("NCT00000011", "No gout so far")):
            archive.writestr(f"{trial}_inc.txt", text)
            archive.writestr(
                f"{trial}_inc.ann",
                "T1\tNegation 0 2\tNo\nT2\tCondition 3 7\tgout\nR1\tHas_negation Arg1:T2 Arg2:T1\n",
            )
    (data / "negex/Annotations-1-120.txt").write_text(
        f"Report No.\tConcept\tSentence\tNegation\n1\tfever\t{KIT_SENTENCE}\tNegated\n"
    )
    (data / "mtsamples/mtsamples.csv").write_text(f"id,transcription\n1,{NOTE}\n2,{RESERVED}\n")
    (data / "aci-bench/train.csv").write_text(f"id,note\n1,{note('He has no cough.')}\n")


def write_assets(assets, root):
    for name, file in (("written", "typed-1.txt"), ("assertion", "gp.txt")):
        (assets / name).mkdir(parents=True)
        lines = (root / "assets" / name / file).read_text("utf8").splitlines(keepends=True)
        (assets / name / file).write_text("".join(lines[:40]), "utf8")
    (assets / "styles").mkdir()
    notes = (f"triage\tBed {number}. «No» {{N|rash}} on limb {number}.\n" for number in range(1, 6))
    (assets / "styles/triage.txt").write_text("".join(notes), "utf8")
    (assets / "labels").mkdir()
    (assets / "labels/notes.tsv").write_text(f"{key_of(NOTE)}\t11-16:N 35-40:P 59-63:F\n")
    for name in ("hard-mentions.tsv", "disputed-mentions.tsv"):
        (assets / "labels" / name).touch()
    (assets / "mends").mkdir()
    (assets / "mends/kinds.txt").write_text("planned\tOffered {I|hemispherectomy}.\n")
    (assets / "mends/real.tsv").write_text(f"{key_of(NOTE)}\t46-52:F\n")
    (assets / "terms.txt").write_text("fever\ncough\nrash\n")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, root):
    folder = tmp_path_factory.mktemp("rebuild")
    write_corpora(folder / "data")
    write_assets(folder / "assets", root)
    return folder


@pytest.fixture(scope="module")
def negnap(folder):
    def run(command, *more):
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            assert main([*command.split(), *map(str, more)]) == 0

    return run


@pytest.fixture(scope="module")
def corpus(folder, negnap):
    negnap("corpus prepare --pairs 20 --copies 2 --note-copies 2 --output corpus")
    return {path.stem: list(read_rows(path)) for path in (folder / "corpus").glob("*.jsonl")}


def mentions(rows):
    return {(text_of(row, span), span["negated"]) for row in rows for span in row["spans"]}


def texts(rows):
    return [row["text"] for row in rows]


def test_prepare_writes_each_source_and_nothing_that_is_kept_for_evaluation(corpus):
    sources = {"public", "generated", "written", "assertions", "notes", "unlabelled", "dev"}
    sources |= {"generated-assertions", "styles"}
    assert {name for name, rows in corpus.items() if rows} >= sources
    assert {("rash", True), ("gout", True)} <= mentions(corpus["public"])
    assert {("fever", True), ("cough", False)} <= mentions(corpus["notes"])
    trained = " ".join(text for name in sources - {"dev"} for text in texts(corpus[name])).lower()
    assert "limb 4" in trained
    for kept_out in ("zookeeper", "rash in dev", "rash in test", "limb 5"):
        assert kept_out not in trained
    assert [row["text"][:5] for row in corpus["dev"] if row["kind"] == "triage"] == ["Bed 5"]
    assert any("rash in dev" in row["text"] for row in corpus["dev"])


def test_the_mends_are_a_source_of_their_own(corpus):
    mended = {("hemispherectomy", False), ("mother", False)}
    assert mended <= mentions(corpus["mends"])
    assert not mended & mentions(corpus["notes"] + corpus["assertions"] + corpus["dev"])


def test_chia_is_split_by_trial(folder, negnap):
    negnap("corpus chia --output chia")
    assert texts(read_rows(folder / "chia/chia-train.jsonl"))[0] == "No gout so far"
    assert texts(read_rows(folder / "chia/chia-dev.jsonl")) == ["No gout at all"]


def test_teach_gives_only_the_labels_that_are_missing(folder, negnap):
    span = {"start": 18, "end": 22, "negated": True}
    srsly.write_jsonl(folder / "part.jsonl", [{"text": "Her mother has no gout.", "spans": [span]}])
    srsly.write_jsonl(
        folder / "wrong.jsonl", [{"text": "She has today had gout.", "spans": [span]}]
    )
    load_pipeline(assertion=True).to_disk(folder / "teacher")
    for name, is_family in (("part", True), ("wrong", False)):
        negnap(f"corpus teach teacher --rows {name}.jsonl --output taught")
        (row,) = read_rows(folder / "taught/taught.jsonl")
        (taught,) = row["spans"]
        assert taught["negated"] and taught["family"] == is_family
        assert taught["teacher_scores"].keys() == set(ATTRIBUTES) - {"negated"}
    (item,) = items_of([row], ATTRIBUTES)
    (targets,) = item.targets
    assert targets["negated"].label == 1
    assert targets["historical"].label == taught["teacher_scores"]["historical"]


def test_teach_labels_real_notes_but_no_reserved_one(folder, negnap):
    negnap("corpus teach bundled --count 10 --output taught")
    rows = list(read_rows(folder / "taught/real.jsonl"))
    assert ("fever", True) in mentions(rows)
    assert not any("zookeeper" in row["text"].lower() for row in rows)


def test_mix_drops_what_repeats_an_evaluation_row(folder, negnap, toy_rows, capsys):
    leak = {"text": KIT_SENTENCE.upper(), "spans": [{"start": 31, "end": 36, "negated": True}]}
    srsly.write_jsonl(folder / "leaky.jsonl", [leak, *toy_rows[:5]])
    negnap("corpus mix leaky.jsonl --output mixed.jsonl")
    assert "kept 5, dropped 1" in capsys.readouterr().out
    assert sorted(texts(read_rows(folder / "mixed.jsonl"))) == sorted(texts(toy_rows[:5]))


def test_mix_drops_the_hard_cases_but_keeps_the_cohorts_notes(folder, negnap, tmp_path):
    written_case = "The ferryman has never had gout."
    cases = tmp_path / "cases"
    cases.mkdir()
    srsly.write_jsonl(cases / "kinds.jsonl", [{"text": written_case}])
    (cases / "assertion-notes.tsv").write_text(f"{key_of(RESERVED)}\t21-26:N\n")
    cohort_note = {"sha1": hashlib.sha1(NOTE.encode()).hexdigest(), "spans": []}
    srsly.write_jsonl(cases / "cohort.jsonl", [cohort_note])
    source = [written_case, "The zookeeper denies fever.", "Her mother has a rash."]
    srsly.write_jsonl(tmp_path / "source.jsonl", [{"text": text} for text in source])

    mixed = tmp_path / "mixed.jsonl"
    negnap("corpus mix", tmp_path / "source.jsonl", "--evaluation", cases, "--output", mixed)
    assert texts(read_rows(mixed)) == ["Her mother has a rash."]


def test_a_users_own_cohort_file_is_kept_out_of_training(folder, tmp_path):
    srsly.write_jsonl(tmp_path / "cohort.jsonl", [{"text": "No gout."}])
    assert "No gout." in evaluation_texts(folder / "data", [tmp_path])


def test_every_written_hard_case_is_kept_out_of_training(folder, root):
    kept_out = set(evaluation_texts(folder / "data", [root / "assets/cases"]))
    for path in (root / "assets/cases").glob("*.jsonl"):
        if path.name != "cohort.jsonl":
            assert set(texts(srsly.read_jsonl(path))) <= kept_out, path.name


@pytest.fixture(scope="module")
def calibrated(folder, negnap, corpus, toy_rows, tiny_bert):
    srsly.write_jsonl(folder / "train.jsonl", [*toy_rows, *corpus["assertions"][:16]])
    srsly.write_jsonl(folder / "toy.jsonl", toy_rows)
    settings = "--epochs 30 --batch-size 16 --candidates 2 --learn-rate 0.004"
    negnap(f"model train train.jsonl {settings} --output trained --encoder", tiny_bert)
    negnap("calibrate trained corpus/dev.jsonl --int8 --output calibrated")
    return folder / "calibrated"


def test_doubts_are_the_mentions_that_two_models_label_differently(folder, negnap):
    other = load_pipeline(assertion=True)
    network = classifier_of(other).network
    network.student = None
    always = {"family_head.output.bias": network.tensors["family_head.output.bias"] + 100}
    network.replace_tensors(network.tensors | always)
    other.to_disk(folder / "all-family")
    negnap("corpus doubts bundled bundled --output same.jsonl")
    negnap("corpus doubts bundled all-family --output different.jsonl")

    def disputed(name):
        found = []
        for row in srsly.read_jsonl(folder / f"{name}.jsonl"):
            found += [(row, span) for span in row["spans"] if "model 2" in span["doubts"]]
        return found

    assert not disputed("same")
    in_note = [(row, span) for row, span in disputed("different") if row["note"] == key_of(NOTE)]
    # The rash is the mother's by both models.
    assert {text_of(row, span) for row, span in in_note} == {"fever", "cough"}
    for row, span in in_note:
        start, end = span["in_note"]
        assert NOTE[start:end] == text_of(row, span)


def test_an_interrupted_run_goes_on_to_the_same_weights(tmp_path, toy_rows, tiny_bert, monkeypatch):
    srsly.write_jsonl(tmp_path / "rows.jsonl", toy_rows[:24])
    monkeypatch.setattr(checkpoints, "_SECONDS_BETWEEN_SAVES", 0)
    steps = []

    def train(name, *more, stop_at=None):
        def counted_step(*arguments):
            if len(steps) == stop_at:
                raise KeyboardInterrupt
            steps.append(clipped_step(*arguments))

        steps.clear()
        monkeypatch.setattr(loop, "clipped_step", counted_step)
        command = "model train --epochs 2 --batch-size 8 --candidates 1".split()
        paths = [tmp_path / "rows.jsonl", "--encoder", tiny_bert, "--output", tmp_path / name]
        main([*command, *map(str, paths), *more])
        return len(steps)

    def weights(name):
        return next((tmp_path / name).glob("*/weights.safetensors")).read_bytes()

    total = train("whole")
    assert train("broken", stop_at=total - 2) == total - 2
    assert train("broken", "--workers", "2") == 2
    assert weights("broken") == weights("whole")
    assert not list(tmp_path.glob("*.checkpoint"))
    train("changed", stop_at=2)
    assert train("changed", "--seed", "1") == total


def test_train_says_when_it_leaves_labels_unused(folder, negnap, tiny_bert, capsys):
    span = {"start": 3, "end": 7, "negated": True, "family": False}
    srsly.write_jsonl(folder / "some.jsonl", [{"text": "No rash.", "spans": [span]}])
    negnap("model train some.jsonl --output some --encoder", tiny_bert)
    assert "no span has uncertain, hypothetical, historical, so only" in capsys.readouterr().err


def decisions(model, rows):
    """The model's decision on negation for each mention."""
    notes = [(row["text"], ranges_of(row)) for row in rows]
    assertions = chain.from_iterable(load_classifier(model).decide(notes))
    return [assertion.decisions["negated"] for assertion in assertions]


def labels(model, rows):
    return [decision.holds for decision in decisions(model, rows)]


def scores(model, rows):
    return [decision.score for decision in decisions(model, rows)]


def test_train_learns_and_calibrate_changes_scores_but_no_label(folder, calibrated, toy_rows):
    truth = [span["negated"] for row in toy_rows for span in row["spans"]]
    assert labels(folder / "trained", toy_rows) == truth
    assert labels(calibrated, toy_rows) == truth
    assert scores(folder / "trained", toy_rows) != scores(calibrated, toy_rows)
    classifier = classifier_of(load_pipeline(calibrated))
    assert tuple(classifier.attributes) == tuple(ATTRIBUTES)
    assert classifier.network.temperature() != 1


def test_blend_gives_the_weights_between_two_models(folder, negnap, calibrated, capsys):
    negnap("model train toy.jsonl --output later --encoder trained/assertion_classifier")
    negnap("model blend trained later --share 0.25 --output between")
    earlier, later, between = (
        load_classifier(folder / name).network.tensors["head.output.weight"]
        for name in ("trained", "later", "between")
    )
    assert (earlier != later).any()
    assert between == pytest.approx(0.75 * earlier + 0.25 * later, abs=1e-6)
    assert main(["model", "blend", "bundled", str(calibrated), "--output", str(folder / "no")]) == 1
    assert "differ in shape" in capsys.readouterr().err


@pytest.fixture
def shared_words(folder, calibrated, monkeypatch):
    """As if the package's shared word embeddings were the tiny model's."""
    tensors = safetensors.numpy.load_file(next(calibrated.glob("*/weights.safetensors")))
    words = {name: tensor for name, tensor in tensors.items() if "word_embeddings" in name}
    safetensors.numpy.save_file(words, folder / "words.safetensors")
    monkeypatch.setattr("spacy_negnap.ml.network_files.SHARED_FILE", folder / "words.safetensors")
    return words.keys()


def test_calibrate_bundles_the_network_less_what_the_package_has(
    folder, negnap, calibrated, toy_rows, shared_words
):
    negnap("calibrate trained corpus/dev.jsonl --int8 --output new/again --bundle plain")
    assert shared_words.isdisjoint(
        safetensors.numpy.load_file(folder / "plain/weights.safetensors")
    )
    assert decisions(folder / "plain", toy_rows) == decisions(calibrated, toy_rows)


def test_distil_adds_a_student_that_changes_no_label(
    folder, negnap, calibrated, toy_rows, shared_words
):
    negnap(
        "model distil calibrated toy.jsonl corpus/unlabelled.jsonl --dev toy.jsonl --epochs 20"
        " --tolerance 0 --output fast --bundle bundle"
    )
    assert shared_words.isdisjoint(
        safetensors.numpy.load_file(folder / "bundle/weights.safetensors")
    )
    expected = labels(calibrated, toy_rows)
    for model in (folder / "fast", folder / "bundle"):
        assert load_classifier(model).network.student is not None
        assert labels(model, toy_rows) == expected
