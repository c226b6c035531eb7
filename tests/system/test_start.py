"""What a program pays for having the package installed, and what it gets by using it."""

import json
import os

import pytest
import spacy

PROGRAM = """
import json, os, sys
from importlib.metadata import distribution

# The modules that register something to run at a fork.
hooks = []
register = os.register_at_fork
def record(**calls):
    hooks.append(sys._getframe(1).f_globals["__name__"])
    register(**calls)
os.register_at_fork = record

import spacy
from spacy.tokens.underscore import Underscore

def ours(names):
    return sorted(name for name in names if name.startswith("spacy_negnap"))

def state():
    extensions = [
        *Underscore.doc_extensions, *Underscore.span_extensions, *Underscore.token_extensions
    ]
    return {
        "modules": ours(sys.modules),
        "hooks": ours(hooks),
        "extensions": [name for name in extensions if "negat" in name],
        "heavy": sorted({"onnx", "onnxruntime", "openpyxl", "matplotlib"} & set(sys.modules)),
    }

nlp = spacy.blank("en")
nlp.add_pipe("sentencizer")
for entry in distribution("spacy_negnap").entry_points:
    if entry.group != "console_scripts":
        entry.load()
before = state()
nlp.add_pipe("negation_scope")
print(json.dumps([before, state()]))
"""


def test_nothing_global_happens_until_a_component_is_made(python):
    before, after = json.loads(python("-c", PROGRAM).stdout)
    modules = ["spacy_negnap", "spacy_negnap.registry", "spacy_negnap.types"]
    assert before == {"modules": modules, "hooks": [], "extensions": [], "heavy": []}
    # Once a component is made, the same probes do find what they look for.
    assert after["hooks"]
    assert "negations" in after["extensions"]


@pytest.mark.parametrize(
    ("given", "kept", "is_switched_off"), [(None, "1", True), ("1", "1", True), ("0", "0", False)]
)
def test_the_telemetry_switch_is_set_unless_the_user_has_set_it(
    given, kept, is_switched_off, monkeypatch
):
    def label():
        spacy.blank("en").add_pipe("negation_classifier").assess([("No rash.", [(3, 7)])])

    # The runtime reads the switch once, so after this nothing below can turn telemetry on.
    label()
    calls = []
    monkeypatch.setattr("onnxruntime.disable_telemetry_events", lambda: calls.append("off"))
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY")
    if given:
        monkeypatch.setenv("ORT_DISABLE_TELEMETRY", given)
    label()
    assert os.environ["ORT_DISABLE_TELEMETRY"] == kept
    assert bool(calls) == is_switched_off
