from importlib.metadata import distribution

import spacy

import spacy_negnap


def test_the_reference_names_every_export_registered_function_and_setting(root):
    nlp = spacy.blank("en")
    names = set(spacy_negnap.__all__)
    for entry in distribution("spacy_negnap").entry_points:
        if entry.group == "spacy_factories":
            names |= set(nlp.get_factory_meta(entry.name).default_config)
        if entry.group != "console_scripts":
            names.add(entry.name)
    page = (root / "docs/api.md").read_text("utf8")
    assert not [name for name in names if f"`{name}`" not in page and f"`{name}(" not in page]
