import pickle
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_negnap.lexicon import Lexicon
from spacy_negnap.lexicon.entries import parse_entries
from spacy_negnap.text.contexts import find_contexts
from spacy_negnap.text.lines import unwrap
from spacy_negnap.text.sections import find_sections

LEXICON = Lexicon()
KINDS = {
    "past": "past_history",
    "kin": "family_history",
    "exam": "examination",
    "plan": "plan",
    "imp": "assessment",
    "meds": "medications",
    "hpi": "present_illness",
    "other": "other",
    "none": None,
}


def check(marked, lexicon=LEXICON):
    """Each <kind> in the text stands for a mention in a section of that kind."""
    kinds = [KINDS[name] for name in re.findall(r"<(\w+)>", marked)]
    text = re.sub(r"<\w+>", "gout", marked)
    mentions = [found.span() for found in re.finditer("gout", text)]
    contexts = find_contexts(text, mentions, lexicon, gate=False)
    found = {index: p.context.section for p in contexts for index in p.mention_indices}
    assert [found[index] for index in range(len(kinds))] == kinds


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("case", [str, str.upper, str.lower])
@pytest.mark.parametrize(
    "form",
    [
        "{}: ",
        "{}:\n",
        "{} :-\n",
        "{}\n",
        "{}\n\n",
        "{}\n-------\n",
        "{}\n=====\n- ",
        "## {}\n",
        "**{}**\n",
        "**{}:** ",
        "=== {} ===\n",
        "[{}]\n",
        "{} - ",
        "{}\t",
        "  {}:\n    1. ",
    ],
)
def test_headings_in_any_form(form, case, line_end):
    for names in (("Past medical history", "Family History", "Plan"), ("PMHx", "FHx", "Recs")):
        parts = zip(names, ("past", "kin", "plan"), strict=True)
        text = "<none>.\n" + "".join(f"{form.format(case(n))}<{kind}>\n" for n, kind in parts)
        check(text.replace("\n", line_end))


@pytest.mark.parametrize(
    "marked",
    [
        "FAMILY HISTORY: , <kin>.,<kin>.,PHYSICAL EXAMINATION,HEENT:  <exam>.,PLAN:,1. <plan>.",
        "PMH: <past> in 2004. FHx: <kin> A/P: <imp>",
        "Seen for <none> Past Medical History: <past> FAMILY HISTORY: <kin>",
        "seen for <none> pmh: <past>",
        "1. FAMILY HISTORY\n<kin>\n2. PLAN\n<plan>",
        "PAST OCULAR HISTORY: <past>\nSHX/FHX: <kin>\nPMH/PSH: <past>",
        "Past medical history (from the GP):\n<past>",
        "S: <hpi>\nO: <exam>\nA: <imp>\nP: <plan>",
        "PMH: <past>\nO/E some <exam>\nImp ?<imp>. Then <none>",
    ],
)
def test_headings_that_are_run_in_or_reworded(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "FAMILY HISTORY: <kin>.,HOBBIES: , <other>.",
        "FAMILY HISTORY: <kin>. HOBBIES: <other>.",
        "FAMILY HISTORY\n\nHas <kin>.\n\nHOBBIES AT HOME\n\nHas <other>.",
        "Family history:\n- <kin>\nHobbies:\n- <other>",
        "Family History\n<kin>\n\nHobbies\n<other>",
        "Family history\n------\n<kin>\nHobbies\n------\n<other>",
        "PMH: <past>\nToday: <other>",
        "PHYSICAL EXAM:\nHEENT: <exam>\n\nWIDGET READINGS:\n<other>",
    ],
)
def test_a_heading_that_we_do_not_know_ends_a_section(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "PHYSICAL EXAM:,HEENT:  <exam>.,DIGITS AND NAILS:  <exam>.,IMPRESSION:,<imp>",
        "FAMILY HISTORY:\nMOTHER: <kin>\nFATHER: <kin>\nPLAN: <plan>",
        "FHx: Mother: <kin>. Maternal aunt: <kin>.",
        "Family history:\nDiabetes: mother\nCancer: <kin>",
        "Past history:\n  Cardiac:\n    <past>\n  Tropical:\n    <past>",
        "PAST HISTORY\n\nMedical\n<past>.\n\nSurgical\n<past>.",
        "Family history:\nShe denies the following:\n- <kin>",
        "PLAN\n\nAsthma\n- Medications: <meds>\n- Review <plan>\n\nAcne\n- <plan>",
        "PMH:\n- <past>\n- Allergies\n- <past>",
        "PMH\n\nCOPD\n\nGERD\n\n<past>",
    ],
)
def test_sub_headings_and_items_do_not_end_a_section(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "PMH: <past>\n\nToday she has <none>.",
        "PMH:\n<past>\n\n<past>",
        "HPI: " + "She has been unwell for some days. " * 5 + "\n\nNow <hpi>.",
    ],
)
def test_a_short_field_ends_at_a_blank_line(marked):
    check(marked)


