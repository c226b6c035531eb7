"""`negnap scope`: score a scope model. The steps that build models are in `recipes/commands`."""

import argparse
import json
from pathlib import Path
from typing import Any

from ..errors import NegnapError
from ..formats.whole_files import write_whole
from ..recipes.commands import (
    scope_clinical,
    scope_convert,
    scope_distil,
    scope_label,
    scope_study,
    scope_train,
)

# In the order of `negnap scope --help`, after `evaluate`.
_RECIPE_STEPS = (scope_clinical, scope_convert, scope_train, scope_label, scope_distil, scope_study)
# How many bootstrap samples give a score's interval.
_RESAMPLES = 2000


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap scope` and its steps. Parsed arguments hold their step's function as `step`.

    commands: The commands of `negnap`.
    """
    parser = commands.add_parser("scope", help="train and score models of cues, scopes and events")
    steps = parser.add_subparsers(title="steps", metavar="STEP", required=True)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--gpu-id", type=int, default=-1, help="a GPU's number, or -1 for the CPU")
    _add_evaluate_step(steps, common)
    for module in _RECIPE_STEPS:
        module.add_step(steps, common)
    parser.set_defaults(run=_run)


def _add_evaluate_step(
    steps: "argparse._SubParsersAction[Any]", common: argparse.ArgumentParser
) -> None:
    parser = steps.add_parser(
        "evaluate",
        parents=[common],
        help="print the *SEM 2012 measures, with bootstrap intervals",
        description="Print the *SEM 2012 measures, with bootstrap intervals. "
        '*SEM files are read by the "sem" convention.',
    )
    parser.add_argument("gold", type=Path, nargs="+", help="*SEM files")
    parser.add_argument("--model", help="a pipeline to use in place of the bundled model")
    parser.add_argument("--gold-cues", action="store_true", help="give the model the gold cues")
    parser.add_argument(
        "--predictions", type=Path, nargs="+", help="score these *SEM files, and run no model"
    )
    parser.add_argument("--output", type=Path, help="also write the scores as JSON")
    parser.set_defaults(step=_evaluate)


def _run(args: argparse.Namespace) -> None:
    from ..ml.devices import use_gpu

    use_gpu(args.gpu_id)
    args.step(args)


def _evaluate(args: argparse.Namespace) -> None:
    from ..formats.starsem import read_starsem_files
    from ..scoring.starsem import format_scores, score_sentences

    gold = read_starsem_files(args.gold)
    if not args.predictions:
        from ..batch.resolve import load_resolver, resolve_sentences

        nlp = load_resolver(args.model, gold_cues=args.gold_cues, is_sem=True)
        system = resolve_sentences(nlp, gold, gold_cues=args.gold_cues)
    elif args.model or args.gold_cues:
        raise NegnapError("--predictions runs no model. Leave out --model and --gold-cues.")
    else:
        system = read_starsem_files(args.predictions)
    scores = score_sentences(gold, system, resamples=_RESAMPLES)
    print(format_scores(scores))
    if args.output:
        write_whole(args.output, json.dumps(scores, indent=2) + "\n")
