"""Writes commands.md from the parser of `negnap`. `make docs` runs it."""

import argparse
from pathlib import Path

from spacy_negnap.cli import build_parser
from spacy_negnap.cli._help import help_with_default, placeholder

OPENING = """# Commands

This page lists every command and option of `negnap`, which is also `python -m spacy_negnap`. It is
made from the parser by `make docs`. A command ends with status 0 when it has worked, 1 when it has
printed a fault that you can put right, and 2 when its arguments are wrong.
"""
# Groups of options that several commands have. They are listed once, at the end.
SHARED = {"model": "Model options", "reading": "Reading options"}


def children(parser):
    """Each command below a parser, with its line of help."""
    for group in parser._action_groups:
        for action in group._group_actions:
            if isinstance(action, argparse._SubParsersAction):
                for command in action._choices_actions:
                    yield action.choices[command.dest], command.help


def arguments(group):
    """The arguments of a group that `--help` shows, less `--help` itself and any commands."""
    hidden = (argparse._HelpAction, argparse._SubParsersAction)
    return [
        action
        for action in group._group_actions
        if not isinstance(action, hidden) and action.help != argparse.SUPPRESS
    ]


def spelled(action):
    """An argument as it is typed, such as `-o, --output PATH`."""
    if action.choices:
        value = "|".join(action.choices)
    elif action.metavar:
        value = action.metavar
    elif action.option_strings:
        value = placeholder(action)
    else:
        value = action.dest.upper()
    shapes = {0: "", "+": f"{value}...", "*": f"[{value}...]", "?": f"[{value}]"}
    return f"{', '.join(action.option_strings)} {shapes.get(action.nargs, value)}".strip()


def sentence(text):
    return text[0].upper() + text[1:].rstrip(".") + "."


def table(header, rows):
    lines = []
    for row in [header, ["---"] * len(header), *rows]:
        cells = [cell.replace("|", "\\|") for cell in row]
        lines.append(f"| {' | '.join(cells)} |\n")
    return "".join(lines)


def options(actions):
    rows = []
    for action in actions:
        meaning = help_with_default(action)
        if action.required and action.option_strings:
            meaning += " (required)"
        rows.append((f"`{spelled(action)}`", meaning))
    return table(["Argument", "Meaning"], rows)


def link(title):
    return f"[{title}](#{title.lower().replace(' ', '-')})"


def sections(parser, summary, shared_groups):
    """The paragraphs of a command and of its steps. Its shared groups go into `shared_groups`."""
    yield f"{'#' * len(parser.prog.split())} {parser.prog}\n"
    yield sentence(parser.description or summary) + "\n"
    if parser.epilog:
        yield f"```sh\n{parser.epilog.removeprefix('example: ')}\n```\n"
    own = []
    links = []
    for group in parser._action_groups:
        if group.title in SHARED:
            shared_groups[SHARED[group.title]] = group
            links.append(link(SHARED[group.title]))
        else:
            own += arguments(group)
    if own:
        yield options(own)
    if links:
        yield f"It also takes: {', '.join(links)}.\n"
    for step, about in children(parser):
        yield from sections(step, about, shared_groups)


def page():
    commands = list(children(build_parser()))
    index = [(link(command.prog), about) for command, about in commands]
    parts = [OPENING, table(["Command", "Job"], index)]
    shared_groups = {}
    for command, about in commands:
        parts += sections(command, about, shared_groups)
    for title, group in shared_groups.items():
        parts.append(f"## {title}\n")
        if group.description:
            parts.append(f"{group.description}\n")
        parts.append(options(arguments(group)))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(page(), "utf8")
