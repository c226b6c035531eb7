"""`negnap adapt`: the whole workflow, or the steps of `spacy project run adapt`."""

import argparse
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..batch.workers import keep_numpy_to_one_thread
from ..errors import NegnapError
from ..formats.whole_files import write_whole
from . import package
from ._options import add_reading_options, reading_options
from ._project_values import project_version

_STEPS = {
    "questions": "sample the notes, and write the next questions",
    "pseudo-data": "sample the notes, and label nouns by rule",
    "pretrain": "negation-aware pre-training",
    "search": "find the threshold for pseudo labels",
    "self-train": "train on pseudo labels",
    "report": "choose a stage, learn from the answers, and write the model and the report",
}
_INPUTS = {
    "terms": ("FILE", "a term list that finds mentions"),
    "ner": ("PIPELINE", "a spaCy pipeline that finds mentions"),
    "tagger": ("PIPELINE", "a spaCy pipeline that finds nouns"),
    "lexicon": ("FILE", "more cues"),
    "gold": ("FILE", "labelled mentions to choose and report on, which are never trained on"),
    "language": ("CODE", "the notes' language, such as es"),
    "config": ("FILE", "settings (default: the project's configs/adapt.cfg)"),
}
_READING = ("text_column", "id_column", "encoding", "delimiter", "sheet", "input_format")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser("adapt", help="adapt a model to your notes and your answers")
    steps = parser.add_subparsers(metavar="STEP", dest="step", required=True)
    common = argparse.ArgumentParser(add_help=False)
    _add_work_options(common)

    step = steps.add_parser("ask", help="write the next questions, in seconds")
    add_input_options(step)
    count = "how many questions (default: the config's, 200)"
    step.add_argument("--count", type=int, metavar="N", help=count)
    step.set_defaults(run=ask)

    step = steps.add_parser("run", help="do every step, and build the wheel")
    add_input_options(step)
    package.add_wheel_options(step, name="negnap_adapted")
    step.set_defaults(run=run_all)

    step = steps.add_parser("inputs", parents=[common], help="check and record the inputs")
    _add_recorded_options(step)
    step.add_argument("--notes", required=True, help="a file or folder of notes")
    step.add_argument("--assertion", choices=("true", "false"), help="adapt all five attributes")
    for name in _READING:
        step.add_argument(f"--{name.replace('_', '-')}", help="as for `negnap annotate`")
    step.add_argument("--project-version", type=project_version, help="checked before any work")
    step.set_defaults(run=record)
    for name, description in _STEPS.items():
        steps.add_parser(name, parents=[common], help=description).set_defaults(run=run)

    study = argparse.ArgumentParser(add_help=False, parents=[common])
    study.add_argument("--data", type=Path, default=Path("data"), help="the public corpora")
    step = steps.add_parser("source", parents=[study], help="train a source for the comparison")
    step.add_argument("corpus", choices=("chia", "maccrobat"), help="all that it will know")
    step.add_argument("--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="a name")
    step.add_argument("--output", type=Path, required=True, help="a folder for the pipeline")
    step.set_defaults(run=source)

    step = steps.add_parser("compare", parents=[study], help="the paper's comparison of methods")
    step.add_argument("source", help="a model that knows no clinical notes")
    step.add_argument("--configs", type=Path, default=Path("configs"), help="the project's folder")
    step.add_argument("--cases", default="", help="more labelled mentions to score")
    step.add_argument("--tagger", default="", help="a spaCy pipeline that finds nouns")
    methods = ["paper", "default"]
    step.add_argument("--methods", nargs="+", choices=methods, default=methods, help="which to run")
    step.add_argument("--sentences", type=int, default=1000, help="with a cue, for each run")
    step.add_argument("--seeds", type=int, default=3, help="how many runs of each method")
    step.add_argument("--workers", type=int, default=1, help="runs at once, one CPU core each")
    step.add_argument("--output", type=Path, default="metrics/adaptation.md", help="the tables")
    step.set_defaults(run=compare)


def add_input_options(parser: argparse.ArgumentParser) -> None:
    """The notes, their mentions, the source and the answers, as `record` reads them."""
    parser.add_argument("notes", metavar="NOTES", help="a file or folder of notes")
    parser.add_argument("--assertion", action="store_true", help="adapt all five attributes")
    _add_recorded_options(parser)
    _add_work_options(parser)
    add_reading_options(parser)


def _add_work_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--work", type=Path, default=Path("work/adapt"), help="holds patient data")
    parser.add_argument("--gpu-id", type=int, default=-1, help="-1 is the CPU")


def _add_recorded_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--attribute",
        action="append",
        default=[],
        metavar="NAME",
        help="a yes-or-no attribute of your own, such as other_sense; may be repeated",
    )
    parser.add_argument(
        "--labelled", action="append", default=[], metavar="FILE", help="answers to learn from"
    )
    parser.add_argument("--source", default="bundled", help="the model to start from")
    for name, (metavar, description) in _INPUTS.items():
        parser.add_argument(f"--{name}", default="", metavar=metavar, help=description)
    parser.add_argument("--seed", type=int, default=0, help="for sampling and training")