@pytest.mark.parametrize(
    "marked",
    [
        "Her family history is notable. She has <none>.",
        "Family history of asthma. She has <none>.",
        "There is no change in\nmedications\nor in her <none>.",
        "We went over her past medical history: it is long. She has <none>.",
        "Q: Any pain?\nA: Yes, from <none>",
        "T: 98 P: 90 with <none>",
    ],
)
def test_heading_words_in_prose_are_no_heading(marked):
    check(marked)


def test_users_add_headings():
    entries = parse_entries(["[heading family_history]", "kith and kin", "background"], "f")
    lexicon = pickle.loads(pickle.dumps(Lexicon(entries, default_cues=False)))
    check("KITH & KIN\n<kin>\nPMH: <past>\nBackground: <kin>", lexicon)


def test_a_context_knows_its_heading():
    text = "Fever. Family History: none, PLAN: rest"
    (placed,) = find_contexts(text, [(23, 27)], LEXICON, gate=False)
    assert text[slice(*placed.heading)] == "Family History"
    assert placed.context.text == "Family History: none,"


PARTS = ["PMH", "Plan", "HOBBIES", "Mother", "O/E", "gout", "İ", "---", "1.", "#", "(", *":,.-"]


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(st.sampled_from([*PARTS, ":", " ", " ", "\n", "\n", "\t"]), max_size=40))
def test_sections_are_ordered_and_within_the_text(parts):
    text = "".join(parts)
    sections = find_sections(unwrap(text), LEXICON)
    edges = [0, *(edge for section in sections for edge in section[:2]), len(text)]
    assert edges == sorted(edges)
    assert all(text[section.heading[0]].isalpha() for section in sections)
    mentions = [(index, index + 1) for index in range(len(text)) if text[index].strip()]
    contexts = find_contexts(text, mentions, LEXICON, gate=False)
    assert sum(len(placed.mention_indices) for placed in contexts) == len(mentions)


def test_an_answer_is_no_part_of_the_heading_that_follows_it_on_the_line():
    text = "COMPLICATIONS:  None    FINAL DIAGNOSIS:  polyp"
    (placed,) = find_contexts(text, [(42, 47)], LEXICON, gate=False)
    assert placed.context.text == "FINAL DIAGNOSIS:  polyp"


@pytest.mark.parametrize(
    "name, kind",
    [
        ("Active Problem List", "problem_list"),
        ("Discharge Labs", "results"),
        ("Followup Instructions", "instructions"),
        ("Reason for this examination", "indication"),
        ("MEDICATIONS AT HOME", "medications"),
        ("Major Surgical or Invasive Procedure", "procedure"),
    ],
)
def test_a_common_heading_is_known_with_no_colon(name, kind):
    assert [section.kind for section in find_sections(f"{name}\ngout", LEXICON)] == [kind]


@pytest.mark.parametrize("letter", ["(A)", "(b)", "(ii)"])
def test_a_list_letter_alone_before_a_colon_is_no_heading(letter):
    check(f"PLAN: send the swab, {letter}: <plan>")
