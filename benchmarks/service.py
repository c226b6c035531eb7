"""The speed, labels and memory of `negnap serve` on loopback, against `negnap annotate`.

    python benchmarks/service.py data/mtsamples/mtsamples.csv
    python benchmarks/service.py assets/notes.jsonl --notes 60 --requests 500

It exits with 1 if the two label any note differently.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from itertools import cycle, islice
from pathlib import Path

import psutil
from systems import new_parser

from spacy_negnap.formats import read_rows
from spacy_negnap.types import Row

NEGNAP = [sys.executable, "-m", "spacy_negnap"]
MEMORY_READINGS = 5


def run_command(notes: list[Row], options: list[str]) -> tuple[float, list[Row]]:
    """The seconds that `negnap annotate` takes, start-up included, and the labelled notes."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "notes.jsonl")
        output = Path(folder, "labelled.jsonl")
        source.write_text("\n".join(map(json.dumps, notes)))
        started = time.monotonic()
        command = [*NEGNAP, "annotate", source, "--output", output, *options]
        subprocess.run(command, check=True, capture_output=True)
        seconds = time.monotonic() - started
        return seconds, [json.loads(line) for line in output.read_bytes().splitlines()]


def time_command(notes: list[Row], options: list[str]) -> tuple[float, list[Row]]:
    """The notes that the command labels in a second, and the labelled notes."""
    seconds, labelled = run_command(notes, options)
    # The service is timed once it is ready, so the command's start-up is taken off too.
    start_up, _ = run_command([{"id": "0", "text": "No fever."}], options)
    rate = len(notes) / (seconds - start_up)
    print(f"command: {rate:.1f} notes a second, after {start_up:.1f} s of start-up")
    return rate, labelled


@contextmanager
def running_service(options: list[str]) -> Iterator[tuple[psutil.Process, int]]:
    """Start the service with no token, and give its process and its port."""
    command = [*NEGNAP, "serve", "--port", "0", *options]
    environment = os.environ | {"NEGNAP_TOKEN": ""}
    with psutil.Popen(command, env=environment, stderr=subprocess.PIPE) as process:
        try:
            ready = next(line for line in process.stderr if line.startswith(b"Listening on"))
            _, _, port = ready.rpartition(b":")
            yield process, int(port)
        finally:
            process.terminate()


def post_all(port: int, route: str, notes: list[Row], clients: int) -> tuple[float, list[Row]]:
    """Send one note a request, and return the seconds and the replies.

    Each client has a connection, and waits for each reply.
    """
    # The clients share this iterator, so each note is sent once.
    to_send = enumerate([json.dumps(note).encode() for note in notes])
    replies = {}

    def run_client(_: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for index, body in to_send:
                connection.request("POST", route, body)
                response = connection.getresponse()
                replies[index] = response.read()
                assert response.status == 200, replies[index]

    started = time.monotonic()
    with ThreadPoolExecutor(clients) as pool:
        list(pool.map(run_client, range(clients)))
    seconds = time.monotonic() - started
    return seconds, [json.loads(replies[index]) for index in range(len(notes))]


def mebibytes(service: psutil.Process) -> float:
    """The memory that the service and its workers hold now."""
    processes = [service, *service.children(recursive=True)]
    return sum(process.memory_info().rss for process in processes) / 2**20


def report_memory(
    service: psutil.Process, port: int, route: str, requests: int, clients: int
) -> None:
    print(f"memory: {mebibytes(service):.0f} MiB before the short requests")
    step = requests // MEMORY_READINGS
    for done in range(step, requests + 1, step):
        # No two notes are alike, so that anything kept for each word or text would show.
        notes = [{"text": f"Visit x{i}: no fever today."} for i in range(done - step, done)]
        seconds, _ = post_all(port, route, notes, clients)
        size = mebibytes(service)
        print(f"memory: {size:.0f} MiB after {done:,}, at {step / seconds:.0f} a second")


def main() -> None:
    parser = new_parser(__doc__)
    parser.add_argument("source", help="a file of notes")
    parser.add_argument("--notes", type=int, default=1000, help="how many are timed")
    parser.add_argument("--requests", type=int, default=20_000, help="short ones, for memory")
    parser.add_argument("--terms", default="assets/terms.txt")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--workers", default="1")
    parser.add_argument("--assertion", action="store_true")
    args = parser.parse_args()
    texts = islice(cycle(row["text"] for row in read_rows(args.source)), args.notes)
    notes = [{"id": str(number), "text": text} for number, text in enumerate(texts)]
    options = ["--terms", args.terms, "--workers", args.workers]
    command_options = [*options, "--assertion"] if args.assertion else options
    route = f"/annotate?assertion={args.assertion}"

    command_rate, by_command = time_command(notes, command_options)
    with running_service(options) as (service, port):
        seconds, by_service = post_all(port, route, notes, args.clients)
        rate = len(notes) / seconds
        print(f"service: {rate:.1f} notes a second, {rate / command_rate:.0%} of the command's")
        pairs = zip(by_service, by_command, strict=True)
        different = [reply for reply, expected in pairs if reply != expected]
        mentions = sum(len(note["spans"]) for note in by_command)
        print(f"labels: {len(different)} of {len(notes):,} notes differ ({mentions:,} mentions)")
        report_memory(service, port, route, args.requests, args.clients)
    if different:
        sys.exit(1)


if __name__ == "__main__":
    main()
