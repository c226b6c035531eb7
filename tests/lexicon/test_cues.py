import random
import shutil
import unicodedata
from pathlib import Path

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_negnap import InputError
from spacy_negnap.lang import languages, load_language
from spacy_negnap.lexicon import Entry, Lexicon
from spacy_negnap.lexicon.entries import format_entries, parse_entries
from spacy_negnap.lexicon.lexicon import default_entries
from spacy_negnap.pipeline.cues import cues_of
from spacy_negnap.text.contexts import find_contexts, find_cues

LEXICON = Lexicon()
STORED = Path(__file__).parents[1] / "stored"


def found(text, lexicon=LEXICON):
    return [(text[cue.start : cue.end], cue.label) for cue in find_cues(text, lexicon)]


@pytest.mark.parametrize(
    "text, expected",
    [
        ("She DENIES pain", [("DENIES", "PREN")]),
        ("no  evidence\nof mass", [("no  evidence\nof", "PREN")]),
        ("Gout has been ruled-out.", [("has been ruled-out", "POSN")]),
        ("4.No ascites", [("No", "PREN")]),
        ("asthma.no wheeze", [("no", "PREN")]),
        ("doesn’t cough, didnt vomit", [("doesn’t", "PREN"), ("didnt", "PREN")]),
        ("w/o rub, nil thrill", [("w/o", "PREN"), ("nil", "PREN")]),
        ("HCV-ve", [("-ve", "POSN")]),
        ("Snoring: No", [("No", "POSN")]),
        ("Lungs: no rales", [("no", "PREN")]),
        ("Gout: no\nChange in weight: yes", [("no", "POSN")]),
        ("Cannot be ruled out", [("Cannot be ruled out", "PSEUDO")]),
        ("none other than a cold", [("none", "POSN"), ("other than", "TERM")]),
        ("[ ] gout [x] acne", [("[ ]", "UNTICKED"), ("[x]", "AFFIRM")]),
        ("Notable nodule, a knot, another canon, NO2, 37°C, 0.5 mg, N/V", []),
        ("Nonetheless she is nontender", [("nontender", "SELF")]),
        ("nonspecific pain", [("nonspecific", "PSEUDO")]),
        ("Gout\t\t no", [("no", "POSN")]),
        ("İİ no rash", [("no", "PREN")]),
    ],
)
def test_matches(text, expected):
    assert found(text) == expected


def test_every_phrase_matches_in_any_case_and_spacing():
    rng = random.Random(0)
    for entry in default_entries(LEXICON.language):
        if entry.is_heading:
            continue
        phrases = list(entry.phrases(LEXICON.language))
        for phrase in rng.sample(phrases, min(3, len(phrases))):
            typed = rng.choice([" ", "  ", "\n"]).join(phrase.upper().split())
            if len(typed) == len(typed.lower()):
                spans = [
                    (cue.start, cue.end)
                    for cue in LEXICON.find_all(f"x, {typed} y")
                    if cue.attribute == entry.attribute
                ]
                assert spans == [(3, 3 + len(typed))], phrase


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.lists(
        st.sampled_from([*"no not İ ß - ☐ : . denies out ruled 😀".split(), " ", "\n", "\r\n"])
    )
)
def test_cues_are_ordered_and_within_the_text(parts):
    text = "".join(parts)
    edges = [edge for cue in find_cues(text, LEXICON) for edge in (cue.start, cue.end)]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)


def test_a_users_pseudo_cue_beats_a_longer_cue():
    lexicon = Lexicon([Entry("PSEUDO", "no evidence")])
    assert found("no evidence of gout", lexicon) == [("no evidence", "PSEUDO")]


def test_entries_survive_being_written():
    entries = [Entry("PREN", "#none"), Entry("PREN", "[neg]"), Entry("POSN", r"/\bx+\b/")]
    lexicon = Lexicon(parse_entries(format_entries(entries).splitlines(), "f"), default_cues=False)
    assert found("#none [neg] xx no", lexicon) == [
        ("#none", "PREN"),
        ("[neg]", "PREN"),
        ("xx", "POSN"),
    ]


def test_a_comment_may_follow_an_entry_or_a_section():
    lines = ["[PREN] # ours", "shrugs off  # ours", "/zil+ch #1/  # ours", "sans #", r"nix \# of"]
    lexicon = Lexicon(parse_entries(lines, "f"), default_cues=False)
    cues = ["shrugs off", "zilch #1", "sans #", "nix # of"]
    assert found(", ".join(cues), lexicon) == [(cue, "PREN") for cue in cues]
    assert parse_entries(format_entries(lexicon.entries).splitlines(), "f") == lexicon.entries


def test_a_patterns_cue_is_the_first_group_that_took_part():
    lexicon = Lexicon([Entry("PREN", "/(lacks)( any)|(wants)/")], default_cues=False)
    assert found("lacks any, wants", lexicon) == [("lacks", "PREN"), ("wants", "PREN")]


def test_a_language_with_no_folder_has_only_symbols_and_the_users_cues():
    lexicon = Lexicon([Entry("PREN", "ei ole")], language="fi")
    assert found("no, ei ole, ☐", lexicon) == [("ei ole", "PREN"), ("☐", "UNTICKED")]


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize(
    "cue", ["négatif", "NEGATIF", "aucun œdème", "aucun oedeme", "écarté", "n’", "pas d'"]
)
def test_accents_ligatures_and_elisions(form, cue):
    phrases = ["négatif", "aucun œdème", r"/\b(écarté)/", "n'", "pas {de|d'}"]
    lexicon = Lexicon([Entry("PREN", phrase) for phrase in phrases], language="fi")
    text = unicodedata.normalize(form, f"Été à Große {cue} été, n")
    assert found(text, lexicon) == [(unicodedata.normalize(form, cue), "PREN")]


