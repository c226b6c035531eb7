r"""A small grammar whose templates expand to two texts at once.

A file holds rules, `name = one|two`. Indented lines add more alternatives.

    [a|b|]    one of these, the same in both texts
    [a~b]     `a` in the first text and `b` in the second
    @name     an expansion of a rule
    $name     the same expansion throughout a pair; `$name2` is a second such variable
    $name#2   the second field of that expansion, where `¦` separates the fields
    \n \t \s  line break, tab, space; a backslash before any other character escapes it
"""

import re
from collections.abc import Iterator
from pathlib import Path
from random import Random
from typing import NamedTuple

from ....errors import InputError

#: The folder of the English grammar's files.
GRAMMAR = Path(__file__).parent / "grammar"

# An escape, a rule's name, a variable, a bracket or separator, a run of text, or a lone character.
_TOKEN = re.compile(r"\\.|@[a-z_]+|\$[a-z_]+\d?(?:#\d)?|[\[\]|~]|[^\\@$\[\]|~]+|.")
_RULE = re.compile(r"(?P<name>[a-z_]+) =(?P<alternatives>.*)")
_ESCAPES = {"n": "\n", "t": "\t", "s": " "}
_MOST_DRAWS_OF_A_TERM = 8


class _Choice(NamedTuple):
    """`[a|b]`: one of the options is drawn for both texts."""

    options: list["Template"]


class _Contrast(NamedTuple):
    """`[a~b]`: each of the two texts has its own template."""

    first: "Template"
    second: "Template"


class _Call(NamedTuple):
    """`@name`: a new expansion of a rule."""

    rule: str


class _Variable(NamedTuple):
    """`$name2#3`, whose `rule` is "name", whose `name` is "name2" and whose `field_index` is 2."""

    rule: str
    name: str
    field_index: int


_Node = str | _Choice | _Contrast | _Call | _Variable
#: The parts of one alternative, in order.
Template = list[_Node]
#: Each rule's alternatives, by the rule's name.
Rules = dict[str, list[Template]]


def read_rules(*paths: Path) -> Rules:
    """Read and parse some files of rules. Blank lines and lines that start with `#` are skipped.

    *paths: The files. No two of their rules may have the same name.
    """
    rules: Rules = {}
    for path in paths:
        _add_rules(path, rules)
    return rules


def _add_rules(path: Path, rules: Rules) -> None:
    name = None
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n"), 1):
        if not line.strip() or line.startswith("#"):
            continue
        try:
            rule = _RULE.fullmatch(line)
            if rule and rule["name"] not in rules:
                name = rule["name"]
                rules[name] = _parse_alternatives(rule["alternatives"])
            elif name and line.startswith(" "):
                rules[name] += _parse_alternatives(line)
            else:
                raise ValueError("this is neither a new rule nor an indented line")
        except ValueError as error:
            fix = "Write it as: name = one|[two|three] @other_rule"
            raise InputError(path, f"line {number}", str(error), fix) from None


def _parse_alternatives(text: str) -> list[Template]:
    tokens = _TOKEN.findall(text.strip())
    if not tokens:
        return []
    return _parse_choice(iter(tokens), in_brackets=False).options


def _parse_choice(tokens: Iterator[str], *, in_brackets: bool) -> _Choice:
    """Take tokens up to the closing bracket or, outside brackets, to the end of the line."""
    # The options on each side of a "~". Without a "~" there is only one side.
    sides: list[list[Template]] = [[[]]]
    is_closed = False
    for token in tokens:
        options = sides[-1]
        if token == "]":
            is_closed = True
            break
        if token == "~":
            sides.append([[]])
        elif token == "|":
            options.append([])
        elif token == "[":
            options[-1].append(_parse_choice(tokens, in_brackets=True))
        else:
            options[-1].append(_parse_token(token))

    if is_closed and not in_brackets:
        raise ValueError("a bracket is not opened")
    if in_brackets and not is_closed:
        raise ValueError("a bracket is not closed")
    if len(sides) > 2:
        raise ValueError("a contrast has more than two sides")
    if len(sides) == 1:
        return _Choice(sides[0])
    first, second = sides
    contrast = _Contrast([_Choice(first)], [_Choice(second)])
    return _Choice([[contrast]])


def _parse_token(token: str) -> str | _Call | _Variable:
    mark, rest = token[0], token[1:]
    if mark == "\\":
        return _ESCAPES.get(rest, rest)
    if mark == "@":
        return _Call(rest)
    if mark == "$":
        name, _, field_number = rest.partition("#")
        return _Variable(name.rstrip("0123456789"), name, int(field_number or 1) - 1)
    return token


class Expansion:
    """The drawing of one pair of texts, which remembers its variables and its terms.

    rules: The rules that may give two different texts.
    vocabulary: The rules that give a term, which is the same in both texts. A term is drawn again,
        a few times, if it contains an earlier term of the pair or is part of one.
    rng: The generator for every draw.
    """

    def __init__(self, rules: Rules, vocabulary: Rules, rng: Random) -> None:
        self.rng = rng
        self._rules = rules
        self._vocabulary = vocabulary
        self._variables: dict[str, tuple[str, str]] = {}
        self._terms: list[str] = []

    def expand(self, template: Template) -> tuple[str, str]:
        """Draw the first and the second text of a template.

        template: One of a rule's alternatives.
        """
        first = ""
        second = ""
        for node in template:
            in_first, in_second = self._expand_node(node)
            first += in_first
            second += in_second
        return first, second

    def rule(self, name: str) -> tuple[str, str]:
        """Draw one of a rule's alternatives, and its first and second text.

        name: The name of one of the rules or, failing that, of one in the vocabulary.
        """
        if name in self._rules:
            return self.expand(self.rng.choice(self._rules[name]))
        term = self._draw_term(name)
        return term, term

    def _draw_term(self, name: str) -> str:
        for _ in range(_MOST_DRAWS_OF_A_TERM):
            term, _second = self.expand(self.rng.choice(self._vocabulary[name]))
            if not any(term in earlier or earlier in term for earlier in self._terms):
                break
        self._terms.append(term)
        return term

    def _expand_node(self, node: _Node) -> tuple[str, str]:
        if isinstance(node, str):
            return node, node
        if isinstance(node, _Choice):
            return self.expand(self.rng.choice(node.options))
        if isinstance(node, _Contrast):
            first, _ = self.expand(node.first)
            _, second = self.expand(node.second)
            return first, second
        if isinstance(node, _Call):
            return self.rule(node.rule)
        if node.name not in self._variables:
            self._variables[node.name] = self.rule(node.rule)
        first, second = self._variables[node.name]
        return first.split("¦")[node.field_index], second.split("¦")[node.field_index]
