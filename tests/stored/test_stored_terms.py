"""A `clinical_terms` component in format 1. It is never regenerated."""

from pathlib import Path

import spacy


def test_saved_terms_keep_their_labels_concepts_sections_and_exclusions():
    nlp = spacy.blank("en")
    nlp.add_pipe("clinical_terms").from_disk(Path(__file__).parent / "terms-1")
    doc = nlp("Latex gloves for a nerve block. Heart block.\nAllergies: latex")
    found = [(entity.start_char, entity.label_, entity.kb_id_) for entity in doc.ents]
    assert found == [(38, "HEART", ""), (56, "ALLERGY", "7")]
