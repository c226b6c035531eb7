import hashlib

import pytest

from spacy_negnap.datasets.corpora import (
    read_chia,
    read_context,
    read_e3c,
    read_maccrobat,
    read_negex,
    read_notes,
    read_nubes,
    read_openi,
)
from spacy_negnap.errors import InputError, NegnapError


@pytest.fixture
def corpus(shared):
    return lambda name: shared(f"data/{name}").parent


def counts(rows):
    labels = [span["negated"] for row in rows for span in row["spans"]]
    return len(labels), sum(labels)


def mentions(rows):
    found = []
    for row in rows:
        for span in row["spans"]:
            found.append((row["text"][span["start"] : span["end"]], span["negated"]))
    return found


def test_negex_counts(corpus):
    found = [counts(read_negex(corpus("negex"), split)) for split in ("dev", "test")]
    assert found == [(1190, 261), (1175, 230)]


def test_maccrobat_counts(corpus):
    data_dir = corpus("maccrobat")
    found = [counts(read_maccrobat(data_dir, split)) for split in ("train", "dev", "test")]
    assert found == [(3292, 560), (521, 83), (915, 162)]


def test_chia_counts_and_cues(corpus):
    assert counts(read_chia(corpus("chia"), keep_exemptions=True)) == (21_616, 957)
    cues = set()
    for row in read_chia(corpus("chia")):
        for span in row["spans"]:
            if span["negated"]:
                cues.add(row["text"][span["cue"]["start"] : span["cue"]["end"]].lower())
    assert {"no", "without"} <= cues
    assert not {"except", "other than", "unless"} & cues


def test_context_counts(corpus):
    splits = [list(read_context(corpus("context"), split)) for split in ("dev", "test")]
    assert [counts(rows) for rows in splits] == [(1190, 261), (1175, 230)]
    spans = [row["spans"][0] for rows in splits for row in rows]
    totals = [
        sum(span[name] for span in spans) for name in ("historical", "hypothetical", "family")
    ]
    assert totals == [257, 56, 6]
    assert not any("uncertain" in span for span in spans)


def test_e3c_offsets_count_characters_and_findings_take_their_events_polarity(tmp_path):
    (tmp_path / "e3c/es").mkdir(parents=True)
    (tmp_path / "e3c/es/A.xml").write_text(
        '<x xmlns:c="c"><c:Sofa sofaString="😀 sin dolor dorsal&#10;tos"/>'
        '<c:EVENT begin="7" end="12" polarity="NEG"/><c:EVENT begin="20" end="23" polarity="POS"/>'
        '<c:CLINENTITY begin="7" end="19"/><c:CLINENTITY begin="3" end="6"/></x>',
        "utf8",
    )
    assert mentions(read_e3c(tmp_path, "es")) == [("dolor", True), ("tos", False)]
    assert mentions(read_e3c(tmp_path, "es", findings=True)) == [("dolor dorsal", True)]


def test_e3c_counts(corpus):
    rows = [row for language in ("es", "fr", "it") for row in read_e3c(corpus("e3c"), language)]
    assert (len(rows), counts(rows)) == (108, (5382, 391))


def test_nubes_mentions_take_the_kind_of_their_scopes_cue(tmp_path):
    (tmp_path / "nubes").mkdir()
    (tmp_path / "nubes/a.txt").write_text("sin tos ni asma , posible gripe")
    (tmp_path / "nubes/a.ann").write_text(
        "T1\tNegSynMarker 0 3\tsin\nT2\tPhrase 4 15\ttos ni asma\nT3\tDISO 4 7\ttos\n"
        "T4\tDISO 11 15\tasma\nT5\tUncertLexMarker 18 25\tposible\nT6\tDISO 26 31\tgripe\n"
        "R1\tScope Arg1:T1 Arg2:T2\nR2\tScope Arg1:T5 Arg2:T6\n"
    )
    (row,) = read_nubes(tmp_path)
    assert mentions([row]) == [("tos", True), ("asma", True), ("gripe", False)]
    assert [span["uncertain"] for span in row["spans"]] == [False, False, True]


def test_openi_reports_with_their_problems(tmp_path):
    (tmp_path / "openi").mkdir()
    (tmp_path / "openi/indiana_reports.csv").write_text(
        "uid,Problems,findings,impression\n1,Lung;Opacity;Lung,Opacity.,Stable.\n2,normal,,\n"
    )
    report = {"id": "openi-1", "text": "Opacity.\nStable.", "problems": ["Lung", "Opacity"]}
    assert list(read_openi(tmp_path)) == [report]


def test_the_kaggle_original_of_mtsamples_loses_its_repeats(tmp_path):
    (tmp_path / "mtsamples").mkdir()
    (tmp_path / "mtsamples/mtsamples.csv").write_text(
        ",description,sample_name,transcription,keywords\n0,a,b,No rash.,c\n1,a,b,,c\n"
        "2,x,y,No rash.,z\n3,a,b,Cough.,c\n"
    )
    notes = read_notes(tmp_path, "mtsamples", with_reserved=True)
    assert [row["text"] for row in notes] == ["No rash.", "Cough."]


def test_reserved_notes_are_given_only_on_request(tmp_path):
    texts = [f"Cough for {days} days." for days in range(40)]
    free = [text for text in texts if hashlib.sha1(text.encode()).hexdigest()[0] not in "01"]
    (tmp_path / "mtsamples").mkdir()
    (tmp_path / "mtsamples/mtsamples.csv").write_text("\n".join(["transcription", *texts]))
    assert [row["text"] for row in read_notes(tmp_path, "mtsamples")] == free
    assert free != texts
    assert [row["text"] for row in read_notes(tmp_path, "mtsamples", with_reserved=True)] == texts


def test_a_missing_corpus_or_split_says_what_to_do(tmp_path):
    with pytest.raises(InputError, match="negnap fetch --only negex"):
        list(read_negex(tmp_path, "dev"))
    with pytest.raises(NegnapError, match="Choose from dev, test"):
        list(read_negex(tmp_path, "train"))
