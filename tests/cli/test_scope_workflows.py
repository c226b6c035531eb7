import json
from dataclasses import replace

import pytest
import spacy
from spacy.training import Example

from spacy_negnap.cli import main
from spacy_negnap.datasets.corpora import is_reserved
from spacy_negnap.errors import NegnapError
from spacy_negnap.extensions.negations import negations_as_json
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.markup import parse_markup
from spacy_negnap.formats.starsem import format_starsem, read_starsem
from spacy_negnap.ml.scope.one_pass import OnePassScope
from spacy_negnap.recipes.scope_data.silver import SilverLabeller
from spacy_negnap.recipes.scope_data.variants import negated_variants
from spacy_negnap.training.scope_student import distil_scopes
from spacy_negnap.types import NegationCells


def negnap(*arguments):
    return main([str(argument) for argument in arguments])


def cues(sentences):
    return [[negation.cue for negation in sentence.negations] for sentence in sentences]


def test_resolve_reads_negation_columns_only_for_gold_cues(story, marked, tmp_path):
    odd = [marked("We had tea:c1 in the garden ."), story[0]]
    source = tmp_path / "odd.txt"
    bare = tmp_path / "bare.txt"
    output = tmp_path / "out" / "o.txt"
    source.write_text(format_starsem(odd))
    without_negations = format_starsem(replace(sentence, negations=[]) for sentence in odd)
    bare.write_text(without_negations.replace("\t***", ""))
    assert negnap("resolve", source, "--output", output, "--gold-cues") == 0
    assert cues(read_starsem(output)) == cues(odd)
    for path in (source, bare):
        assert negnap("resolve", path, "--output", output) == 0
        resolved = read_starsem(output)
        assert cues(resolved) == [[], [{2: "not"}]]
        assert resolved[1].negations[0].scope == story[0].negations[0].scope
        assert [sentence.tags for sentence in resolved] == [sentence.tags for sentence in odd]


def test_resolve_reads_plain_text_and_guards_its_input(tmp_path, capsys):
    source = tmp_path / "my note.txt"
    output = tmp_path / "out.txt"
    source.write_text("He is well.\n\nHe has\tno cough.")
    assert negnap("resolve", source, "--output", output) == 0
    sentences = read_starsem(output)
    assert cues(sentences) == [[], [{2: "no"}]]
    assert sentences[1].document == "my_note"
    assert negnap("resolve", source, "--output", output, "--gold-cues") == 1
    assert negnap("resolve", source, "--output", source) == 1
    assert negnap("resolve", source, "--output", output, "--model", "blank:en") == 1
    errors = capsys.readouterr().err
    for message in ("marks no cues", "overwrite an input", "no negation_scope"):
        assert message in errors
    assert source.read_text().startswith("He is well.")


def test_teacher_to_student_to_scores(story, story_file, small_encoder, tmp_path):
    teacher = tmp_path / "teacher"
    silver = tmp_path / "silver.txt"
    student = tmp_path / "student"
    tagged = tmp_path / "tagged.txt"
    tagged.write_text(format_starsem([replace(story[-1], tags=["PRP", "VBD", *["NN"] * 5])]))
    train = ["scope", "train", story_file, "--encoder", small_encoder, "--learn-rate", 0.005]
    assert negnap(*train, "--epochs", 2, "--no-cues", "--output", teacher) == 0
    assert negnap("scope", "evaluate", story_file, "--model", teacher) == 1
    assert negnap("scope", "label", tagged, "--teacher", teacher, "--output", silver) == 0
    assert [sentence.words[:2] for sentence in read_starsem(silver)] == [["We", "had"]]
    assert negnap(*train, "--epochs", 80, "--silver", silver, "--int8", "--output", student) == 0
    scores = tmp_path / "scores.json"
    assert negnap("scope", "evaluate", story_file, "--model", student, "--output", scores) == 0
    assert json.loads(scores.read_text())["scope_tokens"]["f"] > 0.9


