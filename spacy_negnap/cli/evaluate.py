"""`negnap evaluate`: score a model on labelled mentions."""

import argparse
import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError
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


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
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
    from ..formats.jsonl import save_jsonl
    from ..formats.whole_files import check_targets, write_whole
    from ..review.cell_check import is_cell_check, read_cell_check

    check_targets([args.output, args.mistakes], [*args.gold, args.labels, *(args.lexicon or ())])
    of_cells = [name for name in args.gold if is_cell_check(name, args.encoding)]
    checks = {name: read_cell_check(name, args.encoding) for name in of_cells}
    if checks and (args.model or args.relabel or args.mistakes or model_overrides(args)):
        problem = "it records a check of cells and holds no notes, so no model can be run on it"
        fix = "Give it with no options for a model, and without --mistakes."
        raise InputError(of_cells[0], None, problem, fix)
    results = _evaluate([name for name in args.gold if name not in checks], args)
    figures = {name: (results.get(name) or checks[name]).to_dict() for name in args.gold}
    as_json = json.dumps(figures, indent=2)
    tables = [_table(results)] if results else []
    tables += [_cell_table(name, check) for name, check in checks.items()]
    print(as_json if args.json else "\n\n".join(tables))
    if args.output:
        write_whole(args.output, as_json + "\n", private=False)
    if args.mistakes:
        save_jsonl(args.mistakes, (row for result in results.values() for row in result.mistakes))


def _evaluate(names: list[str], args: argparse.Namespace) -> "dict[str, Evaluation]":
    from ..batch.evaluation import Evaluator, read_gold
    from ..batch.labeller import LabelSettings

    settings = LabelSettings(
        args.model or None,
        overrides=model_overrides(args),
        assertion=args.assertion,
        language=args.language,
    )
    evaluate = Evaluator(settings, relabel=args.relabel)
    reading = replace(reading_options(args), attributes=settings.own_attributes())
    with reading_notices():
        return {name: evaluate(read_gold(name, args.data, reading), name) for name in names}


def _aligned(header: list[str], rows: list[list[str]]) -> str:
    import wasabi

    rows = [row + [""] * (len(header) - len(row)) for row in rows]
    aligns: Any = ["l", *"r" * (len(header) - 1)]
    # wasabi would cut the first column's width, and so its alignment, at 30 characters.
    return wasabi.table(rows, header, aligns=aligns, max_col=1000).strip("\n")


def _cell_table(name: str, check: "CellCheck") -> str:
    rows = []
    for label, condition in check.conditions.items():
        figures = condition.to_dict()
        low, high = figures["interval"]
        cohort = "-" if condition.population is None else f"{condition.population:,}"
        counts = [cohort, f"{condition.checked:,}", f"{condition.right:,}"]
        rows.append([label, *counts, f"{figures['precision']:.3f}", f"{low:.3f} to {high:.3f}"])
    table = _aligned([name, "Cohort", "Checked", "Right", "Precision", "95% interval"], rows)
    if all(condition.population for condition in check.conditions.values()):
        return table
    return (
        f"{table}\n{name}: these cells are no random sample, so the figures may not hold for others"
    )


def _table(results: "dict[str, Evaluation]") -> str:
    rows, notes = [], []
    for name, result in results.items():
        rows += _rows(name, result.overall, in_full=True)
        for kind, scores in result.by_kind.items():
            # Beside rows for attributes, "family" could be either.
            prefix = "kind " if len(result.overall.attributes) > 1 else ""
            rows += _rows(f"  {prefix}{kind}", scores, in_full=False)
        if result.unlabelled:
            notes.append(f"{name}: spans with no label, not scored: {result.unlabelled:,}")
        notes += [f"{name}: scored {remark}" for remark in result.remarks]
    header = ["", "Mentions", "Negated", "Wrong", "Precision", "Recall", "F1"]
    if any(len(row) > len(header) for row in rows):
        header = ["", "Mentions", "True", *header[3:], "All right"]
    return "\n".join([_aligned(header, rows), *notes])


def _rows(title: str, scores: "Scores", *, in_full: bool) -> list[list[str]]:
    """One row for negation alone. For more attributes, one for them all and then one for each."""
    if len(scores.attributes) == 1:
        return [_row(title, score) for score in scores.attributes.values()]
    wrong, share = scores.mentions - scores.right, scores.right / scores.mentions
    each = [_row(f"  {name}", score) for name, score in scores.attributes.items()]
    if scores.present:
        each.append(_row("  present", scores.present))
    total = [title, f"{scores.mentions:,}", "", f"{wrong:,}", "", "", "", f"{share:.3f}"]
    return [total, *(each if in_full else ())]


def _row(title: str, score: "MentionScore") -> list[str]:
    true, flagged = score.tp + score.fn, score.tp + score.fp
    ratios = (score.precision, flagged), (score.recall, true), (score.f1, true)
    counts = score.mentions, true, score.fp + score.fn
    shown = [f"{ratio:.3f}" if defined else "-" for ratio, defined in ratios]
    return [title, *(f"{count:,}" for count in counts), *shown]
