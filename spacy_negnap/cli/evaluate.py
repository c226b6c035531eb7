"""`negnap evaluate`: score a model on labelled mentions."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ._aligned import aligned_table
from ._options import (
    add_model_options,
    add_reading_options,
    model_overrides,
    reading_notices,
    reading_options,
)

if TYPE_CHECKING:
    from ..batch.evaluation import Evaluation
    from ..review.cell_check import CellCheck
    from ..scoring.attributes import Scores
    from ..scoring.mentions import MentionScore

_HEADER_FOR_NEGATION = ["", "Mentions", "Negated", "Wrong", "Precision", "Recall", "F1"]
_HEADER_FOR_ATTRIBUTES = ["", "Mentions", "True", "Wrong", "Precision", "Recall", "F1", "All right"]


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap evaluate` and its options.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser(
        "evaluate",
        help="score a model on labelled mentions",
        description="Precision, recall and F1 of each attribute that is labelled, and the share of "
        "mentions with all of them right. Rows that have a `kind` are also scored by kind. A "
        "file from a review page of cells gives each condition's precision.",
        epilog="example: negnap evaluate reviewed.jsonl negex:dev",
    )
    parser.add_argument(
        "gold",
        nargs="+",
        metavar="GOLD",
        help="a labelled file or folder, or a public split: negex:dev, negex:test, "
        "context:dev, context:test, maccrobat:train, maccrobat:dev or maccrobat:test."
        " Each is scored apart",
    )
    parser.add_argument(
        "--data", type=Path, default="data", metavar="FOLDER", help="where `fetch` put the splits"
    )
    parser.add_argument("--json", action="store_true", help="print JSON and not a table")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="also save the JSON")
    parser.add_argument(
        "--mistakes", type=Path, metavar="FILE", help="save the wrongly labelled mentions as JSONL"
    )
    parser.add_argument(
        "--assertion",
        action="store_true",
        help="insist on all five attributes (default: those that the rows and the model have)",
    )
    parser.add_argument(
        "--relabel",
        action="store_true",
        help="run the model on a review page's sample (default: score what the page showed)",
    )
    add_model_options(parser)
    add_reading_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Score each labelled file or split, and print and save the figures.

    args: The command's arguments.
    """
    from ..formats.jsonl import save_jsonl
    from ..formats.whole_files import check_targets, write_whole

    check_targets([args.output, args.mistakes], [*args.gold, args.labels, *(args.lexicon or ())])
    checks = _read_cell_checks(args)
    evaluations = _evaluate([name for name in args.gold if name not in checks], args)

    results: dict[str, Evaluation | CellCheck] = {**evaluations, **checks}
    as_json = json.dumps({name: results[name].to_dict() for name in args.gold}, indent=2)
    tables = [_table_of_scores(evaluations)] if evaluations else []
    tables += [_table_of_cohorts(name, check) for name, check in checks.items()]
    print(as_json if args.json else "\n\n".join(tables))

    if args.output:
        write_whole(args.output, as_json + "\n", private=False)
    if args.mistakes:
        mistakes = (row for evaluation in evaluations.values() for row in evaluation.mistakes)
        save_jsonl(args.mistakes, mistakes)


def _read_cell_checks(args: argparse.Namespace) -> "dict[str, CellCheck]":
    """Those of the named files that a review page of cells saved."""
    from ..review.cell_check import is_cell_check, read_cell_check

    names = [name for name in args.gold if is_cell_check(name, args.encoding)]
    checks = {name: read_cell_check(name, args.encoding) for name in names}
    if checks and (args.model or args.relabel or args.mistakes or model_overrides(args)):
        problem = "it records a check of cells and holds no notes, so no model can be run on it"
        fix = "Give it with no options for a model, and without --mistakes."
        raise InputError(names[0], None, problem, fix)
    return checks


def _evaluate(names: list[str], args: argparse.Namespace) -> "dict[str, Evaluation]":
    from ..batch.evaluation import Evaluator, read_gold
    from ..batch.label_settings import LabelSettings

    settings = LabelSettings(
        model=args.model or None,
        overrides=model_overrides(args),
        assertion=args.assertion,
        language=args.language,
    )
    evaluator = Evaluator(settings, relabel=args.relabel)
    reading = replace(reading_options(args), attributes=settings.own_attributes())
    with reading_notices():
        return {name: evaluator(read_gold(name, args.data, reading), name) for name in names}


def _table_of_cohorts(name: str, check: "CellCheck") -> str:
    rows = []
    for label, cohort in check.conditions.items():
        low, high = cohort.to_dict()["interval"]
        size = "-" if cohort.population is None else f"{cohort.population:,}"
        counts = [size, f"{cohort.checked:,}", f"{cohort.right:,}"]
        rows.append([label, *counts, f"{cohort.precision:.3f}", f"{low:.3f} to {high:.3f}"])
    table = aligned_table([name, "Cohort", "Checked", "Right", "Precision", "95% interval"], rows)
    if all(cohort.population for cohort in check.conditions.values()):
        return table
    caveat = "these cells are no random sample, so the figures may not hold for others"
    return f"{table}\n{name}: {caveat}"


def _table_of_scores(evaluations: "dict[str, Evaluation]") -> str:
    rows = []
    footnotes = []
    header = _HEADER_FOR_NEGATION
    for name, evaluation in evaluations.items():
        rows.append(_total_row(name, evaluation.overall))
        kind_prefix = ""
        if len(evaluation.overall.attributes) > 1:
            header = _HEADER_FOR_ATTRIBUTES
            rows += _attribute_rows(evaluation.overall)
            kind_prefix = "kind "  # A kind may have an attribute's name, such as "family".
        for kind, scores in evaluation.by_kind.items():
            rows.append(_total_row(f"  {kind_prefix}{kind}", scores))
        if evaluation.unlabelled:
            footnotes.append(f"{name}: spans with no label, not scored: {evaluation.unlabelled:,}")
        footnotes += [f"{name}: scored {remark}" for remark in evaluation.remarks]
    return "\n".join([aligned_table(header, rows), *footnotes])


def _total_row(title: str, scores: "Scores") -> list[str]:
    """The scores of negation if only that is labelled, or else how many mentions are all right."""
    if len(scores.attributes) == 1:
        (negation,) = scores.attributes.values()
        return _score_row(title, negation)
    wrong = scores.mentions - scores.right
    share_right = scores.right / scores.mentions
    return [title, f"{scores.mentions:,}", "", f"{wrong:,}", "", "", "", f"{share_right:.3f}"]


def _attribute_rows(scores: "Scores") -> list[list[str]]:
    rows = [_score_row(f"  {name}", score) for name, score in scores.attributes.items()]
    if scores.present:
        rows.append(_score_row("  present", scores.present))
    return rows


def _score_row(title: str, score: "MentionScore") -> list[str]:
    """A ratio that would divide by zero is shown as a dash."""
    gold_count = score.tp + score.fn
    predicted_count = score.tp + score.fp
    return [
        title,
        f"{score.mentions:,}",
        f"{gold_count:,}",
        f"{score.fp + score.fn:,}",
        f"{score.precision:.3f}" if predicted_count else "-",
        f"{score.recall:.3f}" if gold_count else "-",
        f"{score.f1:.3f}" if gold_count else "-",
    ]