def test_a_large_inside_bias_takes_in_the_whole_sentence(story_file, small_encoder, tmp_path):
    train = ["scope", "train", story_file, "--encoder", small_encoder, "--learn-rate", 0.005]
    assert negnap(*train, "--epochs", 60, "--inside-bias", 1000, "--output", tmp_path) == 0
    (negation,) = spacy.load(tmp_path)("She did not ring the bell, but he waited.")._.negations
    assert [span.text for span in negation.scope] == ["She did", "ring the bell, but he waited"]


def test_variants_move_the_cues_that_were_there(marked):
    sentence = marked("He saw a dog that was not:c1 his")
    sentence = replace(sentence, tags=["PRP", "VBD", *["X"] * 6], lemmas=["see"] * 8)
    variants = negated_variants([sentence], 9, seed=0)
    assert len(variants) == 2
    assert "He saw no dog that was not his" in [" ".join(variant.words) for variant in variants]
    for variant in variants:
        assert len(variant.negations) == 2
        for negation in variant.negations:
            assert all(variant.words[i] == cell for i, cell in negation.cue.items())


def test_notes_and_examples_get_silver_scopes_that_a_student_learns(
    story_file, small_encoder, root, tmp_path
):
    data = tmp_path / "data"
    assets = tmp_path / "assets"
    silver = tmp_path / "silver.jsonl"
    for folder in (data / "mtsamples", data / "aci-bench", data / "maccrobat", assets / "written"):
        folder.mkdir(parents=True)
    note = "She denies fever or chills, but has a cough. She is well.\nComplications: None."
    reserved = next(filter(is_reserved, (f"There is no rash on day {day}." for day in range(99))))
    assert not is_reserved(note)
    (data / "mtsamples/mtsamples.csv").write_text(f'transcription\n"{note}"\n"{reserved}"\n')
    (data / "aci-bench/notes.csv").write_text('id,note\n1,"He has no pain in the leg."\n')
    (data / "maccrobat/1.txt").write_text("Well.")
    (data / "maccrobat/1.ann").write_text("")
    (assets / "written/a.txt").write_text("form\t«Denies»:\\n- {-itch}\\n- {-wheeze}\n")
    (assets / "terms.txt").write_text((root / "assets/terms.txt").read_text("utf8"), "utf8")
    teacher = spacy.blank("en")
    teacher.add_pipe("negation_scope")
    teacher.to_disk(tmp_path / "teacher")
    label = ["scope", "label", "--teacher", tmp_path / "teacher"]
    assert negnap(*label, "--output", silver) == 1
    label += ["--data", data]
    assert negnap(*label, "--assets", assets, "--pairs", 0, "--output", silver) == 0
    found = {
        row["text"]: [[span["text"] for span in part] for part in row["negations"][0].values()]
        for row in read_rows(silver)
    }
    assert found == {
        "Denies:\n- itch": [["Denies"], ["itch"], ["itch"]],
        "Denies:\n- wheeze": [["Denies"], ["wheeze"], ["wheeze"]],
        note[:44]: [["denies"], ["She", "fever or chills"], ["fever", "chills"]],
        "Complications: None.": [["None"], ["Complications"], ["Complications"]],
        "He has no pain in the leg.": [["no"], ["He has", "pain in the leg"], ["pain"]],
    }
    assert negnap(*label, "--output", tmp_path / "silver.txt") == 0
    assert len(read_starsem(tmp_path / "silver.txt")) == 3

    train = ["scope", "train", story_file, "--learn-rate", 0.005, "--epochs"]
    assert negnap(*train, 1, "--encoder", small_encoder, "--output", tmp_path / "first") == 0
    further = ["--source", tmp_path / "first", "--one-pass", "--silver", silver]
    assert negnap(*train, 80, *further, "--output", tmp_path / "second") == 0
    (negation,) = spacy.load(tmp_path / "second")("Denies:\n- itch\n- wheeze")._.negations
    assert [span.text for span in negation.scope] == ["itch", "wheeze"]


