import argparse
import re
import runpy

from spacy_negnap import cli


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for child in action.choices.values():
                yield from parsers(child)


def shown(parser):
    """The arguments and commands that a parser's help lists."""
    for group in parser._action_groups:
        for action in group._group_actions:
            yield from getattr(action, "_choices_actions", [action])


def test_the_users_commands_come_first_and_the_builders_stand_apart():
    users, builders = cli.build_parser().format_help().split("commands that build models")
    command = re.compile(r"^    (\w+)", re.MULTILINE)
    assert command.findall(users) == (
        "annotate evaluate adapt teach serve resolve lexicon init package".split()
    )
    assert command.findall(builders) == "fetch corpus model calibrate scope".split()


def test_every_command_and_flag_has_help_in_one_style():
    unfit = []
    for parser in parsers(cli.build_parser()):
        assert parser.format_help()
        for action in shown(parser):
            # A phrase and not a sentence, and more than its default.
            if not action.help or re.search(r"^(?!English)[A-Z][a-z]+ |^\(|\.$", action.help):
                unfit.append(f"{parser.prog}: {action.dest}")
    assert not unfit


def test_the_reference_has_not_drifted(root):
    page = runpy.run_path(str(root / "docs/commands.py"))["page"]()
    assert (root / "docs/commands.md").read_text("utf8") == page, "Run `make docs`."
