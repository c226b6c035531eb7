import pytest

from spacy_negnap.errors import InputError
from spacy_negnap.formats.markup import read_scope_markup
from spacy_negnap.project import project_template

OLD = "[It is «not» *unfit] .\r\n[It is] not [*«un»fit] .\r\n\r\nIt is {fit} .\r\n"
NEW = "# Mine\na\t⟦It is «not» {-unfit}⟧ .\r\na\t⟦It is⟧ not ⟦{-«un»fit}⟧ .\r\n\nb\tIt is fit ."


def read(tmp_path, text):
    (tmp_path / "examples.txt").write_bytes(text.encode("utf-8-sig"))
    return read_scope_markup([tmp_path])


def words_of(negation, text):
    return {
        part: [text[span["start"] : span["end"]] for span in spans]
        for part, spans in negation.items()
    }


@pytest.mark.parametrize("text, last", [(OLD, "It is {fit} ."), (NEW, "It is fit .")])
def test_gaps_affixes_and_repeated_sentences(tmp_path, text, last):
    both, plain = read(tmp_path, text)
    assert both["text"] == "It is not unfit ."
    assert [words_of(negation, both["text"]) for negation in both["negations"]] == [
        {"cue": ["not"], "scope": ["It is not unfit"], "event": ["unfit"]},
        {"cue": ["un"], "scope": ["It is", "unfit"], "event": ["unfit"]},
    ]
    assert (plain["text"], plain["negations"]) == (last, [])


@pytest.mark.parametrize("line", ["[«no» rash", "«no» rash]", "[no rash]", "[«no» [rash]]", "«no"])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(InputError, match=r"examples.txt.*line 2"):
        read(tmp_path, f"Fine .\n{line}\n")


def test_an_empty_folder_or_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"no \.txt file"):
        read_scope_markup([tmp_path])
    with pytest.raises(InputError, match=r"examples.txt.*no sentences"):
        read(tmp_path, "\n")


def test_each_written_event_lies_in_its_scope():
    folder = project_template() / "assets" / "scope"
    rows = read_scope_markup([folder, folder / "sem"])
    assert len(rows) > 400
    negations = [negation for row in rows for negation in row["negations"]]
    for negation in negations:
        for event in negation["event"]:
            assert any(part["start"] <= event["start"] < part["end"] for part in negation["scope"])
