"""A tiny source, and a project's workflow run without a process for each step."""

import pytest
import spacy
import weasel.cli.run
from weasel.util import parse_config_overrides

from spacy_negnap.cli import main
from spacy_negnap.formats.markup import read_markup
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.training.mention_items import fine_tune, to_items


@pytest.fixture(scope="session")
def weak_source(root, tmp_path_factory, tiny_bert):
    """A saved pipeline that finds "fever", and whose classifier has seen few examples."""
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "FINDING", "pattern": "fever"}])
    config = {"model": {"encoder": str(tiny_bert)}}
    pipe = nlp.add_pipe("negation_classifier", "mine", config=config)
    rows = list(read_markup(root / "assets/written/certainty-1.txt"))[:100]
    items = to_items(rows, Lexicon(), ["negated"], gate=True)
    fine_tune(pipe.network, items, epochs=1, batch_size=16, learn_rate=0.002, seed=0, title="")
    folder = tmp_path_factory.mktemp("weak") / "my source"
    nlp.to_disk(folder)
    return folder


@pytest.fixture
def run_project(monkeypatch, capsys):
    """Runs a workflow as `spacy project run` does, skipping included. Gives what was printed."""

    def run_here(command, capture):
        _python, option, module, *arguments = command
        assert (option, module) == ("-m", "spacy_negnap")
        status = main(arguments)
        if status != 0:
            raise SystemExit(status)

    def run(project, name="adapt", **variables):
        flags = [f"--vars.{key}={value}" for key, value in variables.items()]
        capsys.readouterr()
        weasel.cli.run.project_run(project, name, overrides=parse_config_overrides(flags))
        return capsys.readouterr().out

    monkeypatch.setattr(weasel.cli.run, "run_command", run_here)
    return run
