"""`negnap corpus`: the steps that build the bundled classifier's training data."""

import argparse
import random
from collections.abc import Iterable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ...formats.jsonl import save_jsonl
from ...types import Row


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser("corpus", help="build the bundled classifier's training data")
    steps = parser.add_subparsers(metavar="STEP", required=True)
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--data", type=Path, default=Path("data"), help="the public corpora")
    common.add_argument("--assets", type=Path, default=Path("assets"), help="written examples")
    common.add_argument(
        "--output", type=Path, required=True, help="a folder; a file for mix, doubts"
    )
    common.add_argument("--seed", type=int, default=0, help="the random seed")
    parallel = argparse.ArgumentParser(add_help=False)
    parallel.add_argument("--workers", type=int, default=1, help="processes that share the work")

    step = steps.add_parser(
        "prepare", parents=[common, parallel], help="write each source, and dev"
    )
    step.add_argument("--pairs", type=int, default=16000, help="pairs to draw from each grammar")
    step.add_argument("--copies", type=int, default=6, help="variants of each written example")
    step.add_argument("--note-copies", type=int, default=4, help="variants of each real sentence")
    step.set_defaults(run=prepare)

    step = steps.add_parser("chia", parents=[common], help="write Chia alone, for a weak source")
    step.set_defaults(run=chia)

    step = steps.add_parser(
        "languages", parents=[common, parallel], help="write the rows of the other languages"
    )
    step.add_argument("--copies", type=int, default=6, help="variants of each written example")
    step.add_argument("--mends", action="store_true", help="add each language's mends.txt")
    step.add_argument(
        "--mostly-negation", action="store_true", help="vary only the examples of negation"
    )
    step.set_defaults(run=languages)

    step = steps.add_parser(
        "teach", parents=[common, parallel], help="let a teacher give the labels that rows lack"
    )
    step.add_argument("teacher", type=Path, help="a trained pipeline")
    step.add_argument("--rows", type=Path, help="the rows to complete, as taught.jsonl")
    step.add_argument(
        "--count", type=int, default=6000, help="with no --rows, real sentences for real.jsonl"
    )
    step.add_argument("--gpu-id", type=int, default=-1, help="a GPU's number, or -1 for the CPU")
    step.set_defaults(run=teach)

    step = steps.add_parser(
        "doubts", parents=[common], help="find the real mentions that are most worth labelling"
    )
    step.add_argument("models", nargs="+", help="a pipeline or `bundled`, and others to compare")
    step.add_argument("--count", type=int, default=600, help="notes to read")
    step.set_defaults(run=doubts)

    step = steps.add_parser(
        "mix", parents=[common, parallel], help="join sources, less evaluation repeats"
    )
    step.add_argument("sources", type=Path, nargs="+", help="files of labelled mentions")
    step.add_argument(
        "--evaluation", nargs="*", default=[], help="more evaluation files or folders"
    )
    step.set_defaults(run=mix)


def prepare(args: argparse.Namespace) -> None:
    from ...training.processes import map_each
    from ..mention_data.sources import Sources

    # Each method of `Sources`, with its arguments.
    sources = {"public": [], "generated": [args.pairs], "written": [args.copies], "dev": []}
    if Sources(args.data, args.assets, args.seed).has_all_labels:
        sources |= {"generated_assertions": [args.pairs], "notes": [args.note_copies]}
        sources |= {"assertions": [args.copies], "styles": [args.copies], "unlabelled": []}
        sources |= {"mends": [args.copies]}
    list(map_each(partial(_write_source, args), sources.items(), args.workers))


def _write_source(args: argparse.Namespace, source: tuple[str, list[int]]) -> None:
    from ..mention_data.sources import Sources

    name, arguments = source
    rows = getattr(Sources(args.data, args.assets, args.seed), name)(*arguments)
    _write(args.output / f"{name.replace('_', '-')}.jsonl", rows)


def chia(args: argparse.Namespace) -> None:
    from ..mention_data.sources import Sources

    train, dev = Sources(args.data, args.assets, args.seed).chia_alone()
    _write(args.output / "chia-train.jsonl", train)
    _write(args.output / "chia-dev.jsonl", dev)


def languages(args: argparse.Namespace) -> None:
    from ...training.processes import map_each
    from ..mention_data.multilingual import LanguageSources, public_dev_rows

    folders = sorted(path for path in (args.assets / "languages").iterdir() if path.is_dir())
    train = map_each(partial(_language_rows, args), folders, args.workers)
    _write(args.output / "languages.jsonl", chain.from_iterable(train))
    sources = [LanguageSources(folder, args.seed) for folder in folders]
    _write(args.output / "languages-dev.jsonl", (row for s in sources for row in s.dev()))
    scored = chain(public_dev_rows(args.data), *(source.hard_cases() for source in sources))
    _write(args.output / "languages-scored.jsonl", scored)


def _language_rows(args: argparse.Namespace, folder: Path) -> list[Row]:
    from ..mention_data.multilingual import LanguageSources

    sources = LanguageSources(folder, args.seed)
    if args.mostly_negation:
        return list(sources.mostly_negation(args.copies))
    return [*sources.train(args.copies), *(sources.mends(args.copies) if args.mends else ())]


def teach(args: argparse.Namespace) -> None:
    from ...formats import read_rows
    from ..mention_data import teacher_labels
    from ..mention_data.sources import Sources

    if args.rows:
        name, rows = "taught.jsonl", list(read_rows(args.rows))
    else:
        name = "real.jsonl"
        rows = _drawn(Sources(args.data, args.assets, args.seed).unlabelled(), args)
    rows = teacher_labels.teach(args.teacher, rows, gpu_id=args.gpu_id, workers=args.workers)
    _write(args.output / name, rows)
    _write(args.output / "disputed.jsonl", filter(teacher_labels.is_doubted, rows))


def doubts(args: argparse.Namespace) -> None:
    from ...pipeline.loader import load_classifier
    from ..mention_data.doubts import find_doubts
    from ..mention_data.sources import Sources

    sources = Sources(args.data, args.assets, args.seed)
    networks = [load_classifier(model, assertion=True).network for model in args.models]
    notes = _drawn(sources.real_notes(), args)
    _write(args.output, find_doubts(notes, networks, sources.typed_augmenter))


def _drawn(rows: Iterable[Row], args: argparse.Namespace) -> list[Row]:
    every = list(rows)
    return random.Random(args.seed).sample(every, min(args.count, len(every)))


def mix(args: argparse.Namespace) -> None:
    from ...training.repeats import OverlapIndex
    from ..mention_data import mixture

    others = [Path(path) for path in args.evaluation if path]
    index = OverlapIndex(mixture.evaluation_texts(args.data, others))
    rows, counts = mixture.mix(args.sources, index, seed=args.seed, workers=args.workers)
    for name, count in counts.items():
        print(f"{name}: kept {count['kept']:,}, dropped {count['dropped']:,} as evaluation repeats")
    _write(args.output, rows)


def _write(path: Path, rows: Any) -> None:
    rows = list(rows)
    save_jsonl(path, rows)
    print(f"Wrote {len(rows):,} rows to {path}")