def test_one_model_learns_both_conventions(story, story_file, small_encoder, tmp_path):
    text = " ".join(story[0].words)
    (tmp_path / "notes.txt").write_text("note\t" + text.replace("not ring", "«not» ⟦{-ring}⟧"))
    model = tmp_path / "model"
    output = tmp_path / "out.txt"
    train = ["scope", "train", story_file, "--one-pass", "--written", tmp_path / "notes.txt"]
    train += ["--encoder", small_encoder, "--learn-rate", 0.005, "--epochs", 150]
    assert negnap(*train, "--output", model) == 0
    (negation,) = spacy.load(model)(text)._.negations
    assert [span.text for span in negation.scope] == ["ring"]
    assert negnap("resolve", story_file, "--model", model, "--output", output) == 0
    assert read_starsem(output)[0].negations[0].scope == story[0].negations[0].scope
    with pytest.raises(NegnapError, match="Give 'notes' or 'sem'"):
        spacy.blank("en").add_pipe("negation_scope", config={"convention": "fiction"})


def test_the_bundled_model_follows_the_one_convention_that_it_is_trained_further_on(tmp_path):
    text = "There is no change in the mass."
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("negation_scope")
    as_a_note = nlp(text)
    pipe.convention = "sem"
    assert negations_as_json(nlp(text)) != negations_as_json(as_a_note)

    pipe.convention = "notes"
    nlp.initialize(lambda: [Example(nlp.make_doc(text), as_a_note)])
    nlp.to_disk(tmp_path)
    trained = spacy.load(tmp_path, config={"components.negation_scope.convention": "sem"})
    assert negations_as_json(trained(text)) == negations_as_json(as_a_note)


def test_teachers_find_the_cues_of_prose_that_repeats_no_test(
    story, story_file, scope_nlp, tmp_path
):
    teacher = tmp_path / "teacher"
    scope_nlp.to_disk(teacher)
    prose = tmp_path / "prose"
    prose.mkdir()
    lines = ["# A comment with no use.", "The vicar never came.", " ".join(story[0].words)]
    (prose / "a.txt").write_text("\n".join(lines))
    label = ["scope", "label", "--teacher", teacher, teacher, "--prose", prose]
    assert negnap(*label, "--apart-from", story_file, "--output", tmp_path / "out.txt") == 0
    (sentence,) = read_starsem(tmp_path / "out.txt")
    assert sentence.negations == [
        NegationCells({2: "never"}, {0: "The", 1: "vicar", 3: "came"}, {3: "came"})
    ]


@pytest.mark.parametrize(
    "markup, scope, event",
    [
        ("«No» {-change} in the {+mass}.", ["change"], ["change"]),
        ("«No» {-fever}, has {-cough}.", ["fever, has cough"], ["fever", "cough"]),
    ],
)
def test_a_mentions_label_overrules_the_teachers_scope(scope_nlp, bundled, markup, scope, event):
    teacher = scope_nlp.get_pipe("negation_scope").network
    labeller = SilverLabeller(teacher, bundled.get_pipe("negation_classifier"))
    (row,) = labeller([parse_markup(markup)])
    (negation,) = row["negations"]
    assert [span["text"] for span in negation["scope"]] == scope
    assert [span["text"] for span in negation["event"]] == event


def test_a_student_answers_what_it_is_sure_of_and_is_saved(scope_nlp, tmp_path):
    signs = "fever cough rash pain nausea edema chills bleeding".split()
    texts = [f"She denies {one} or {other}, but is well." for one in signs for other in signs]
    nlp = spacy.blank("en")
    pipe = nlp.add_pipe("negation_scope")
    views = (pipe.view(nlp.make_doc(text), (), use_sents=False) for text in texts * 2)
    passages = [passage for view in views for passage in view.sentences()]
    assert distil_scopes(pipe.network, passages, tolerance=0, epochs=15, seed=0) < 0.5
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("negation_scope").network.student.settings["band"] < 10
    for text in texts[::9]:
        assert negations_as_json(loaded(text)) == negations_as_json(scope_nlp(text))


