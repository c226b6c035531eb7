"""How long `negnap teach` takes to reply, on 1,000 MTSamples notes with all five attributes.

A script stands for the user. It answers as the bundled model does, but for two rules: "consistent
with" is uncertain, and "resolved" is historical and not absent. It states each with five searched
corrections, and then answers 200 questions.
"""

import argparse
import re
import shutil
import statistics
import time
from collections import defaultdict
from itertools import islice
from pathlib import Path

from systems import table

from spacy_negnap.cli import teach
from spacy_negnap.datasets.corpora import read_notes
from spacy_negnap.formats.jsonl import save_jsonl
from spacy_negnap.pipeline.loader import load_classifier
from spacy_negnap.types import Row

NOTES, ROUNDS, EXAMPLES = 1000, 20, 5


class ScriptedUser:
    """Asks a server's `actions` what the page would, and keeps the CPU time of each request."""

    def __init__(self, actions: dict) -> None:
        self.seconds: dict[str, list[float]] = defaultdict(list)
        self._actions, self._classifier = actions, load_classifier(assertion=True)

    def call(self, path: str, **fields: object) -> Row:
        started = time.process_time()
        reply = self._actions[path](fields)
        self.seconds[path].append(time.process_time() - started)
        return reply

    def answer(self, listing: Row, most_corrections: int | None = None) -> None:
        places = {
            f"{note['key']}:{span['start']}-{span['end']}": (note["text"], span)
            for note in listing["notes"]
            for span in note["spans"]
        }
        corrections = 0
        for key in listing["keys"]:
            text, span = places[key]
            labels = self._labels(text, span)
            self.call("/save", answers={key: labels})
            corrections += any([labels[name]] != span["model"][name] for name in labels)
            if corrections == most_corrections:
                return

    def _labels(self, text: str, span: Row) -> dict[str, bool]:
        ((assertion,),) = self._classifier.decide([(text, [(span["start"], span["end"])])])
        labels = {name: decision.holds for name, decision in assertion.decisions.items()}
        if re.search("(?i)consistent with", text[span["sentence"][0] : span["start"]]):
            labels["uncertain"] = True
        if re.match(r"(?i)( \w+){0,3} resolved", text[span["end"] :]):
            labels |= {"negated": False, "historical": True}
        return labels


def show(overview: Row) -> None:
    foreseen = overview["foreseen"][-30:]
    changes = [f"{c['wording']}: {c['after']} ({c['count']})" for c in overview["changes"][:4]]
    counts = f"{overview['answers']} answers, {sum(foreseen)} of {len(foreseen)} foreseen."
    print(counts, "; ".join(changes))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("work"))
    args = parser.parse_args()
    work = args.work / "teach-page"
    shutil.rmtree(work, ignore_errors=True)
    save_jsonl(notes := work / "notes.jsonl", islice(read_notes(args.data, "mtsamples"), NOTES))
    command = argparse.ArgumentParser()
    teach.add_parser(command.add_subparsers())
    options = ["--terms=assets/terms.txt", "--assertion", f"--work={work}", "--port=0"]

    started = time.process_time()
    with teach.teaching(command.parse_args(["teach", str(notes), *options])) as server:
        print(f"It was ready after {time.process_time() - started:.1f} CPU seconds.")
        user = ScriptedUser(server.routes.actions)
        for wording in ("consistent with", "resolved"):
            user.answer(user.call("/search", wording=wording), EXAMPLES)
            show(user.call("/overview", read_more=True))
        questions = user.call("/questions")
        for _ in range(ROUNDS):
            user.answer(questions)
            questions = user.call("/questions")
            show(user.call("/overview", read_more=True))

    rows = [
        [path, *(f"{figure:.2f}" for figure in (statistics.median(times), max(times), times[-1]))]
        for path, times in user.seconds.items()
    ]
    print(table(["CPU seconds", "Median", "Longest", "Last"], rows))


if __name__ == "__main__":
    main()
