"""spaCy's own checks accept each of the training configs."""

from pathlib import Path

import numpy
import pytest
import spacy
import srsly
from spacy.cli.debug_config import debug_config
from spacy.cli.debug_data import debug_data

from spacy_negnap.formats.starsem import format_starsem
from spacy_negnap.types import NegationCells, Sentence

CONFIGS = sorted((Path(__file__).parent.parent / "configs").glob("*.cfg"))
TRAINING_CONFIGS = [path for path in CONFIGS if "[nlp]" in path.read_text()]
WORDS = ["fever", "cough", "rash", "pain"]


@pytest.fixture(scope="module")
def files(tmp_path_factory, toy_rows):
    """A corpus of mentions, one of scopes, and vectors. spaCy asks for a hundred examples."""
    folder = tmp_path_factory.mktemp("debug")
    srsly.write_jsonl(folder / "mentions.jsonl", toy_rows)
    sentences = []
    for word in WORDS * 25:
        negation = NegationCells({0: "No"}, {1: word})
        sentences.append(Sentence(["No", word], [negation], ["DT", "NN"]))
    (folder / "scopes.txt").write_text(format_starsem(sentences))
    nlp = spacy.blank("en")
    for word in WORDS:
        nlp.vocab.set_vector(word, numpy.ones(4, "float32"))
    nlp.to_disk(folder / "vectors")
    return folder


@pytest.mark.parametrize("config", TRAINING_CONFIGS, ids=lambda path: path.stem)
def test_spacy_debug_accepts_it(config, files, tiny_bert, capsys):
    text = config.read_text()
    corpus = str(files / ("scopes.txt" if "ScopeCorpus" in text else "mentions.jsonl"))
    overrides = {"paths.train": corpus, "paths.dev": corpus}
    if "ScopeBiLSTM" in text:
        overrides["paths.vectors"] = str(files / "vectors")
    elif "ScopeTransformer" in text:
        overrides["components.negation_scope.model.name"] = str(tiny_bert)
    else:
        overrides["vars.encoder"] = str(tiny_bert)
    debug_config(config, overrides=overrides, show_funcs=True, show_vars=True)
    debug_data(config, config_overrides=overrides, silent=False)
    printed = capsys.readouterr().out
    assert "Config is valid" in printed
    assert "Pipeline can be initialized with data" in printed
