"""`negnap serve`: label notes over HTTP."""

import argparse
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from ..batch.plan import make_plan
from ..batch.workers import keep_numpy_to_one_thread
from ..errors import NegnapError
from ._options import add_mention_options, add_model_options, model_overrides


def add_parser(commands: "argparse._SubParsersAction[Any]") -> None:
    """Add `negnap serve` and its options.

    commands: The subcommands of `negnap`.
    """
    parser = commands.add_parser(
        "serve",
        help="label notes over HTTP",
        description="Run an HTTP service that takes and returns mention JSON, and that answers "
        "the clients of cnlp_transformers. /openapi.json describes its routes.",
        epilog="example: negnap serve --port 8000 --terms terms.txt",
    )
    parser.add_argument(
        "-p",
        "--port",
        type=int,
        default=8000,
        metavar="N",
        help="0 is any free port (default: 8000)",
    )
    add_mention_options(parser)
    add_model_options(parser)
    _add_access_options(parser)
    _add_limit_options(parser)
    parser.set_defaults(run=run)


def _add_access_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("access", "An address other than loopback needs a token.")
    group.add_argument("--host", default="127.0.0.1", help="where to listen (default: 127.0.0.1)")
    token = group.add_mutually_exclusive_group()
    token.add_argument(
        "--token-file", type=Path, metavar="FILE", help="holds the token (default: $NEGNAP_TOKEN)"
    )
    token.add_argument(
        "--no-token", action="store_true", help="let anyone who can reach the address use it"
    )


def _add_limit_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("limits")

    def add_limit(flag: str, default: int, meaning: str) -> None:
        about = f"{meaning} (default: {default})"
        group.add_argument(flag, type=_positive_integer, default=default, metavar="N", help=about)

    add_limit("--workers", 1, "processes that label")
    add_limit("--max-bytes", 10_000_000, "the largest body")
    add_limit("--max-requests", 64, "the most requests held at once; any more get 503")
    add_limit("--upload-seconds", 30, "the time that a body may take to arrive")


def _positive_integer(typed: str) -> int:
    if not typed.isdecimal() or int(typed) < 1:
        raise argparse.ArgumentTypeError(f"{typed} is not a whole number of 1 or more")
    return int(typed)


def run(args: argparse.Namespace) -> None:
    """Load the model, and answer requests until SIGTERM or Ctrl-C.

    args: The command's arguments.
    """
    keep_numpy_to_one_thread()
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise NegnapError('The service needs an extra. Run: pip install "spacy_negnap[serve]"')
    from ..service.access import bound_socket, read_token
    from ..service.admission import Admission
    from ..service.server import serve

    token = None if args.no_token else read_token(args.token_file)
    plan = make_plan(
        terms=args.terms or None,
        ner=args.ner,
        ner_labels=args.ner_labels,
        model=args.model,
        language=args.language,
        **model_overrides(args),
    )
    listener = bound_socket(args.host, args.port, token=token, waived=args.no_token)
    admission = Admission(args.max_bytes, args.max_requests, args.upload_seconds, token)
    serve(listener, plan.labelling, admission, workers=args.workers, on_ready=_print_url)


def _print_url(url: str) -> None:
    print(f"Listening on {url}", file=sys.stderr, flush=True)
