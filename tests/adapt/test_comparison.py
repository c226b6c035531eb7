"""`negnap adapt source` and `negnap adapt compare`, on tiny corpora and models."""

import csv

import pytest

from spacy_negnap.cli import main
from spacy_negnap.formats import read_rows


@pytest.fixture
def data(root, tmp_path, toy_rows):
    """A folder of small corpora, in the formats of the public ones."""
    for name in ("mtsamples", "negex", "maccrobat"):
        (tmp_path / name).mkdir()
    with (tmp_path / "mtsamples/mtsamples.csv").open("w", newline="", encoding="utf8") as file:
        notes = ([row["text"]] for row in read_rows(root / "assets/notes.jsonl"))
        csv.writer(file).writerows([["transcription"], *notes])
    kit = ["Report No.\tConcept\tSentence\tNegation"]
    for number, row in enumerate(toy_rows, 1):
        marks = []
        for index, span in enumerate(row["spans"], 1):
            word = row["text"][span["start"] : span["end"]]
            label = "Negated" if span["negated"] else "Affirmed"
            kit.append(f"{number}\t{word}\t{row['text'].replace(word, word.upper())}\t{label}")
            marks.append(f"T{index}\tSign_symptom {span['start']} {span['end']}\t{word}")
            if span["negated"]:
                marks.append(f"A{index}\tPOLARITY T{index} NEG")
        (tmp_path / f"maccrobat/{number}.txt").write_text(row["text"])
        (tmp_path / f"maccrobat/{number}.ann").write_text("\n".join(marks))
    (tmp_path / "negex/Annotations-1-120.txt").write_text("\n".join(kit))
    return tmp_path


def test_the_comparison_scores_every_stage_and_resumes(root, data, tiny_bert, semeval_checkpoint):
    common = ["--data", str(data), "--work", str(data / "work")]
    own = ["--encoder", str(tiny_bert), "--output", str(data / "source")]
    assert main(["adapt", "source", "maccrobat", *common, *own]) == 0
    assert (data / "source/negation_classifier/weights.safetensors").is_file()
    command = ["adapt", "compare", str(semeval_checkpoint), *common, "--seeds", "1"]
    command += ["--configs", str(root / "configs"), "--sentences", "40"]
    assert main([*command, "--output", str(data / "table.md")]) == 0
    table = (data / "table.md").read_text("utf8")
    # The checkpoint was trained on these very sentences, and no stage may make it forget them.
    for row in ("Source", "MLM", "NAP", "NAP, then the source's labels", "Default pre-training"):
        assert table.count(f"| {row} | 1.000 | 1.000 | 1.000 | 0% |") == 2
    assert "| 0.5 | 60 of 60 | 60 of 60 |" in table
    assert "| 0.999 | " in table
    assert "Searched: " in table
    finished = (data / "work/paper-0.json").stat().st_mtime_ns
    assert main([*command, "--output", str(data / "again.md")]) == 0
    assert (data / "again.md").read_text("utf8") == table
    assert (data / "work/paper-0.json").stat().st_mtime_ns == finished
