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
    from ..adapt.teach.server import Server


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    parser = commands.add_parser(
        "teach",
        help="teach a model your own policy, in the browser",
        description="Serve a page on this machine that asks about mentions in your notes, shows "
        "what your answers change, and trains a model on them.",
        epilog="example: negnap teach notes.csv --terms terms.txt --assertion",
    )
    adapt.add_input_options(parser)
    port = "0 is any free port (default: 8642, or any free port if that is taken)"
    parser.add_argument("--port", type=int, metavar="N", help=port)
    package.add_wheel_options(parser, name="negnap_adapted")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    with teaching(args) as server, suppress(KeyboardInterrupt):
        # So that a training which is running is stopped too.
        signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
        print(f"Open this address in your browser:\n\n    {server.address}\n")
        print("Answers are saved as you give them. Press Ctrl-C to stop.", flush=True)
        server.serve_forever()
    print(f"\nYour answers are in {args.work}. Run the same command to go on.")


@contextmanager
def teaching(args: argparse.Namespace) -> Iterator["Server"]:
    """A server for the command's `args` that is ready to serve, and has its folder to itself."""
    keep_numpy_to_one_thread()
    from ..adapt.packaging import checked_version
    from ..adapt.steps import sample_if_needed
    from ..adapt.teach.history import History
    from ..adapt.teach.routes import routes_of
    from ..adapt.teach.server import open_server
    from ..adapt.teach.session import Session
    from ..adapt.teach.training import Training, Wheel
    from ..adapt.workspace import NOTES_FOLDER, Run
    from ..ml.devices import use_gpu

    wheel = Wheel(args.output, args.name, checked_version(args.name, args.version))
    use_gpu(args.gpu_id)
    with ExitStack() as stack:
        stack.enter_context(_alone_in(args.work))
        server = stack.enter_context(open_server(args.port))
        history = History(args.work)
        labelled = history.not_yet_taken(args.labelled)
        _record(args, labelled)
        history.mark_taken(labelled)

        print("Reading the notes. The first time, this can take half a minute.", flush=True)
        adapting = Run(args.work)
        sample_if_needed(adapting)
        training = Training(args.work, wheel, args.gpu_id, lambda: _record(args, []))
        stack.callback(training.stop)
        notices = list(adapting.summary(NOTES_FOLDER)["notices"])
        if training.obstacle:
            notices.append(f"You can answer here, but not train. {training.obstacle}")
        for notice in notices:
            print(notice)
        server.routes = routes_of(Session(adapting, history), training, args.work, notices)
        yield server


def _record(args: argparse.Namespace, labelled: list[str]) -> None:
    adapt.record(argparse.Namespace(**{**vars(args), "labelled": labelled}))


@contextmanager
def _alone_in(work: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout

    work.mkdir(0o700, parents=True, exist_ok=True)
    try:
        lock = FileLock(work / ".teaching.lock", mode=OWNER_ONLY).acquire(timeout=0)
    except Timeout:
        fix = "Use its page, stop it, or give another --work."
        raise InputError(work, None, "another `negnap teach` is using this folder", fix) from None
    with lock:
        yield
