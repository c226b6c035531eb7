r"""A small grammar whose templates expand to two texts at once.

A file holds rules, `name = one|two`. Indented lines add more alternatives.

    [a|b|]    one of these, the same in both texts
    [a~b]     `a` in the first text and `b` in the second
    @name     an expansion of a rule
    $name     the same expansion throughout a pair; `$name2` is a second such variable
    $name#2   the second field of that expansion, where `¦` parts the fields
    \n \t \s  line break, tab, space; a backslash before any other character escapes it
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import NamedTuple

from ....errors import InputError

GRAMMAR = Path(__file__).parent / "grammar"

_TOKEN = re.compile(r"\\.|@[a-z_]+|\$[a-z_]+\d?(?:#\d)?|[\[\]|~]|[^\\@$\[\]|~]+|.")
_RULE = re.compile(r"([a-z_]+) =(.*)")
_ESCAPES = {"n": "\n", "t": "\t", "s": " "}
_REDRAWS = 8


class Choice(NamedTuple):
    options: list["Template"]


class Contrast(NamedTuple):
    first: "Template"
    second: "Template"


class Reference(NamedTuple):
    rule: str
    variable: str = ""
    part: int = 0


Template = list[str | Choice | Contrast | Reference]
Rules = dict[str, list[Template]]


def read_rules(*paths: Path) -> Rules:
    rules: Rules = {}
    for path in paths:
        options = None
        for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
            if not line.strip() or line.startswith("#"):
                continue
            try:
                if (rule := _RULE.fullmatch(line)) and rule[1] not in rules:
                    options = rules[rule[1]] = []
                    line = rule[2]
                elif options is None or not line.startswith(" "):
                    raise ValueError("this is neither a new rule nor an indented line")
                if line.strip():
                    options += _parse(iter(_TOKEN.findall(line.strip())), nested=False).options
            except ValueError as error:
                fix = "Write it as: name = one|[two|three] @other_rule"
                raise InputError(path, f"line {number}", str(error), fix) from None
    return rules


def _parse(tokens: Iterator[str], *, nested: bool) -> Choice:
    options: list[Template] = [[]]
    separators = []
    for token in tokens:
        if token == "]":
            if not nested:
                raise ValueError("a bracket is not opened")
            break
        if token in ("|", "~"):
            options.append([])
            separators.append(token)
        else:
            options[-1].append(_parse(tokens, nested=True) if token == "[" else _leaf(token))
    else:
        if nested:
            raise ValueError("a bracket is not closed")
    if "~" not in separators:
        return Choice(options)
    if separators.count("~") > 1:
        raise ValueError("a contrast has more than two sides")
    split = separators.index("~") + 1
    return Choice([[Contrast([Choice(options[:split])], [Choice(options[split:])])]])


def _leaf(token: str) -> str | Reference:
    if token[0] == "\\":
        return _ESCAPES.get(token[1:], token[1:])
    if token[0] == "@":
        return Reference(token[1:])
    if token[0] == "$":
        variable, _, part = token[1:].partition("#")
        return Reference(variable.rstrip("0123456789"), variable, int(part or 1) - 1)
    return token


@dataclass
class Expansion:
    """The drawing of one pair. No term from the vocabulary repeats or contains another."""

    rules: Rules
    vocabulary: Rules
    random: Random
    _variables: dict[str, tuple[str, str]] = field(default_factory=dict)
    _terms: list[str] = field(default_factory=list)

    def expand(self, template: Template) -> tuple[str, str]:
        pieces = [self._node(node) for node in template]
        return "".join(piece[0] for piece in pieces), "".join(piece[1] for piece in pieces)

    def rule(self, name: str) -> tuple[str, str]:
        if name in self.rules:
            return self.expand(self.random.choice(self.rules[name]))
        for _ in range(_REDRAWS):
            term = self.expand(self.random.choice(self.vocabulary[name]))[0]
            if not any(term in used or used in term for used in self._terms):
                break
        self._terms.append(term)
        return term, term

    def _node(self, node: str | Choice | Contrast | Reference) -> tuple[str, str]:
        if isinstance(node, str):
            return node, node
        if isinstance(node, Choice):
            return self.expand(self.random.choice(node.options))
        if isinstance(node, Contrast):
            return self.expand(node.first)[0], self.expand(node.second)[1]
        if not node.variable:
            return self.rule(node.rule)
        if node.variable not in self._variables:
            self._variables[node.variable] = self.rule(node.rule)
        first, second = self._variables[node.variable]
        return first.split("¦")[node.part], second.split("¦")[node.part]