def _fill_in_reading_options(args: argparse.Namespace) -> None:
    """`adapt inputs` has only some of the reading options. Give the others their defaults."""
    parser = argparse.ArgumentParser()
    add_reading_options(parser)
    parser.parse_args([], namespace=args)


def record(args: argparse.Namespace) -> None:
    """Check the inputs, and start the working folder or bring it up to date."""
    keep_numpy_to_one_thread()
    from ..adapt.inputs import Inputs, record_inputs

    # A project gives an empty value for each variable that is not set.
    options = argparse.Namespace(**{name: value or None for name, value in vars(args).items()})
    _fill_in_reading_options(options)
    reading = {name: value for name, value in asdict(reading_options(options)).items() if value}
    given: dict[str, Any] = {**vars(args), "reading": reading}
    given["assertion"] = args.assertion in (True, "true")
    inputs = Inputs(**{name: given[name] for name in Inputs._fields})
    # A project has one variable for them all.
    attributes = [name for names in args.attribute for name in names.split(",") if name]
    record_inputs(inputs, args.work, list(filter(None, args.labelled)), attributes)


def ask(args: argparse.Namespace) -> None:
    if args.count is not None and args.count < 1:
        raise NegnapError(f"--count is {args.count}. Give a number of questions, 1 or more.")
    with _collecting_garbage_seldom():
        record(args)
        _run_through(args, "questions", args.count)


@contextmanager
def _collecting_garbage_seldom() -> Iterator[None]:
    """Most of a short command is imports, whose objects the collector would go over many times."""
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def run(args: argparse.Namespace) -> None:
    _run_through(args, args.step)


def run_all(args: argparse.Namespace) -> None:
    keep_numpy_to_one_thread()
    from ..adapt.packaging import checked_version

    checked_version(args.name, args.version)
    record(args)
    _run_through(args, "report")
    package.run(argparse.Namespace(**vars(args), model=str(args.work / "model")))


def _run_through(args: argparse.Namespace, last: str, questions: int | None = None) -> None:
    keep_numpy_to_one_thread()
    from ..adapt.steps import run_through
    from ..adapt.workspace import Run
    from ..ml.devices import use_gpu

    use_gpu(args.gpu_id)
    adapting = Run(args.work)
    if questions:
        adapting.settings.corrections.questions = questions
    for message in run_through(adapting, last):
        print(message, flush=True)


def source(args: argparse.Namespace) -> None:
    from ..ml.devices import use_gpu
    from ..recipes.studies.adaptation_sources import train_source

    use_gpu(args.gpu_id)
    score = train_source(args.corpus, args.data, args.encoder, args.output)
    print(f"Saved {args.output}. Its F1 on held-out {args.corpus} is {score.f1:.3f}.")


def compare(args: argparse.Namespace) -> None:
    from ..ml.devices import use_gpu
    from ..recipes.studies.adaptation import Comparison

    use_gpu(args.gpu_id)
    comparison = Comparison(**{name: getattr(args, name) for name in Comparison.__annotations__})
    table = comparison.run(args.methods, args.seeds, args.workers)
    write_whole(args.output, table, private=False)
    print(table)
