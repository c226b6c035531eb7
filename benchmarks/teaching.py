"""What answers teach, on documents that were never asked about.

A script stands in for the reviewer. It answers `negnap adapt ask` ten questions at a time, from a
corpus's own labels or by a rule, and the model is then trained as `negnap adapt run` trains it.
Each result is kept in `--work`, so a stopped run goes on, and several can run side by side.
"""

import argparse
import hashlib
import random
import re
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import srsly
from cohort import gold_cells, our_cells
from systems import table

from spacy_negnap import cli
from spacy_negnap.adapt.mentions import Mention, mentions_of
from spacy_negnap.batch.labeller import Labeller, LabelSettings
from spacy_negnap.batch.mentions import MentionFinder
from spacy_negnap.datasets.corpora import read_context, read_maccrobat, read_negex, read_notes
from spacy_negnap.formats.jsonl import save_jsonl
from spacy_negnap.formats.rows import gold_labels
from spacy_negnap.lexicon import default_lexicon
from spacy_negnap.types import ATTRIBUTES, NEGATED, OTHER_SENSE, Row

Result = dict[str, float]
#: Gives the labels for the one span of a question.
Reviewer = Callable[[Row], dict[str, bool]]
ROUND = 10


class Site(NamedTuple):
    work: Path
    seed: int
    gpu_id: int
    options: list[str] = []

    def teach(self, notes: list[Row], reviewer: Reviewer, count: int, first: list[Row]) -> str:
        """Answer `first`, and then `count` questions. Gives the taught model's folder."""
        save_jsonl(self.work / "notes.jsonl", notes)
        for stale in ("answers.jsonl", "uncertain.jsonl"):
            (self.work / stale).unlink(missing_ok=True)
        common = ["--work", self.work, "--gpu-id", self.gpu_id]
        ask = ["ask", self.work / "notes.jsonl", "--as-is", "--seed", self.seed, "--count", ROUND]
        questions, answers = first, self.work / "reviewed.jsonl"
        for _ in range(count // ROUND + 1):
            save_jsonl(answers, [answered(row, reviewer(row)) for row in questions])
            adapt(*ask, *common, *self.options, *(["--labelled", answers] if questions else []))
            questions = list(srsly.read_jsonl(self.work / "uncertain.jsonl"))
        adapt("report", *common)
        return str(self.work / "model")


def adapt(*arguments: object) -> None:
    assert cli.main(["adapt", *map(str, arguments)]) == 0


def answered(question: Row, labels: dict[str, bool]) -> Row:
    (span,) = question["spans"]
    return question | {"spans": [{"start": span["start"], "end": span["end"], **labels}]}


def without_labels(rows: list[Row]) -> list[Row]:
    return [
        {
            "id": row["id"],
            "text": row["text"],
            "spans": [{"start": span["start"], "end": span["end"]} for span in row["spans"]],
        }
        for row in rows
    ]


def labels_by(model: str | None, rows: list[Row]) -> list[dict[str, bool]]:
    labelled = Labeller(LabelSettings(model, assertion=True))(without_labels(rows))
    return [gold_labels(span) for row in labelled for span in row["spans"]]


def from_corpus(rows: list[Row], attribute: str) -> Reviewer:
    labels = {(r["id"], s["start"], s["end"]): s[attribute] for r in rows for s in r["spans"]}

    def review(question: Row) -> dict[str, bool]:
        (span,) = question["spans"]
        return {attribute: labels[question["note_id"], span["start"], span["end"]]}

    return review


def corpus_study(attribute: str, notes: list[Row], held_out: list[Row], site: Site) -> Result:
    site = site._replace(options=["--assertion"] if attribute != NEGATED else [])
    model = site.teach(without_labels(notes), from_corpus(notes, attribute), 200, [])
    gold = [span[attribute] for row in held_out for span in row["spans"]]

    def wrong(model: str | None) -> int:
        pairs = zip(labels_by(model, held_out), gold, strict=True)
        return sum(said[attribute] != label for said, label in pairs)

    return {"wrong labels before": wrong(None), "wrong labels after": wrong(model)}


def negex(args: argparse.Namespace, site: Site) -> Result:
    dev, test = (list(read_negex(args.data, split)) for split in ("dev", "test"))
    return corpus_study(NEGATED, dev, test, site)


def context(args: argparse.Namespace, site: Site) -> Result:
    dev, test = (list(read_context(args.data, split)) for split in ("dev", "test"))
    return corpus_study("historical", dev, test, site)


def maccrobat(args: argparse.Namespace, site: Site) -> Result:
    kinds, splits = {"Medication", "Therapeutic_procedure"}, ("train", "dev", "test")
    reports = [row for split in splits for row in read_maccrobat(args.data, split, kinds)]
    reports.sort(key=lambda row: row["id"])
    random.Random(0).shuffle(reports)
    return corpus_study(NEGATED, reports[:100], reports[100:], site)


class Rule(NamedTuple):
    """A made-up policy: `labels` hold where the text before and after a mention matches."""

    name: str
    labels: dict[str, bool]
    before: str = ""
    after: str = ""

    def covers(self, mention: Mention) -> bool:
        before, _, after = (part.lower() for part in mention.parts)
        return bool(re.search(f"{self.before}$", before) and re.match(self.after, after))


_SAME_CLAUSE = r"(?:(?!\b(?:but|no|not|without)\b)[^.;:]){0,60}"
_FEW_WORDS = r"(?:,? (?!not\b|never\b)[\w']+){0,5}"
_AS_NEEDED = r"(?:as needed|p\.?r\.?n\.?) (?:\w+ ){0,3}"
RULES = {
    "two rules": [
        Rule("consistent with", {"uncertain": True}, before=f"consistent with{_SAME_CLAUSE}"),
        Rule("resolved", {NEGATED: False, "historical": True}, after=f"{_FEW_WORDS} resolved"),
    ],
    "two more rules": [
        Rule("as needed", {"hypothetical": False}, before=_AS_NEEDED),
        Rule("chronic", {"historical": True}, before=r"\bchronic (?:\w+ ){0,2}"),
    ],
}


def rule_study(rules: list[Rule], args: argparse.Namespace, site: Site) -> Result:
    """The reviewer agrees with the bundled model wherever no rule applies."""
    notes = list(MentionFinder(args.terms)(read_notes(args.data, "mtsamples")))
    random.Random(site.seed).shuffle(notes)
    own, held_out, lexicon = notes[:1000], notes[1000:], default_lexicon()
    bundled = Labeller(LabelSettings(assertion=True))

    def policy(mention: Mention, labels: dict[str, bool]) -> dict[str, bool]:
        for rule in rules:
            labels = labels | rule.labels if rule.covers(mention) else labels
        return labels

    def review(question: Row) -> dict[str, bool]:
        (mention,) = mentions_of([question], lexicon)
        return policy(mention, gold_labels(bundled([question])[0]["spans"][0]))

    examples, candidates = [], mentions_of(own, lexicon)
    for rule in rules:
        one_a_note = {m.note["id"]: m for m in candidates if rule.covers(m)}
        examples += [m.note | {"spans": [m.span]} for m in list(one_a_note.values())[:5]]
    model = site._replace(options=["--assertion"]).teach(own, review, 80, examples)

    mentions, result = mentions_of(held_out, lexicon), {}
    labels = list(zip(mentions, labels_by(None, held_out), labels_by(model, held_out), strict=True))
    for rule in rules:
        follow = [rule.labels.items() <= new.items() for m, _, new in labels if rule.covers(m)]
        result[f"follow '{rule.name}'"] = statistics.mean(follow)
        result[f"mentions under '{rule.name}'"] = len(follow)
    kept = [old == new for m, old, new in labels if not any(rule.covers(m) for rule in rules)]
    return result | {f"others that keep all {len(ATTRIBUTES)} labels": statistics.mean(kept)}


def other_sense(args: argparse.Namespace, site: Site) -> Result:
    """The questions are among the mentions that the term list finds and the cases label."""
    cases, terms = list(srsly.read_jsonl(args.cohort)), args.cohort.with_name("cohort-terms.csv")
    random.Random(site.seed).shuffle(cases)
    notes = (row["text"] for row in read_notes(args.data, "mtsamples", with_reserved=True))
    texts = {hashlib.sha1(text.encode()).hexdigest(): text for text in notes}
    own, held_out, finder = [], cases[len(cases) // 2 :], MentionFinder(terms)
    for case in cases[: len(cases) // 2]:
        senses = {(start, end): sense for start, end, _, sense, _ in case["spans"]}
        (row,) = finder([{"id": case["sha1"], "text": texts[case["sha1"]]}])
        places = [(s["start"], s["end"]) for s in row["spans"] if (s["start"], s["end"]) in senses]
        spans = [{"start": a, "end": b, OTHER_SENSE: senses[a, b]} for a, b in places]
        own.append(row | {"spans": spans})
    site = site._replace(options=["--attribute", OTHER_SENSE])
    model = site.teach(without_labels(own), from_corpus(own, OTHER_SENSE), 100, [])
    gold, result = gold_cells(held_out), {}
    for when, source in (("before", None), ("after", model)):
        found = our_cells({case["sha1"]: texts[case["sha1"]] for case in held_out}, terms, source)
        right = [gold[cell] for cell in found if cell in gold]
        result[f"cell precision {when}"] = statistics.mean(right)
        result[f"cell recall {when}"] = sum(right) / sum(gold.values())
    return result


STUDIES = {
    "negex": negex,
    "maccrobat": maccrobat,
    "context": context,
    "rules": partial(rule_study, RULES["two rules"]),
    "more-rules": partial(rule_study, RULES["two more rules"]),
    "other-sense": other_sense,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--terms", type=Path, default=Path("assets/terms.txt"))
    parser.add_argument("--cohort", type=Path, help="cohort.jsonl, for other-sense")
    parser.add_argument("--work", type=Path, default=Path("work/teaching"))
    parser.add_argument("--gpu-id", type=int, default=-1)
    args = parser.parse_args()
    rows = []
    for study in (name for name in args.studies if args.cohort or name != "other-sense"):
        results = []
        for seed in args.seeds:
            site = Site(args.work / f"{study}-{seed}", seed, args.gpu_id)
            if not (kept := site.work / "result.json").is_file():
                srsly.write_json(kept, STUDIES[study](args, site))
            results.append(srsly.read_json(kept))
        for measure in results[0]:
            values = [result[measure] for result in results]
            each = ", ".join(f"{value:.3g}" for value in values)
            rows.append([study, measure, f"{statistics.mean(values):.3g}", each])
    print(table(["Study", "Measure", "Mean", "Each seed"], rows))


if __name__ == "__main__":
    main()
