"""`negnap corpus`: the steps that build the bundled classifiers' training data."""

import argparse
import random
from collections.abc import Callable, Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...formats.jsonl import save_jsonl
from ...types import Row

if TYPE_CHECKING:
    from ..mention_data.sources import Sources

# A method of `Sources` that needs no further arguments.
_SourceMethod = Callable[["Sources"], Iterable[Row]]


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap corpus`, its steps and their options.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser("corpus", help="build the bundled classifier's training data")
    steps = parser.add_subparsers(metavar="STEP", required=True)

    step = steps.add_parser("prepare", help="write each source, and dev")
    _add_common_options(step, workers=True)
    step.add_argument("--pairs", type=int, default=16000, help="pairs to draw from each grammar")
    step.add_argument("--copies", type=int, default=6, help="variants of each written example")
    step.add_argument("--note-copies", type=int, default=4, help="variants of each real sentence")
    step.set_defaults(run=_prepare)

    step = steps.add_parser("chia", help="write Chia alone, for a weak source")
    _add_common_options(step, workers=False)
    step.set_defaults(run=_chia)

    step = steps.add_parser("languages", help="write the rows of the other languages")
    _add_common_options(step, workers=True)
    step.add_argument("--copies", type=int, default=6, help="variants of each written example")
    step.add_argument("--mends", action="store_true", help="add each language's mends.txt")
    step.add_argument(
        "--mostly-negation", action="store_true", help="vary only the examples of negation"
    )
    step.set_defaults(run=_languages)

    step = steps.add_parser("teach", help="let a teacher give the labels that rows lack")
    _add_common_options(step, workers=True)
    step.add_argument("teacher", type=Path, help="a trained pipeline")
    step.add_argument("--rows", type=Path, help="the rows to complete, as taught.jsonl")
    step.add_argument(
        "--count", type=int, default=6000, help="with no --rows, real sentences for real.jsonl"
    )
    step.add_argument("--gpu-id", type=int, default=-1, help="a GPU's number, or -1 for the CPU")
    step.set_defaults(run=_teach)

    step = steps.add_parser("doubts", help="find the real mentions that are most worth labelling")
    _add_common_options(step, workers=False)
    step.add_argument("models", nargs="+", help="a pipeline or `bundled`, and others to compare")
    step.add_argument("--count", type=int, default=600, help="notes to read")
    step.set_defaults(run=_doubts)

    step = steps.add_parser("mix", help="join sources, less evaluation repeats")
    _add_common_options(step, workers=True)
    step.add_argument("sources", type=Path, nargs="+", help="files of labelled mentions")
    step.add_argument(
        "--evaluation", nargs="*", default=[], help="more evaluation files or folders"
    )
    step.set_defaults(run=_mix)


def _add_common_options(step: argparse.ArgumentParser, *, workers: bool) -> None:
    step.add_argument("--data", type=Path, default=Path("data"), help="the public corpora")
    step.add_argument("--assets", type=Path, default=Path("assets"), help="written examples")
    step.add_argument("--output", type=Path, required=True, help="a folder; a file for mix, doubts")
    step.add_argument("--seed", type=int, default=0, help="the random seed")
    if workers:
        step.add_argument("--workers", type=int, default=1, help="processes that share the work")


def _prepare(args: argparse.Namespace) -> None:
    """Write a file for each English source, and one for the dev set."""
    from ..mention_data.sources import Sources
    from ..processes import map_each

    methods_by_file: dict[str, _SourceMethod] = {
        "public.jsonl": Sources.public,
        "generated.jsonl": partial(Sources.generated, pairs=args.pairs),
        "written.jsonl": partial(Sources.written, copies=args.copies),
        "dev.jsonl": Sources.dev,
        "generated-assertions.jsonl": partial(Sources.generated_assertions, pairs=args.pairs),
        "notes.jsonl": partial(Sources.notes, copies=args.note_copies),
        "assertions.jsonl": partial(Sources.assertions, copies=args.copies),
        "styles.jsonl": partial(Sources.styles, copies=args.copies),
        "unlabelled.jsonl": Sources.unlabelled,
        "mends.jsonl": partial(Sources.mends, copies=args.copies),
    }
    # `map_each` is lazy, and `list` makes it do the work.
    list(map_each(partial(_write_source, args), methods_by_file.items(), args.workers))


def _write_source(args: argparse.Namespace, source: tuple[str, _SourceMethod]) -> None:
    file_name, method = source
    # Each source gets its own random generators, so its rows do not depend on --workers.
    _write(args.output / file_name, method(_new_sources(args)))


def _chia(args: argparse.Namespace) -> None:
    """Write Chia's training and dev rows."""
    train, dev = _new_sources(args).chia_alone()
    _write(args.output / "chia-train.jsonl", train)
    _write(args.output / "chia-dev.jsonl", dev)


def _languages(args: argparse.Namespace) -> None:
    """Write the other languages' training rows, their dev rows, and all that is scored in them."""
    from ..mention_data.multilingual import LanguageSources, public_dev_rows
    from ..processes import map_each

    folders = sorted(path for path in (args.assets / "languages").iterdir() if path.is_dir())
    train_by_language = map_each(partial(_language_training_rows, args), folders, args.workers)
    _write(args.output / "languages.jsonl", chain.from_iterable(train_by_language))

    dev: list[Row] = []
    hard_cases: list[Row] = []
    for folder in folders:
        sources = LanguageSources(folder, args.seed)
        dev += sources.dev()
        hard_cases += sources.hard_cases()
    _write(args.output / "languages-dev.jsonl", dev)
    _write(args.output / "languages-scored.jsonl", chain(public_dev_rows(args.data), hard_cases))


def _language_training_rows(args: argparse.Namespace, folder: Path) -> list[Row]:
    from ..mention_data.multilingual import LanguageSources

    sources = LanguageSources(folder, args.seed)
    if args.mostly_negation:
        return list(sources.mostly_negation(args.copies))
    rows = list(sources.train(args.copies))
    if args.mends:
        rows += sources.mends(args.copies)
    return rows


def _teach(args: argparse.Namespace) -> None:
    """Write rows with a teacher's labels, and write those that the teacher was unsure of again."""
    from ...formats import read_rows
    from ..mention_data.teacher_labels import add_teacher_labels, has_unsure_label

    if args.rows:
        file_name = "taught.jsonl"
        rows = list(read_rows(args.rows))
    else:
        file_name = "real.jsonl"
        rows = _sample(_new_sources(args).unlabelled(), args.count, args.seed)
    rows = add_teacher_labels(args.teacher, rows, gpu_id=args.gpu_id, workers=args.workers)
    _write(args.output / file_name, rows)
    _write(args.output / "disputed.jsonl", filter(has_unsure_label, rows))


def _doubts(args: argparse.Namespace) -> None:
    """Write the contexts of some real notes in which the first model's labels are unsteady."""
    from ...pipeline.loader import load_classifier
    from ..mention_data.doubts import find_doubts

    sources = _new_sources(args)
    networks = [load_classifier(model, assertion=True).network for model in args.models]
    notes = _sample(sources.real_notes(), args.count, args.seed)
    _write(args.output, find_doubts(notes, networks, sources.typed_augmenter))


def _mix(args: argparse.Namespace) -> None:
    """Write one shuffled training file, without the rows that repeat an evaluation text."""
    from ...training.repeats import OverlapIndex
    from ..mention_data.mixture import evaluation_texts, mix

    # project.yml passes an empty string for a variable that is not set.
    others = [Path(path) for path in args.evaluation if path]
    index = OverlapIndex(evaluation_texts(args.data, others))
    rows, counts = mix(args.sources, index, seed=args.seed, workers=args.workers)
    for name, count in counts.items():
        print(f"{name}: kept {count.kept:,}, dropped {count.dropped:,} as evaluation repeats")
    _write(args.output, rows)


def _new_sources(args: argparse.Namespace) -> "Sources":
    from ..mention_data.sources import Sources

    return Sources(args.data, args.assets, args.seed)


def _sample(rows: Iterable[Row], count: int, seed: int) -> list[Row]:
    population = list(rows)
    return random.Random(seed).sample(population, min(count, len(population)))


def _write(path: Path, rows: Iterable[Row]) -> None:
    listed = list(rows)
    save_jsonl(path, listed)
    print(f"Wrote {len(listed):,} rows to {path}")
