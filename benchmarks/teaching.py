"""What answers teach, on documents that were never asked about.

    python benchmarks/teaching.py

A script stands in for the reviewer. It answers `negnap adapt ask` ten questions at a time, from a
corpus's own labels or by a rule, and the model is then trained as `negnap adapt run` trains it.
Each result is kept in `--work`, so a stopped run goes on, and several can run side by side.
"""

import argparse
import random
import re
import statistics
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import srsly
from cohort import gold_cells, our_cells, spans_of
from hard_cases import exit_if_missing, texts_by_sha1
from systems import CASES, Labels, new_parser, table

from spacy_negnap import cli
from spacy_negnap.adapt.mentions import MentionInContext, mentions_of
from spacy_negnap.batch.labeller import Labeller, LabelSettings
from spacy_negnap.batch.mentions import MentionFinder
from spacy_negnap.datasets.corpora import read_context, read_maccrobat, read_negex, read_notes
from spacy_negnap.formats.jsonl import save_jsonl
from spacy_negnap.formats.rows import gold_labels
from spacy_negnap.lexicon import default_lexicon
from spacy_negnap.types import ATTRIBUTES, NEGATED, OTHER_SENSE, Row

#: A study's figures, by what they measure.
Figures = dict[str, float]
#: Gives the labels for the one span of a question.
Reviewer = Callable[[Row], Labels]

QUESTIONS_PER_ROUND = 10
EXAMPLES_PER_RULE = 5


