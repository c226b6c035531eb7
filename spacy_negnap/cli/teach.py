"""`negnap teach`: answer questions in the browser, and train a model on the answers."""

import argparse
import signal
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..batch.workers import keep_numpy_to_one_thread
from ..errors import InputError
from ..formats.whole_files import OWNER_ONLY
from . import adapt, package

if TYPE_CHECKING:
    from ..adapt.teach.server import LoopbackServer


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add the `teach` command.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser(
        "teach",
        help="teach a model your own policy, in the browser",
        description="Serve a page on this machine that asks about mentions in your notes, shows "
        "what your answers change, and trains a model on them.",
        epilog="example: negnap teach notes.csv --terms terms.txt --assertion",
    )
    adapt.add_input_options(
        parser,
        labelled_help="answers to start from; a file is read once, so it never undoes later "
        "answers",
    )
    parser.add_argument(
        "--port",
        type=int,
        metavar="N",
        help="0 is any free port (default: 8642, or any free port if that is taken)",
    )
    package.add_wheel_options(parser, name="negnap_adapted")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    """Serve the page until the user presses Ctrl-C.

    args: The command's arguments.
    """
    with teaching(args) as server, suppress(KeyboardInterrupt):
        # Exiting by an exception leaves the `with` block, which stops any training that is running.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        print(f"Open this address in your browser:\n\n    {server.address}\n")
        print("Answers are saved as you give them. Press Ctrl-C to stop.", flush=True)
        server.serve_forever()
    print(f"\nYour answers are in {args.work}. Run the same command to go on.")


@contextmanager
def teaching(args: argparse.Namespace) -> Iterator["LoopbackServer"]:
    """Within a `with` block, lock the working folder, and give a server that is ready to serve.

    args: The command's arguments.
    """
    keep_numpy_to_one_thread()
    from ..adapt.packaging import checked_version
    from ..adapt.steps import sample_if_needed
    from ..adapt.teach.history import QuestionHistory
    from ..adapt.teach.routes import make_routes
    from ..adapt.teach.server import open_server
    from ..adapt.teach.session import TeachingSession
    from ..adapt.teach.training import BackgroundTraining, WheelOptions
    from ..adapt.work_files import NOTES_FOLDER
    from ..adapt.workspace import Workspace
    from ..ml.devices import use_gpu

    wheel = WheelOptions(args.output, args.name, checked_version(args.name, args.version))
    use_gpu(args.gpu_id)
    with ExitStack() as stack:
        stack.enter_context(_locked(args.work))
        server = stack.enter_context(open_server(args.port))
        history = QuestionHistory(args.work)
        new_files = history.unread_files(args.labelled)
        adapt.record(args, labelled=new_files)
        history.mark_read(new_files)

        print("Reading the notes. The first time, this can take half a minute.", flush=True)
        workspace = Workspace(args.work)
        sample_if_needed(workspace)
        training = BackgroundTraining(
            args.work, wheel, args.gpu_id, record_inputs=lambda: adapt.record(args, labelled=[])
        )
        stack.callback(training.stop)

        notices = list(workspace.summary(NOTES_FOLDER)["notices"])
        if training.obstacle:
            notices.append(f"You can answer here, but not train. {training.obstacle}")
        for notice in notices:
            print(notice)
        session = TeachingSession(workspace, history)
        server.routes = make_routes(session, training, args.work, notices)
        yield server


@contextmanager
def _locked(work: Path) -> Iterator[None]:
    """Within a `with` block, keep any other `negnap teach` out of a working folder."""
    from filelock import FileLock, Timeout

    work.mkdir(0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(work / ".teaching.lock", mode=OWNER_ONLY).acquire(timeout=0)
    except Timeout:
        fix = "Use its page, stop it, or give another --work."
        raise InputError(work, None, "another `negnap teach` is using this folder", fix) from None
    with lock:
        yield
