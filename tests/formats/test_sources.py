import gzip
import io

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from spacy_negnap.errors import InputError, NegnapError
from spacy_negnap.formats import read_rows
from spacy_negnap.formats.limits import MAX_NOTE_CHARS, MAX_ROW_CHARS
from spacy_negnap.formats.sources import Source, read_text

TEXT = "JOSÉ’S café visit:\r\nno fever, 37 °C\rdone\n"


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize(
    "codec", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
def test_every_usual_encoding_gives_the_same_text(tmp_path, codec, pack):
    path = tmp_path / "note"
    path.write_bytes(pack(TEXT.encode(codec)))
    assert read_text(path) == TEXT


PLAIN_MEGABYTE = "No rash was seen today.\n" * 45_000


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("codec", ["cp1252", "utf-8"])
def test_an_encoding_that_shows_only_after_a_megabyte_on_a_pipe(codec, pack):
    text = PLAIN_MEGABYTE + "She doesn’t have fever."
    pipe = io.BytesIO(pack(text.encode(codec)))
    pipe.seekable = lambda: False
    assert "".join(Source("x", pipe).lines()) == text


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("ok\r\nShe doesn’t have fever.".encode("mac_roman"), 2),
        ("ok\nok\nSHE DOESN’T".encode("mac_roman"), 3),
        (b"ok\n" + "café\n".encode() + b"doesn\x92t", 2),
        (b"ok\r" + "☐ fever".encode() + b" 37 \xb0C", 2),
        (b"\xef\xbb\xbfok\ndoesn\x92t", 2),
        (("café\n" + PLAIN_MEGABYTE).encode() + b"doesn\x92t", 45_002),
        (b"caf\xe9\n" + (PLAIN_MEGABYTE + "doesn’t").encode(), 45_002),
    ],
    ids=range(7),
)
def test_what_cannot_be_decoded_is_refused_with_its_line(content, line):
    with pytest.raises(InputError, match=f"x, line {line}: .*--encoding"):
        Source("x", io.BytesIO(content)).read()


def test_a_line_end_across_the_end_of_a_block():
    text = "a" * (2**20 - 1) + "\r\nb"
    assert [line[-2:] for line in Source("x", io.BytesIO(text.encode())).lines()] == ["\r\n", "b"]


@pytest.mark.parametrize(
    "text", ['<?xml version="1.0" encoding="cp1250"?><a>ą</a>', "<html><meta charset=cp1250>ą"]
)
def test_a_document_that_states_its_encoding(text):
    assert Source("x", io.BytesIO(text.encode("cp1250"))).read() == text


def test_a_character_across_the_end_of_the_first_megabyte(tmp_path):
    text = "a" * (2**20 - 1) + "’s"
    (tmp_path / "a").write_text(text, "utf8")
    assert read_text(tmp_path / "a") == text


@pytest.mark.parametrize(
    "text", ["né", "37 °C ", "“no” – 5µg ½", "Pas de fièvre.", "LESÕES, NÃO", "a’s" + "\0" * 99]
)
def test_short_windows_notes(tmp_path, text):
    (tmp_path / "a").write_bytes(text.encode("cp1252"))
    assert read_text(tmp_path / "a") == text


def test_a_named_encoding_is_used_and_checked(tmp_path):
    (tmp_path / "a").write_bytes("gorączka".encode("cp1250"))
    assert next(read_rows(tmp_path / "a", encoding="cp1250"))["text"] == "gorączka"
    with pytest.raises(InputError, match="--encoding"):
        next(read_rows(tmp_path / "a", encoding="utf-8"))
    with pytest.raises(NegnapError, match="not an encoding"):
        next(read_rows(tmp_path / "a", encoding="klingon"))


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.text(st.characters(min_codepoint=9, codec="utf-8", exclude_characters="\ufeff")),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
@example("\ud7fc", "utf-16")
def test_lines_add_up_to_the_text(text, codec):
    assert "".join(Source("x", io.BytesIO(text.encode(codec))).lines()) == text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (gzip.compress(b"no fever " * 1000, mtime=0)[:-12], "cut short"),
        (b"%PDF-1.7 no fever", "not a plain text file"),
        (bytes(range(256)) * 4, "not a plain text file"),
        ("no fever".encode("utf-16")[:-1], "not valid utf-16"),
    ],
)
def test_damaged_and_binary_files_are_refused(tmp_path, content, message):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_text(tmp_path / "a")


@pytest.mark.parametrize(
    ("name", "start", "limit"),
    [
        ("a.txt.gz", b"", MAX_NOTE_CHARS),
        ("a.jsonl.gz", b'{"text": "', MAX_ROW_CHARS),
        ("a.csv.gz", b'id,text\n1,"', MAX_ROW_CHARS),
    ],
)
def test_a_small_file_that_expands_to_10_gb_is_refused(tmp_path, name, start, limit):
    line_end = b"\n" if "csv" in name else b" "
    ten_megabytes = gzip.compress((b"a" * 99_999 + line_end) * 100)
    (tmp_path / name).write_bytes(gzip.compress(start) + ten_megabytes * 1000)
    with pytest.raises(InputError, match=f"limit of {limit:,}"):
        list(read_rows(tmp_path / name))