class Site(NamedTuple):
    """One run of a study: its working folder, its seed, and the GPU that it trains on."""

    work: Path
    seed: int
    gpu_id: int

    def teach(
        self,
        notes: list[Row],
        reviewer: Reviewer,
        *,
        question_count: int,
        options: Sequence[str],
        examples: Sequence[Row] = (),
    ) -> str:
        """Answer questions in rounds, and train a model on the answers.

        notes: The notes to ask about.
        reviewer: Gives the answers.
        question_count: How many questions to answer.
        options: More options for `negnap adapt ask`.
        examples: Rows with one span each, which are answered before the first question.
        RETURNS: The taught model's folder.
        """
        notes_file = self.work / "notes.jsonl"
        questions_file = self.work / "uncertain.jsonl"
        reviewed_file = self.work / "reviewed.jsonl"
        save_jsonl(notes_file, notes)
        (self.work / "answers.jsonl").unlink(missing_ok=True)
        questions_file.unlink(missing_ok=True)

        work_options = ["--work", self.work, "--gpu-id", self.gpu_id]
        ask = ["ask", notes_file, "--as-is", "--seed", self.seed, "--count", QUESTIONS_PER_ROUND]
        questions = examples
        # Each call hands in the last round's answers, so the last round needs one call more.
        for _ in range(question_count // QUESTIONS_PER_ROUND + 1):
            save_jsonl(reviewed_file, [answered(row, reviewer(row)) for row in questions])
            labelled = ["--labelled", reviewed_file] if questions else []
            adapt(*ask, *work_options, *options, *labelled)
            questions = list(srsly.read_jsonl(questions_file))
        adapt("report", *work_options)
        return str(self.work / "model")


def adapt(*arguments: object) -> None:
    assert cli.main(["adapt", *map(str, arguments)]) == 0


def offsets_of(span: Row) -> Row:
    return {"start": span["start"], "end": span["end"]}


def answered(question: Row, labels: Labels) -> Row:
    (span,) = question["spans"]
    return question | {"spans": [offsets_of(span) | labels]}


def without_labels(rows: list[Row]) -> list[Row]:
    return [
        {"id": row["id"], "text": row["text"], "spans": [offsets_of(span) for span in row["spans"]]}
        for row in rows
    ]


def labels_by(model: str | None, rows: list[Row]) -> list[Labels]:
    """A model's five labels for each span of the rows. None stands for the bundled model."""
    labelled = Labeller(LabelSettings(model, assertion=True))(without_labels(rows))
    return [gold_labels(span) for row in labelled for span in row["spans"]]


# Studies in which the reviewer follows a corpus's labels


def corpus_reviewer(rows: list[Row], attribute: str) -> Reviewer:
    labels = {}
    for row in rows:
        for span in row["spans"]:
            labels[row["id"], span["start"], span["end"]] = span[attribute]

    def review(question: Row) -> Labels:
        (span,) = question["spans"]
        return {attribute: labels[question["note_id"], span["start"], span["end"]]}

    return review


def corpus_study(attribute: str, notes: list[Row], held_out: list[Row], site: Site) -> Figures:
    taught = site.teach(
        without_labels(notes),
        corpus_reviewer(notes, attribute),
        question_count=200,
        options=[] if attribute == NEGATED else ["--assertion"],
    )
    gold = [span[attribute] for row in held_out for span in row["spans"]]

    def count_wrong(model: str | None) -> int:
        pairs = zip(labels_by(model, held_out), gold, strict=True)
        return sum(labels[attribute] != gold_label for labels, gold_label in pairs)

    return {"wrong labels before": count_wrong(None), "wrong labels after": count_wrong(taught)}


def negex(args: argparse.Namespace, site: Site) -> Figures:
    dev = list(read_negex(args.data, "dev"))
    test = list(read_negex(args.data, "test"))
    return corpus_study(NEGATED, dev, test, site)


def context(args: argparse.Namespace, site: Site) -> Figures:
    dev = list(read_context(args.data, "dev"))
    test = list(read_context(args.data, "test"))
    return corpus_study("historical", dev, test, site)


def maccrobat(args: argparse.Namespace, site: Site) -> Figures:
    """Drugs and procedures, in half of all the reports."""
    reports = []
    for split in ("train", "dev", "test"):
        reports += read_maccrobat(args.data, split, {"Medication", "Therapeutic_procedure"})
    reports.sort(key=lambda row: row["id"])
    random.Random(0).shuffle(reports)
    return corpus_study(NEGATED, reports[:100], reports[100:], site)


def other_sense(args: argparse.Namespace, site: Site) -> Figures:
    """The questions are among the mentions that the term list finds and the cohort cases label."""
    cases = list(srsly.read_jsonl(args.cases / "cohort.jsonl"))
    terms = args.cases / "cohort-terms.csv"
    texts = texts_by_sha1(args.data, "mtsamples")
    exit_if_missing([case["sha1"] for case in cases], texts, args.data)
    random.Random(site.seed).shuffle(cases)
    half = len(cases) // 2
    finder = MentionFinder(terms)
    notes = [with_senses(case, texts[case["sha1"]], finder) for case in cases[:half]]
    taught = site.teach(
        without_labels(notes),
        corpus_reviewer(notes, OTHER_SENSE),
        question_count=100,
        options=["--attribute", OTHER_SENSE],
    )

    held_out = cases[half:]
    held_out_texts = {case["sha1"]: texts[case["sha1"]] for case in held_out}
    gold = gold_cells(held_out)
    figures = {}
    for when, model in (("before", None), ("after", taught)):
        is_right = [gold[cell] for cell in our_cells(held_out_texts, terms, model) if cell in gold]
        figures[f"cell precision {when}"] = statistics.mean(is_right)
        figures[f"cell recall {when}"] = sum(is_right) / sum(gold.values())
    return figures


def with_senses(case: Row, text: str, finder: MentionFinder) -> Row:
    """A case's note, with the mentions that the finder finds and the case gives a sense for."""
    senses = {(span.start, span.end): span.other_sense for span in spans_of(case)}
    (row,) = finder([{"id": case["sha1"], "text": text}])
    spans = []
    for span in row["spans"]:
        offsets = (span["start"], span["end"])
        if offsets in senses:
            spans.append(offsets_of(span) | {OTHER_SENSE: senses[offsets]})
    return row | {"spans": spans}


# Studies in which the reviewer follows made-up rules


class Rule(NamedTuple):
    """A made-up rule: `labels` hold where the patterns match right before and after a mention."""

    name: str
    labels: Labels
    before: str = ""
    after: str = ""

    def covers(self, mention: MentionInContext) -> bool:
        before, _, after = mention.parts
        matches_before = re.search(f"{self.before}$", before.lower())
        matches_after = re.match(self.after, after.lower())
        return bool(matches_before and matches_after)


SAME_CLAUSE = r"(?:(?!\b(?:but|no|not|without)\b)[^.;:]){0,60}"
FEW_WORDS = r"(?:,? (?!not\b|never\b)[\w']+){0,5}"
AS_NEEDED = r"(?:as needed|p\.?r\.?n\.?) (?:\w+ ){0,3}"
TWO_RULES = [
    Rule("consistent with", {"uncertain": True}, before=f"consistent with{SAME_CLAUSE}"),
    Rule("resolved", {NEGATED: False, "historical": True}, after=f"{FEW_WORDS} resolved"),
]
TWO_MORE_RULES = [
    Rule("as needed", {"hypothetical": False}, before=AS_NEEDED),
    Rule("chronic", {"historical": True}, before=r"\bchronic (?:\w+ ){0,2}"),
]


def rule_reviewer(rules: list[Rule]) -> Reviewer:
    """The reviewer agrees with the bundled model wherever no rule applies."""
    bundled = Labeller(LabelSettings(assertion=True))
    lexicon = default_lexicon()

    def review(question: Row) -> Labels:
        (mention,) = mentions_of([question], lexicon)
        (labelled,) = bundled([question])
        labels = gold_labels(labelled["spans"][0])
        for rule in rules:
            if rule.covers(mention):
                labels |= rule.labels
        return labels

    return review


def examples_of(rules: list[Rule], notes: list[Row]) -> list[Row]:
    """A few mentions for each rule, from different notes, as a user would find them by search."""
    mentions = mentions_of(notes, default_lexicon())
    examples = []
    for rule in rules:
        by_note = {mention.note["id"]: mention for mention in mentions if rule.covers(mention)}
        for mention in list(by_note.values())[:EXAMPLES_PER_RULE]:
            examples.append(mention.note | {"spans": [mention.span]})
    return examples


def rule_study(rules: list[Rule], args: argparse.Namespace, site: Site) -> Figures:
    all_notes = list(MentionFinder(args.terms)(read_notes(args.data, "mtsamples")))
    random.Random(site.seed).shuffle(all_notes)
    notes = all_notes[:1000]
    held_out = all_notes[1000:]
    taught = site.teach(
        notes,
        rule_reviewer(rules),
        question_count=80,
        options=["--assertion"],
        examples=examples_of(rules, notes),
    )

    mentions = mentions_of(held_out, default_lexicon())
    old_labels = labels_by(None, held_out)
    new_labels = labels_by(taught, held_out)
    follows_rule: dict[str, list[bool]] = {rule.name: [] for rule in rules}
    keeps_labels = []
    for mention, old, new in zip(mentions, old_labels, new_labels, strict=True):
        covering = [rule for rule in rules if rule.covers(mention)]
        for rule in covering:
            follows_rule[rule.name].append(rule.labels.items() <= new.items())
        if not covering:
            keeps_labels.append(old == new)

    figures = {}
    for name, follows in follows_rule.items():
        figures[f"follow '{name}'"] = statistics.mean(follows)
        figures[f"mentions under '{name}'"] = len(follows)
    figures[f"others that keep all {len(ATTRIBUTES)} labels"] = statistics.mean(keeps_labels)
    return figures


STUDIES = {
    "negex": negex,
    "maccrobat": maccrobat,
    "context": context,
    "rules": partial(rule_study, TWO_RULES),
    "more-rules": partial(rule_study, TWO_MORE_RULES),
    "other-sense": other_sense,
}


def figures_of(study: str, seed: int, args: argparse.Namespace) -> Figures:
    """Run a study, unless its result is in `--work` already."""
    site = Site(args.work / f"{study}-{seed}", seed, args.gpu_id)
    result_file = site.work / "result.json"
    if not result_file.is_file():
        srsly.write_json(result_file, STUDIES[study](args, site))
    return srsly.read_json(result_file)


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("--studies", nargs="+", choices=STUDIES, default=list(STUDIES))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--terms", type=Path, default=Path("assets/terms.txt"))
    parser.add_argument("--cases", type=Path, default=CASES, help="the folder of hard cases")
    parser.add_argument("--work", type=Path, default=Path("work/teaching"))
    parser.add_argument("--gpu-id", type=int, default=-1)
    args = parser.parse_args()
    rows = []
    for study in args.studies:
        by_seed = [figures_of(study, seed, args) for seed in args.seeds]
        for measure in by_seed[0]:
            values = [figures[measure] for figures in by_seed]
            each = ", ".join(f"{value:.3g}" for value in values)
            rows.append([study, measure, f"{statistics.mean(values):.3g}", each])
    print(table(["Study", "Measure", "Mean", "Each seed"], rows))


if __name__ == "__main__":
    main()