def test_distil_saves_a_pipeline_and_a_bundle_with_one_student(scope_nlp, tmp_path, capsys):
    data = tmp_path / "data"
    for folder in (data / "mtsamples", data / "aci-bench"):
        folder.mkdir(parents=True)
    notes = [f"She denies {sign}." for sign in "fever cough rash pain nausea chills".split()]
    (data / "mtsamples/mtsamples.csv").write_text("\n".join(["transcription", *notes]))
    (data / "aci-bench/notes.csv").write_text("id,note\n1,He has no pain in the leg.\n")
    scope_nlp.to_disk(tmp_path / "teacher")
    # A project passes an empty value for a variable that is not set.
    options = ["--data", data, "--evaluation", "", "--epochs", 1, "--tolerance", 1]
    options += ["--output", tmp_path / "final", "--bundle", tmp_path / "bundle"]
    assert negnap("scope", "distil", tmp_path / "teacher", *options) == 0
    assert "The student passes on" in capsys.readouterr().out

    saved = spacy.load(tmp_path / "final").get_pipe("negation_scope").network
    # Where every answer may change, the narrowest band is enough.
    assert saved.student.settings["band"] == 0.5
    assert saved.student.settings["trained"]
    assert OnePassScope.from_disk(tmp_path / "bundle").to_files() == saved.to_files()
    # Without its student, the network is the teacher as it was.
    teacher = scope_nlp.get_pipe("negation_scope").network.clone()
    saved.student = teacher.student = None
    assert saved.to_files() == teacher.to_files()

    assert negnap("scope", "distil", "blank:en", *options) == 1
    assert "no scope transformer" in capsys.readouterr().err


def test_resolve_reads_notes_and_writes_offsets(tmp_path):
    notes = tmp_path / "notes.csv"
    output = tmp_path / "out.jsonl"
    notes.write_text('note_id,text\nn 1,"Café 😀.\nHe has no cough."\nn2,He is well.\n', "utf8")
    (tmp_path / "more").mkdir()
    (tmp_path / "more" / "c.txt").write_text("No rash.")
    assert negnap("resolve", notes, tmp_path / "more", "-o", output) == 0
    first, second, third = (json.loads(line) for line in output.read_text().splitlines())
    assert (first["id"], second["negations"], len(third["negations"])) == ("n 1", [], 1)
    (negation,) = first["negations"]
    assert [span["text"] for span in negation["scope"]] == ["He has", "cough"]
    for span in negation["cue"] + negation["scope"] + negation["event"]:
        assert first["text"][span["start"] : span["end"]] == span["text"]
    assert negnap("resolve", notes, "-o", tmp_path / "out.txt") == 0
    sentences = read_starsem(tmp_path / "out.txt")
    assert [sentence.document for sentence in sentences] == ["n_1", "n_1", "n2"]
    assert negnap("resolve", notes, tmp_path / "out.txt", "-o", output) == 1
    assert negnap("resolve", tmp_path / "out.txt", "-o", tmp_path / "o", "--format", "jsonl") == 0
    assert [row["id"] for row in read_rows(tmp_path / "o")] == ["n_1-0", "n_1-1", "n2-0"]


def test_the_study_stops_resumes_and_reports(story_file, small_vectors, tmp_path, capsys):
    study = ["scope", "study", "--vectors", small_vectors, "--output", tmp_path, "--seeds", 1]
    study += ["--features", "upos", "--train", story_file, "--dev", story_file]
    assert negnap(*study, "--test", story_file, "--max-runs", 1) == 0
    (first,) = (tmp_path / "runs").iterdir()
    written = first.stat().st_mtime_ns
    assert negnap(*study, "--test", story_file) == 0
    assert first.stat().st_mtime_ns == written
    assert "2 of 2 runs" in capsys.readouterr().out
    rows = [row.split(" | ") for row in (tmp_path / "table.md").read_text().splitlines()[2:]]
    assert [row[2] for row in rows] == ["unfiltered", "filtered"]
    tokens = json.loads(first.read_text())["test"]["scope_tokens"]["f"]
    assert float(rows[0][6]) == pytest.approx(100 * tokens, abs=0.01)
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    assert negnap(*study, "--test", story_file, story_file) == 1
    assert "other data or vectors" in capsys.readouterr().err