def test_a_macron_is_shorthand_and_no_accent():
    assert found("Ann's s\u0304 fever") == [("s\u0304", "PREN")]


@pytest.mark.parametrize("code, expected", [("xx", ["No", "☐"]), ("fi", ["☐"])])
def test_the_component_follows_the_pipelines_language(code, expected):
    nlp = spacy.blank(code)
    nlp.add_pipe("negation_cues")
    doc = nlp("No fever ☐ rash")
    assert [span.text for span in doc.spans["negation_cues"]] == expected


@pytest.mark.parametrize("code", languages())
def test_a_languages_own_files_pass_the_checks_of_a_users(code):
    language = load_language(code)
    checked = []
    for path in language.lexicon_files:
        count_before = len(checked)
        checked += parse_entries(path.read_text("utf8").splitlines(), path, check=True)
        assert len(checked) > count_before, path
    assert checked == default_entries(language)


def test_merging_tokens_keeps_the_cues():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "chest pain"}])
    for name in ("negation_cues", "merge_entities", "negation_classifier"):
        nlp.add_pipe(name)
    for text in ("chest pain: denies", "chest pain: denies\nCough: yes"):
        (mention,) = nlp(text).ents
        assert mention._.negated is True
        assert mention._.negation_cue.text == "denies"


def cues_pipe(lexicon=None):
    return spacy.blank("en").add_pipe("negation_cues", config={"lexicon": lexicon})


@pytest.mark.parametrize("name", ["lexicon.txt", "lexicon.json"])
@pytest.mark.parametrize("bytes_kept", [None, 0, 9])
def test_a_damaged_saved_lexicon_is_refused(tmp_path, name, bytes_kept):
    cues_pipe({"PREN": ["zorp"]}).to_disk(tmp_path)
    path = tmp_path / name
    if bytes_kept is None:
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:bytes_kept])
    with pytest.raises(InputError, match=f"{name}: this file is missing, damaged"):
        cues_pipe().from_disk(tmp_path)


def test_a_number_sign_saved_in_format_1_is_no_comment(tmp_path):
    shutil.copy(STORED / "0.1.0/pipeline/negation_classifier/lexicon.json", tmp_path)
    (tmp_path / "lexicon.txt").write_text("[PREN]\nzorp # of\n{}#blit\n")
    lexicon = cues_pipe().from_disk(tmp_path).user_lexicon.lexicon
    assert found("zorp, zorp # of, #blit", lexicon) == [("zorp # of", "PREN"), ("#blit", "PREN")]


def test_a_lexicon_saved_in_format_2_reaches_the_contexts():
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_cues").from_disk(STORED / "lexicon-2")
    doc = nlp("Kith: zorp # 2 mayhap gout")
    assert [span.text for span in doc.spans["negation_cues"]] == ["zorp # 2"]
    ((context, *_),) = find_contexts(doc.text, [(22, 26)], cues_of(doc))
    assert context.section == "family_history"
    assert [(cue.label, cue.custom, cue.attribute) for cue in context.cues] == [
        ("PREN", True, "family"),
        ("PREN", True, "negated"),
        ("PREN", True, "uncertain"),
    ]


def test_the_lexicon_can_be_excluded(tmp_path):
    pipe = cues_pipe({"PREN": ["zorp"]})
    assert b"zorp" not in pipe.to_bytes(exclude=["lexicon"])
    loaded = cues_pipe().from_bytes(pipe.to_bytes(), exclude=["lexicon"])
    assert loaded.user_lexicon.lexicon.entries == []
    pipe.to_disk(tmp_path, exclude=["lexicon"])
    assert not list(tmp_path.iterdir())


def test_component_sets_spans_and_replaces_them():
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_cues")
    doc = nlp(nlp("Denies fever. Gout was ruled out."))
    spans = [(span.text, span.label_) for span in doc.spans["negation_cues"]]
    assert spans == [("Denies", "PREN"), ("was ruled out", "POSN")]
    assert not nlp("").spans["negation_cues"]


@pytest.mark.parametrize("factory", ["negation_cues", "negation_classifier"])
def test_users_cues_are_saved_and_can_be_overridden(tmp_path, factory):
    folder = tmp_path / "mine"
    folder.mkdir()
    (folder / "cues.txt").write_text("[PREN]\nzorp\n")
    nlp = spacy.blank("en")
    nlp.add_pipe(factory, config={"lexicon": str(folder / "cues.txt")})
    nlp.to_disk(tmp_path / "saved")
    shutil.rmtree(folder)
    saved = spacy.load(tmp_path / "saved").get_pipe(factory)
    assert found("zorp blit", saved.user_lexicon.lexicon) == [("zorp", "PREN")]
    override = {"components": {factory: {"lexicon": [{"POSN": ["blit"]}]}}}
    changed = spacy.load(tmp_path / "saved", config=override).get_pipe(factory)
    assert found("zorp blit", changed.user_lexicon.lexicon) == [("blit", "POSN")]


def test_a_missing_lexicon_is_an_error():
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_cues", config={"lexicon": "nowhere.txt"})
    with pytest.raises(InputError, match="nowhere.txt: there is no such lexicon"):
        nlp("No fever.")
