"""What a release's user docs show still works: commands, flags, names, settings and arguments.

Each release has an interface.json, which is written by hand from its README and guides. What only
the generated list of commands shows is left out, and is free to change.
"""

import inspect
import json
import pkgutil
import re
from pathlib import Path

import pytest
import spacy

import spacy_negnap
from spacy_negnap.cli import build_parser, main

INTERFACES = sorted(Path(__file__).parent.glob("*/interface.json"))
# Where `--help` lists a flag, as in "  --terms FILE" or "  -o OUT, --output OUT".
LISTED_FLAG = re.compile(r"^  (?:-\w[^,\n]*, )?(--[\w-]+)", re.MULTILINE)


@pytest.fixture(params=INTERFACES, ids=lambda path: path.parent.name)
def interface(request):
    return json.loads(request.param.read_text("utf8"))


def assert_takes(function, arguments):
    """A call that suits `arguments`, such as "doc, *, page=False", means the same to `function`."""
    shown = inspect.signature(eval(f"lambda {arguments}: None")).parameters
    signature = inspect.signature(function)
    for position, (name, parameter) in enumerate(shown.items()):
        if parameter.kind is parameter.VAR_KEYWORD:
            signature.bind_partial(any_other_option=None)
            continue
        actual = signature.parameters[name]
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            assert actual.kind is parameter.kind, (function, name)
            assert list(signature.parameters).index(name) == position, (function, name)
        if parameter.default is not parameter.empty:
            assert actual.default == parameter.default, (function, name)
    # This fails if the function has gained an argument that must be given.
    signature.bind(**dict.fromkeys(shown))


def test_the_command_lines_are_accepted(interface):
    parser = build_parser()
    for line in interface["command_lines"]:
        _, unknown = parser.parse_known_args(line.split())
        assert unknown == [], line


def test_each_command_has_its_flags(interface, capsys):
    for command, flags in interface["flags"].items():
        with pytest.raises(SystemExit) as stopped:
            main([*command.split(), "--help"])
        assert stopped.value.code == 0, command
        listed = LISTED_FLAG.findall(capsys.readouterr().out)
        assert set(flags) - set(listed) == set(), command


def test_the_errors_and_warnings_are_exported(interface):
    for name in interface["errors"]:
        assert issubclass(getattr(spacy_negnap, name), Exception)


def test_the_functions_take_their_arguments(interface):
    for name, arguments in interface["functions"].items():
        assert_takes(pkgutil.resolve_name(name), arguments)


def test_annotate_takes_its_options(interface):
    """`spark.annotate` takes the same ones, but only a running Spark job would refuse one."""
    pytest.importorskip("pandas")
    options = interface["annotate_options"]
    mentions = spacy_negnap.annotate(["No fever."], ["fever"], **options)
    assert list(mentions["assertion"]) == ["absent"]
    # So the call above would have failed if an option had gone, whatever its value.
    with pytest.raises(ValueError, match="no_such_option"):
        spacy_negnap.annotate(["No fever."], ["fever"], no_such_option=None)


def test_the_components_keep_their_settings_and_defaults(interface):
    nlp = spacy.blank("en")
    defaults = interface["setting_defaults"]
    for factory, settings in interface["components"].items():
        config = nlp.get_factory_meta(factory).default_config
        for setting in settings:
            assert setting in config, factory
            if setting in defaults:
                assert config[setting] == defaults[setting], (factory, setting)


def test_the_registered_functions_take_their_arguments(interface):
    for registry, functions in interface["registries"].items():
        for name, arguments in functions.items():
            assert_takes(spacy.registry.get(registry, name), arguments)
