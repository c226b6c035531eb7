"""Whether the time of any regular expression grows with the square of the text's length.

    python benchmarks/patterns.py

Each is given long runs of each separator. A linear step takes about four times as long on a run
four times as long, and a quadratic one sixteen times.

The first table times whole steps, and the script exits with 1 if one is quadratic. The second lists
the patterns that are quadratic on their own, when used as their module uses them. That is harmless
only where they are given short text.
"""

import gc
import inspect
import pkgutil
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from itertools import chain
from types import ModuleType
from typing import NamedTuple

import spacy_negnap
from spacy_negnap.lang import languages
from spacy_negnap.lexicon import Lexicon
from spacy_negnap.lexicon.terms import TermMatcher
from spacy_negnap.text.contexts import find_contexts, find_cues

SEPARATORS = [*" \t\n\r\u00a0\u2009\u0301.,:;!?-–_=|/*#+>()[]'\"☐°0an", "\r\n", ". ", ", ", ".,"]
SEPARATORS += [": ", ":\n", "- ", "\n- ", " \t", "\n ", "no ", "1. ", ":,1. ", "PMH: ", "A "]
SEPARATORS += ["PMH:\n", "\nDenies:\n ", "\nAb", "\n\nPLAN", " O/E ", "(except ", "no, ", "é"]
# The run of separators goes between the braces.
FRAMES = ("No fever{}cough", "Fever:{}no cough.")
SHORT_RUN = 2000
LONG_RUN = 8000
# A step that takes more than this many times as long on the long run counts as quadratic.
QUADRATIC_RATIO = 11
# A shorter time than this is too noisy to compare.
NOISE_SECONDS = 0.004

TextStep = Callable[[str], object]


class Growth(NamedTuple):
    """How many times as long a step takes on a separator's long run, and its seconds there."""

    ratio: float
    seconds: float
    separator: str


def cpu_seconds(step: TextStep, text: str) -> float:
    started = time.process_time()
    step(text)
    return time.process_time() - started


def worst_growth(step: TextStep) -> Growth:
    """The fastest growth on any separator, or else the first that is quadratic."""
    worst = Growth(0.0, 0.0, "")
    for separator in SEPARATORS:
        for frame in FRAMES:
            short = frame.format(separator * (SHORT_RUN // len(separator)))
            long = frame.format(separator * (LONG_RUN // len(separator)))
            seconds = cpu_seconds(step, long)
            if seconds > NOISE_SECONDS and seconds > QUADRATIC_RATIO * cpu_seconds(step, short):
                # One slow run may be chance.
                seconds = min(seconds, cpu_seconds(step, long))
            if seconds > NOISE_SECONDS:
                ratio = seconds / max(cpu_seconds(step, short), 1e-6)
                worst = max(worst, Growth(ratio, seconds, separator))
            if worst.ratio > QUADRATIC_RATIO:
                return worst
    return worst


def mentions_in(text: str) -> list[tuple[int, int]]:
    """A made-up mention every 200 characters, and one in the last word."""
    last = len(text) - 5
    return [(start, start + 2) for start in [*range(3, last, 200), last]]


def whole_steps(language: str) -> Iterator[tuple[str, TextStep]]:
    lexicon = Lexicon(language=language)
    terms = TermMatcher(["fever", "cough", "no fever at all"])
    # A lexicon is built at first use, which must not be timed.
    find_contexts("No fever.", [(3, 8)], lexicon)
    find_cues("No fever.", lexicon)
    yield f"{language}: cues", lambda text: find_cues(text, lexicon)
    yield f"{language}: contexts", lambda text: find_contexts(text, mentions_in(text), lexicon)
    yield f"{language}: terms", terms


def is_anchored(name: str, module: ModuleType) -> bool:
    """Whether the module calls `match` or `fullmatch` on this pattern, and no other method."""
    methods = set(re.findall(rf"\b{name}\b\.?(\w*)", inspect.getsource(module))) - {""}
    return bool(methods) and methods <= {"match", "fullmatch"}


def single_patterns() -> Iterator[tuple[str, TextStep]]:
    """Each compiled pattern for text that a module of the package has at its top level."""
    for found in pkgutil.walk_packages(spacy_negnap.__path__, "spacy_negnap."):
        if found.name.endswith("__main__"):
            continue
        module = import_module(found.name)
        for name, value in vars(module).items():
            if isinstance(value, re.Pattern) and isinstance(value.pattern, str):
                step = value.fullmatch if is_anchored(name, module) else value.findall
                yield f"{found.name.removeprefix('spacy_negnap.')}.{name}", step


def report(named_steps: Iterable[tuple[str, TextStep]], *, show_all: bool) -> bool:
    """Print the quadratic steps, or all of them, and return whether any is quadratic."""
    any_quadratic = False
    for name, step in named_steps:
        ratio, seconds, separator = worst_growth(step)
        if ratio > QUADRATIC_RATIO:
            any_quadratic = True
        if show_all or ratio > QUADRATIC_RATIO:
            print(f"{name:45} x{ratio:4.1f} {seconds:6.3f} s on {separator!r}", flush=True)
    return any_quadratic


def main() -> None:
    gc.disable()
    steps = chain.from_iterable(whole_steps(language) for language in languages())
    failed = report(steps, show_all=True)
    print("\nPatterns that must only be given short text:")
    report(single_patterns(), show_all=False)
    if failed:
        sys.exit(1)


if __name__ == "__main__":
    main()
