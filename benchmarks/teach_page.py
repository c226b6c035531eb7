"""How long `negnap teach` takes to reply, on 1,000 MTSamples notes with all five attributes.

    python benchmarks/teach_page.py

A script stands for the user. It answers as the bundled model does, but for two rules: "consistent
with" is uncertain, and "resolved" is historical and not absent. It searches for each wording and
makes five corrections there, and then answers 200 questions.
"""

import argparse
import re
import shutil
import statistics
import time
from collections import defaultdict
from collections.abc import Callable
from itertools import islice
from pathlib import Path

from systems import Labels, new_parser, table

from spacy_negnap.cli import teach
from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.formats.jsonl import save_jsonl
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.types import Row

NOTES = 1000
ROUNDS = 20
CORRECTIONS_PER_RULE = 5


class ScriptedUser:
    """Calls a server's actions as the page would, and keeps the CPU time of each request."""

    def __init__(self, actions: dict[str, Callable[[Row], Row]]) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._actions = actions
        self._classifier = load_classifier(assertion=True)

    def call(self, route: str, **fields: object) -> Row:
        started = time.process_time()
        reply = self._actions[route](fields)
        self.seconds[route].append(time.process_time() - started)
        return reply

    def answer(self, listing: Row, most_corrections: int | None = None) -> None:
        """Answer the listed mentions in order, or stop once that many answers are corrections."""
        mentions = {}
        for note in listing["notes"]:
            for span in note["spans"]:
                mentions[f"{note['key']}:{span['start']}-{span['end']}"] = note["text"], span
        corrections = 0
        for key in listing["keys"]:
            text, span = mentions[key]
            labels = self._labels(text, span)
            self.call("/save", answers={key: labels})
            # The page gets each of the model's labels in a list.
            if any(span["model"][name] != [label] for name, label in labels.items()):
                corrections += 1
            if corrections == most_corrections:
                return

    def _labels(self, text: str, span: Row) -> Labels:
        [[assertion]] = self._classifier.decide([(text, [(span["start"], span["end"])])])
        labels = {name: decision.holds for name, decision in assertion.decisions.items()}
        sentence_start, _ = span["sentence"]
        if re.search("(?i)consistent with", text[sentence_start : span["start"]]):
            labels["uncertain"] = True
        if re.match(r"(?i)( \w+){0,3} resolved", text[span["end"] :]):
            labels |= {"negated": False, "historical": True}
        return labels


def print_progress(user: ScriptedUser) -> None:
    """How many of the last 30 answers the learner foresaw, and its first four changes."""
    overview = user.call("/overview", read_more=True)
    foreseen = overview["foreseen"][-30:]
    changes = [
        f"{change['wording']}: {change['after']} ({change['count']})"
        for change in overview["changes"][:4]
    ]
    counts = f"{overview['answers']} answers, {sum(foreseen)} of {len(foreseen)} foreseen."
    print(counts, "; ".join(changes))


def teach_arguments(notes: Path, work: Path) -> argparse.Namespace:
    """What `negnap teach` would get from its command line."""
    parser = argparse.ArgumentParser()
    teach.add_parser(parser.add_subparsers())
    options = ["--terms=assets/terms.txt", "--assertion", f"--work={work}", "--port=0"]
    return parser.parse_args(["teach", str(notes), *options])


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("work"))
    args = parser.parse_args()
    work = args.work / "teach-page"
    shutil.rmtree(work, ignore_errors=True)
    notes = work / "notes.jsonl"
    save_jsonl(notes, islice(read_notes(args.data, "mtsamples"), NOTES))
    arguments = teach_arguments(notes, work)

    started = time.process_time()
    with teach.teaching(arguments) as server:
        print(f"It was ready after {time.process_time() - started:.1f} CPU seconds.")
        user = ScriptedUser(server.routes.actions)
        for wording in ("consistent with", "resolved"):
            user.answer(user.call("/search", wording=wording), CORRECTIONS_PER_RULE)
            print_progress(user)
        questions = user.call("/questions")
        for _ in range(ROUNDS):
            user.answer(questions)
            questions = user.call("/questions")
            print_progress(user)

    results = []
    for route, seconds in user.seconds.items():
        figures = (statistics.median(seconds), max(seconds), seconds[-1])
        results.append([route, *(f"{figure:.2f}" for figure in figures)])
    print(table(["CPU seconds", "Median", "Longest", "Last"], results))


if __name__ == "__main__":
    main()
