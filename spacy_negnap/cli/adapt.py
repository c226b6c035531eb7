"""`negnap adapt`: the whole workflow, or the steps of `spacy project run adapt`."""

import argparse
import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..batch.workers import keep_numpy_to_one_thread
from ..errors import NegnapError
from ..formats.rows import ReadOptions
from ..recipes.commands import comparison
from . import package
from ._options import add_reading_options, reading_options
from ._project_values import project_version

# The steps that project.yml runs one at a time, after `inputs`, with their help.
_PROJECT_STEPS = {
    "questions": "sample the notes, and write the next questions",
    "pseudo-data": "sample the notes, and label nouns by rule",
    "pretrain": "negation-aware pre-training",
    "search": "find the threshold for pseudo labels",
    "self-train": "train on pseudo labels",
    "report": "choose a stage, learn from the answers, and write the model and the report",
}
# The reading options that project.yml has variables for.
_PROJECT_READING_OPTIONS = (
    "--text-column --id-column --encoding --delimiter --sheet --input-format"
).split()
_LABELLED_HELP = "answers to learn from"
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add the `adapt` command and its steps.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser("adapt", help="adapt a model to your notes and your answers")
    steps = parser.add_subparsers(metavar="STEP", dest="step", required=True)

    ask = steps.add_parser("ask", help="write the next questions, in seconds")
    add_input_options(ask)
    ask.add_argument(
        "--count", type=int, metavar="N", help="how many questions (default: the config's, 200)"
    )
    ask.set_defaults(run=_ask)

    run_all = steps.add_parser("run", help="do every step, and build the wheel")
    add_input_options(run_all)
    package.add_wheel_options(run_all, name="negnap_adapted")
    run_all.set_defaults(run=_run_all)

    work_options = argparse.ArgumentParser(add_help=False)
    _add_work_options(work_options)
    _add_project_steps(steps, work_options)
    comparison.add_steps(steps, work_options)


def _add_project_steps(
    steps: "argparse._SubParsersAction[Any]", work_options: argparse.ArgumentParser
) -> None:
    inputs = steps.add_parser("inputs", parents=[work_options], help="check and record the inputs")
    _add_recorded_options(inputs, _LABELLED_HELP)
    inputs.add_argument("--notes", required=True, help="a file or folder of notes")
    inputs.add_argument("--assertion", choices=("true", "false"), help="adapt all five attributes")
    for option in _PROJECT_READING_OPTIONS:
        inputs.add_argument(option, help="as for `negnap annotate`")
    inputs.add_argument("--project-version", type=project_version, help="checked before any work")
    inputs.set_defaults(run=_record_project_inputs)

    for name, description in _PROJECT_STEPS.items():
        step = steps.add_parser(name, parents=[work_options], help=description)
        step.set_defaults(run=_run_project_step)


def add_input_options(
    parser: argparse.ArgumentParser, *, labelled_help: str = _LABELLED_HELP
) -> None:
    """Add the options for the notes, their mentions, the source and the answers.

    parser: The parser of a command that calls `record`.
    labelled_help: The help of `--labelled`.
    """
    parser.add_argument("notes", metavar="NOTES", help="a file or folder of notes")
    parser.add_argument("--assertion", action="store_true", help="adapt all five attributes")
    _add_recorded_options(parser, labelled_help)
    _add_work_options(parser)
    add_reading_options(parser)


def _add_work_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--work", type=Path, default=Path("work/adapt"), help="holds patient data")
    parser.add_argument("--gpu-id", type=int, default=-1, help="-1 is the CPU")


