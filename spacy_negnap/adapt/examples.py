"""The project's written examples, which are mixed into training so that less is forgotten."""

from functools import cache
from typing import NamedTuple

from ..lang import DEFAULT_LANGUAGE
from ..project import project_template
from ..training.written import read_written
from ..types import Row


class WrittenExamples(NamedTuple):
    """The labelled examples of one language. Both lists are empty if it has none.

    training: The examples that may be trained on.
    check: The check set, which is held out to show what a model has forgotten.
    """

    training: list[Row]
    check: list[Row]


@cache
def written_examples(language: str) -> WrittenExamples:
    """Read a language's examples of all five attributes. Callers share the result.

    language: The language's code.
    """
    if language == DEFAULT_LANGUAGE:
        names = ["written", "assertion"]
    else:
        names = [f"languages/{language}/negation.txt", f"languages/{language}/assertion.txt"]
    examples = WrittenExamples([], [])
    for name in names:
        path = project_template() / "assets" / name
        if path.exists():
            split = read_written(path)
            examples.training.extend(split.train)
            examples.check.extend(split.held_out)
    return examples


def check_set() -> list[Row]:
    """Read the part of the English check set that labels negation alone."""
    return read_written(project_template() / "assets" / "written").held_out
