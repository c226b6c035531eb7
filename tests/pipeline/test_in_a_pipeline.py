"""The classifier beside other components, in other processes, and in storage."""

import json
import warnings

import numpy as np
import pytest
import spacy
from spacy.tokens import Doc, Span

from spacy_negnap import InputError, NegnapWarning
from spacy_negnap.pipeline.loader import load_classifier

PATTERNS = [{"label": "FINDING", "pattern": "fever"}, {"label": "DRUG", "pattern": "aspirin"}]


def with_ruler(**config):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(PATTERNS)
    nlp.add_pipe("negation_classifier", config=config)
    return nlp


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    with_ruler(lexicon={"PREN": ["zorp"]}).to_disk(folder)
    return folder


def test_the_parent_scores_as_before_after_spawning_workers(python, tmp_path):
    (tmp_path / "program.py").write_text("""
import multiprocessing, spacy
if __name__ == "__main__":
    multiprocessing.set_start_method("spawn")
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "fever"}])
    network = nlp.add_pipe("negation_classifier").network
    network.student = None
    network.parameters()
    docs = [nlp("No new fever.")]
    docs += nlp.pipe(["No new fever."] * 2, n_process=2, batch_size=1)
    litter = [bytearray(b"\\x7f" * 2**20) for _ in range(200)]
    network._remembered.clear()
    docs.append(nlp("No new fever."))
    print(len({doc.ents[0]._.negation_score for doc in docs}), docs[-1].ents[0]._.negated)
""")
    assert python(tmp_path / "program.py").stdout.split() == ["1", "True"]


@pytest.mark.parametrize(
    "name, damage",
    [
        ("weights.safetensors", lambda content: content[:-4096] + bytes(4096)),
        ("weights.safetensors", lambda content: content[:-1]),
        ("tokenizer.json", lambda content: content.replace(b'"fever"', b'"feverr"')),
        ("network.json", lambda content: content[: len(content) // 2]),
        ("network.json", lambda content: b""),
        ("lexicon.txt", lambda content: b""),
    ],
)
def test_damage_is_refused_by_name(saved, name, damage):
    path = saved / "negation_classifier" / name
    content = path.read_bytes()
    path.write_bytes(damage(content))
    try:
        with pytest.raises(InputError, match=f"{name}: .*damaged"):
            spacy.load(saved)
    finally:
        path.write_bytes(content)


@pytest.mark.parametrize("name", ["weights.safetensors", "tokenizer.json", "network.json"])
def test_a_truncated_file_of_format_1_is_refused_by_name(root, name):
    folder = root / "tests/stored/0.1.0/pipeline/negation_classifier"
    files = {path.name: path.read_bytes() for path in folder.iterdir()}
    classifier = spacy.blank("en").add_pipe("negation_classifier")
    with pytest.raises(InputError, match=f"{name}: .*damaged"):
        classifier.from_files(files | {name: files[name][:200]}, "folder", ())


def test_two_classifiers_keep_each_others_results():
    nlp = with_ruler(ent_types=["FINDING"])
    nlp.add_pipe("negation_classifier", "drugs", config={"ent_types": ["DRUG"]})
    nlp.add_pipe("negation_classifier", "groups", config={"span_keys": ["a"], "ent_types": ["A"]})
    doc = nlp.make_doc("No fever. Takes aspirin. No rash.")
    doc.spans["a"] = [Span(doc, 7, 8, "A")]
    for _ in range(2):
        doc = nlp(doc)
        assert [span._.negated for span in [*doc.ents, *doc.spans["a"]]] == [True, False, True]


def test_a_classifier_before_the_entities_warns():
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_classifier")
    nlp.add_pipe("entity_ruler").add_patterns(PATTERNS)
    with pytest.warns(NegnapWarning, match="runs before entity_ruler"):
        nlp("No fever.")


@pytest.mark.filterwarnings("error::spacy_negnap.NegnapWarning")
def test_a_later_component_that_declares_other_results_does_not_warn_of_the_order():
    nlp = spacy.blank("en")
    nlp.add_pipe("negation_classifier")
    nlp.add_pipe("sentencizer")
    assert not nlp("No fever.").ents


def test_a_note_without_entities_does_not_warn_of_the_order():
    nlp = with_ruler()
    nlp.add_pipe("sentencizer")
    with warnings.catch_warnings():
        warnings.simplefilter("error", NegnapWarning)
        assert not nlp("All is well.").ents


def test_assess_takes_iterators_and_numpy_offsets(bundled):
    assess = bundled.get_pipe("negation_classifier").assess
    found = assess(zip(["No fever."], [np.array([[3, 8]])], strict=True))
    assert found == assess([("No fever.", [(3, 8)])]) and found[0][0].negated
    assert json.dumps(found[0][0].cue) == "[0, 2]"


def test_results_reach_json_and_come_back():
    nlp = with_ruler()
    names = ["negated", "negation_score", "negation_cue", "negation_cue_relative"]
    data = json.loads(json.dumps(nlp("Takes aspirin. Denies fever.").to_json(underscore=names)))
    values = {name: [item["value"] for item in data["underscore_span"][name]] for name in names}
    assert values["negated"] == [False, True] and values["negation_cue"] == [None, "Denies"]
    fever = Doc(nlp.vocab).from_json(data).ents[1]
    assert (fever._.negated, fever._.negation_cue.text) == (True, "Denies")


@pytest.mark.parametrize("way", ["bytes", "disk"])
def test_exclude_leaves_parts_out_and_leaves_them_unread(saved, way, tmp_path):
    source = spacy.load(saved).get_pipe("negation_classifier")

    def copy(saving, loading):
        target = spacy.blank("en").add_pipe("negation_classifier")
        if way == "bytes":
            data = source.to_bytes(exclude=saving)
            return target.from_bytes(data, exclude=loading), len(data)
        folder = tmp_path / "-".join(["copy", *saving])
        source.to_disk(folder, exclude=saving)
        size = sum(path.stat().st_size for path in folder.iterdir())
        return target.from_disk(folder, exclude=loading), size

    without_model, size = copy(["model"], ["model"])
    assert size < 1000
    assert [entry.pattern for entry in without_model.lexicon.entries] == ["zorp"]
    assert not copy([], ["lexicon"])[0].lexicon.entries
    assert not copy(["lexicon"], [])[0].lexicon.entries


def test_a_saved_pipelines_lexicon_can_be_overridden_by_a_dict(saved):
    classifier = load_classifier(saved, lexicon={"PREN": ["blarg"]})
    assert classifier.assess([("Patient blarg fever.", [(14, 19)])])[0][0].negated