def _add_recorded_options(parser: argparse.ArgumentParser, labelled_help: str) -> None:
    parser.add_argument(
        "--attribute",
        action="append",
        default=[],
        metavar="NAME",
        help="a yes-or-no attribute of your own, such as other_sense; may be repeated",
    )
    parser.add_argument(
        "--labelled", action="append", default=[], metavar="FILE", help=labelled_help
    )
    parser.add_argument(
        "--source",
        default="bundled",
        help="the model to start from: bundled, a pipeline, or a Hugging Face "
        "sequence-classification checkpoint",
    )
    parser.add_argument(
        "--terms", default="", metavar="FILE", help="a term list that finds mentions"
    )
    parser.add_argument(
        "--ner", default="", metavar="PIPELINE", help="a spaCy pipeline that finds mentions"
    )
    parser.add_argument(
        "--tagger",
        default="",
        metavar="PIPELINE",
        help="a spaCy pipeline that finds nouns and their parse (default: --ner if it tags, then "
        "en_core_web_sm, then a rule)",
    )
    parser.add_argument(
        "--lexicon", default="", metavar="FILE", help="more cues, which are packaged with the model"
    )
    parser.add_argument(
        "--gold",
        default="",
        metavar="FILE",
        help="labelled mentions that are never trained on; half of their notes help to choose the "
        "model, and half only report",
    )
    parser.add_argument(
        "--language", default="", metavar="CODE", help="the notes' language, such as es"
    )
    parser.add_argument(
        "--config",
        default="",
        metavar="FILE",
        help="settings (default: the project's configs/adapt.cfg)",
    )
    parser.add_argument("--seed", type=int, default=0, help="for sampling and training")


def record(args: argparse.Namespace, *, labelled: Sequence[str]) -> None:
    """Check the inputs, and start the working folder or bring it up to date.

    args: The arguments of a command that called `add_input_options`.
    labelled: The files of answers to add to the folder.
    """
    _record(args, reading_options(args), assertion=args.assertion, labelled=labelled)


def _record_project_inputs(args: argparse.Namespace) -> None:
    """`adapt inputs` has fewer reading options, and takes `--assertion` as a word."""
    reading = ReadOptions(
        text_column=args.text_column,
        id_column=args.id_column,
        format=args.input_format,
        encoding=args.encoding,
        delimiter=args.delimiter,
        sheet=args.sheet,
    )
    _record(args, reading, assertion=args.assertion == "true", labelled=args.labelled)


def _record(
    args: argparse.Namespace, reading: ReadOptions, *, assertion: bool, labelled: Sequence[str]
) -> None:
    keep_numpy_to_one_thread()
    from ..adapt.inputs import Inputs, record_inputs

    # Empty values are dropped, since a project passes one for each variable that is not set.
    inputs = Inputs(
        notes=args.notes,
        source=args.source,
        config=args.config,
        seed=args.seed,
        terms=args.terms,
        ner=args.ner,
        tagger=args.tagger,
        lexicon=args.lexicon,
        gold=args.gold,
        language=args.language,
        assertion=assertion,
        reading={name: value for name, value in asdict(reading).items() if value},
    )
    answer_files = [path for path in labelled if path]
    # A project has one variable for all the attributes, with commas between them.
    attributes = [name for name in ",".join(args.attribute).split(",") if name]
    record_inputs(inputs, args.work, answer_files, attributes)


def _ask(args: argparse.Namespace) -> None:
    if args.count is not None and args.count < 1:
        raise NegnapError(f"--count is {args.count}. Give a number of questions, 1 or more.")
    with _collecting_garbage_seldom():
        record(args, labelled=args.labelled)
        _run_through(args, "questions", question_count=args.count)


@contextmanager
def _collecting_garbage_seldom() -> Iterator[None]:
    """Most of a short command is imports, whose objects the collector would go over many times."""
    usual_thresholds = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        yield
    finally:
        gc.set_threshold(*usual_thresholds)


def _run_all(args: argparse.Namespace) -> None:
    keep_numpy_to_one_thread()
    from ..adapt.packaging import checked_version
    from ..adapt.work_files import MODEL_FOLDER

    # A bad name or version is refused now, and not after the training.
    checked_version(args.name, args.version)
    record(args, labelled=args.labelled)
    _run_through(args, "report")
    args.model = str(args.work / MODEL_FOLDER)
    package.run(args)


def _run_project_step(args: argparse.Namespace) -> None:
    _run_through(args, args.step)


def _run_through(args: argparse.Namespace, last: str, question_count: int | None = None) -> None:
    """Run the steps as far as `last`, and print what each finds."""
    keep_numpy_to_one_thread()
    from ..adapt.steps import run_through
    from ..adapt.workspace import Workspace
    from ..ml.devices import use_gpu

    use_gpu(args.gpu_id)
    workspace = Workspace(args.work)
    if question_count is not None:
        workspace.settings.corrections.questions = question_count
    for message in run_through(workspace, last):
        print(message, flush=True)
