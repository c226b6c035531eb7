import json

import pytest
import spacy

from spacy_negnap import InputError, NegnapWarning
from spacy_negnap.cli import main
from spacy_negnap.lexicon import Entry, Lexicon
from spacy_negnap.lexicon.importers import import_lexicon

NEGEX = (
    "shy of\t\t[PREN]\nfizzled\t\t[POST]\nshy of words\t\t[PSEU]\n"
    "albeit\t\t[CONJ]\nmayhap\t\t[PREP]\nwhat\t\t[ODDS]\n"
)
WENG = (
    "ITEM\tCATEGORY\tEN (SV) ACTION\tNEG\nshy of\tx\tforward\tPREN\nfizzled\tx\tbackward\tPOST\n"
    "shy of words\tx\tforward\tPSEU\nalbeit\tx\tforward\tCONJ\nmayhap\tx\tforward\tPREP\n"
    "what\tx\tforward\tODDS\n"
)
QUOTED_NEGEX = "".join('"' + line.replace("\t", '","') + '","x"\n' for line in NEGEX.splitlines())
EXPECTED = [
    Entry("PREN", "shy of"),
    Entry("POSN", "fizzled"),
    Entry("PSEUDO", "shy of words"),
    Entry("TERM", "albeit"),
    Entry("PREN", "mayhap", "uncertain"),
]


def imported(tmp_path, text, encoding="utf8"):
    (tmp_path / "cues").write_bytes(text.encode(encoding))
    return import_lexicon(tmp_path / "cues")


@pytest.mark.parametrize("encoding", ["utf8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r", "\r\n"])
@pytest.mark.parametrize(
    "text", [NEGEX, QUOTED_NEGEX, WENG, "My cues\n\n" + WENG.replace("\t", ";")]
)
def test_tagged_formats(tmp_path, text, line_end, encoding):
    result = imported(tmp_path, text.replace("\n", line_end), encoding)
    assert result.entries == EXPECTED
    assert "1 x the tag 'ODDS' is unknown" in result.report()


def test_negspacy_termset(tmp_path):
    keys = ["preceding_negations", "following_negations", "pseudo_negations", "termination"]
    termset = {key: [entry.pattern] for key, entry in zip(keys, EXPECTED, strict=False)}
    assert import_lexicon(termset).entries == EXPECTED[:4]
    assert imported(tmp_path, json.dumps(termset)).entries == EXPECTED[:4]


def test_context_rules(tmp_path):
    def rule(literal, pattern=None, category="NEGATED_EXISTENCE", **more):
        return {
            "literal": literal,
            "pattern": pattern,
            "category": category,
            "direction": "FORWARD",
            **more,
        }

    rules = [
        rule(
            "shy of",
            [{"LOWER": {"IN": ["shy", "short"]}}, {"LOWER": "all", "OP": "?"}, {"LOWER": "of"}],
        ),
        rule("zilch", "zil+ch"),
        rule("wants", [{"LEMMA": "want"}], max_scope=3),
        rule("aunt", category="FAMILY"),
        rule("left", category="LATERALITY"),
    ]
    result = imported(tmp_path, json.dumps({"context_rules": rules}))
    text = "short all of, shy of, zilllch, wants, aunt, bazilch"
    cues = Lexicon(result.entries, default_cues=False).find(text)
    assert [text[cue.start : cue.end] for cue in cues] == [
        "short all of",
        "shy of",
        "zilllch",
        "wants",
    ]
    assert list(result.losses.values()) == [["rule 3"], ["rule 3"], ["rule 5"]]
    assert result.entries[-1] == Entry("PREN", "aunt", "family")


@pytest.mark.parametrize(
    "text, message",
    [
        ("zorp\n", "line 1: the entry has no label"),
        ("[PREN]\nok\n[BEFORE]\n", "line 3: 'BEFORE' is not a cue label"),
        ("[unsure PREN]\nx\n", "line 1: 'unsure' is not an attribute"),
        ("[family SELF]\nx\n", "line 1: 'SELF' is not a cue label"),
        ("[heading kin]\nx\n", "line 1: 'kin' is not a kind of section"),
        ("[PREN]\n/(/\n", "line 2: the pattern is not a regular expression"),
        ("[PREN]\nden{y|ies\n", "line 2: .* braces"),
        ('{"PREN": "no"}', "key 'PREN': this is not a list"),
        ('{"PREN": [\n', "line 2: this is not valid JSON"),
        ('{"context_rules": [{}]}', "rule 1: a ConText rule needs"),
        ("", "holds no cues"),
    ],
)
def test_bad_files_name_the_place(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        imported(tmp_path, text)


@pytest.mark.parametrize(
    "fields, message",
    [
        ({"literal": None}, "`literal` is not text"),
        ({"literal": 5}, "`literal` is not text"),
        ({"pattern": ["aunt"]}, "`pattern` is neither"),
        ({"pattern": {"LOWER": "aunt"}}, "`pattern` is neither"),
    ],
)
def test_a_context_rule_with_a_value_of_the_wrong_type_is_refused(tmp_path, fields, message):
    rule = {"literal": "aunt", "category": "FAMILY", **fields}
    with pytest.raises(InputError, match=f"rule 1: {message}"):
        imported(tmp_path, json.dumps([rule]))


@pytest.mark.parametrize("words", ["aunt", 5])
def test_a_token_whose_choices_are_not_a_list_leaves_the_literal(tmp_path, words):
    rule = {"literal": "aunt", "category": "FAMILY", "direction": "FORWARD"}
    rule["pattern"] = [{"LOWER": {"IN": words}}]
    result = imported(tmp_path, json.dumps([rule]))
    assert result.entries == [Entry("PREN", "aunt", "family")]
    assert "only its literal is kept (rule 1)" in result.report()


def test_losses_are_reported_by_the_component_and_the_command(tmp_path, capsys):
    (tmp_path / "negex.txt").write_text(NEGEX)
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_cues", config={"lexicon": str(tmp_path / "negex.txt")})
    with pytest.warns(NegnapWarning, match="line 6"):
        nlp("text")
    command = ["lexicon", str(tmp_path / "negex.txt"), "--output", str(tmp_path / "ours.txt")]
    assert main(command) == 0
    assert "line 6" in capsys.readouterr().err
    assert import_lexicon(tmp_path / "ours.txt").entries == EXPECTED
    assert main(command) == 1


@pytest.mark.parametrize(
    "name, total",
    [("negex_triggers.txt", 272), ("neg_list_complete.txt", 196), ("context_rules.json", 102)],
)
def test_published_lexicons_are_fully_accounted_for(shared, name, total):
    result = import_lexicon(shared(f"data/lexicons/{name}"))
    left_out = sum(len(places) for why, places in result.losses.items() if "left out" in why)
    assert len(result.entries) + left_out == total
    assert Lexicon(result.entries, default_cues=False).find("negative for gout")[0].label == "PREN"
