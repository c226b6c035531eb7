"""Ghai's study of filtered against unfiltered training data. Each finished run is kept on disk."""

import hashlib
import json
import multiprocessing
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict, dataclass
from itertools import product
from pathlib import Path
from typing import Any

from ...errors import InputError, NegnapError
from ...formats.starsem import read_starsem_files
from ...formats.whole_files import write_whole
from ...ml.devices import use_gpu


@dataclass(frozen=True)
class BiLSTMSettings:
    """The settings of one run of the study. The run's result file holds them under these names.

    features: The tags that the network reads: "pos", "upos", or "words" for none.
    dropout: The dropout rate after each layer.
    data: "unfiltered", or "filtered" to train only on the sentences that have a negation.
    seed: The random seed.
    """

    features: str
    dropout: float
    data: str
    seed: int

    def result_path(self, output: Path) -> Path:
        """The file that holds the run's result once it is finished.

        output: The study's folder.
        """
        return output / "runs" / f"{self.data}-{self.features}-{self.dropout:g}-{self.seed}.json"


def plan_runs(
    features: Sequence[str], dropouts: Sequence[float], seeds: int
) -> list[BiLSTMSettings]:
    """List every combination of settings once, on both unfiltered and filtered data.

    features: The inputs to try, of "words", "pos" and "upos".
    dropouts: The dropout rates to try.
    seeds: How many runs each combination gets. Their seeds count from 0.
    """
    if seeds < 1 or not all(0 <= dropout < 1 for dropout in dropouts):
        raise NegnapError("The study needs one seed or more, and dropout from 0 to under 1.")
    grid = product(features, dropouts, ("unfiltered", "filtered"), range(seeds))
    runs = [BiLSTMSettings(inputs, dropout, data, seed) for inputs, dropout, data, seed in grid]
    # A value that was given twice must not give two runs.
    return list(dict.fromkeys(runs))


def run_study(
    runs: Sequence[BiLSTMSettings],
    splits: dict[str, list[Path]],
    vectors: str,
    output: Path,
    *,
    workers: int = 1,
    max_runs: int | None = None,
    gpu_id: int = -1,
    log: Callable[[str], None] = print,
) -> list[dict[str, Any]]:
    """Do the runs that have no result yet.

    runs: The settings of every run of the study.
    splits: The *SEM files for "train", "dev" and "test".
    vectors: The name or folder of a pipeline that has word vectors.
    output: The study's folder. Any results in it must be of the same splits and vectors.
    workers: How many runs go at once. Each uses one thread, so this changes no result.
    max_runs: The most new runs to do, or None for all.
    gpu_id: A GPU's number, or -1 for the CPU.
    log: Is given a line of text as each run finishes.
    RETURNS: The results of all the finished runs: their settings, and what `train_and_score` gave.
    """
    _check_splits(splits, needs_tags=any(run.features != "words" for run in runs))
    fingerprint = _fingerprint(splits, vectors)
    for result in _finished_results(runs, output):
        if result["inputs"] != fingerprint:
            problem = "the runs kept here used other data or vectors"
            raise InputError(output, None, problem, "Give the study a new output folder.")
    unfinished = [run for run in runs if not run.result_path(output).exists()]
    (output / "runs").mkdir(parents=True, exist_ok=True)
    spawn = multiprocessing.get_context("spawn")
    pool = ProcessPoolExecutor(workers, spawn, initializer=use_gpu, initargs=(gpu_id,))
    try:
        jobs = [
            pool.submit(_do_run, run, splits, vectors, fingerprint, output)
            for run in unfinished[:max_runs]
        ]
        for job in as_completed(jobs):
            log(f"Finished {job.result().stem}")
    finally:
        pool.shutdown(cancel_futures=True)
    return _finished_results(runs, output)


def _check_splits(splits: dict[str, list[Path]], *, needs_tags: bool) -> None:
    for paths in splits.values():
        sentences = read_starsem_files(paths)
        if not any(sentence.negations for sentence in sentences):
            raise InputError(paths[0], None, "there are no negations", "Give annotated data.")
        if needs_tags and not any(sentence.tags for sentence in sentences):
            fix = "Fill column 6, or run the study with --features words."
            raise InputError(paths[0], None, "there are no part-of-speech tags", fix)


def _finished_results(runs: Sequence[BiLSTMSettings], output: Path) -> list[dict[str, Any]]:
    paths = [run.result_path(output) for run in runs]
    return [json.loads(path.read_text("utf8")) for path in paths if path.exists()]


def _fingerprint(splits: dict[str, list[Path]], vectors: str) -> str:
    """A hash of the splits' contents and the vectors' name, which each result holds as `inputs`."""
    digest = hashlib.sha256(Path(vectors).name.encode())
    for name in sorted(splits):
        for path in splits[name]:
            digest.update(name.encode() + path.read_bytes())
    return digest.hexdigest()


def _do_run(
    run: BiLSTMSettings, splits: dict[str, list[Path]], vectors: str, fingerprint: str, output: Path
) -> Path:
    """Do one run in a worker process. Write its result, and give the path of that file."""
    import spacy
    import torch

    from .bilstm_run import train_and_score

    torch.set_num_threads(1)
    vocab = spacy.load(vectors).vocab
    if not vocab.vectors_length:
        fix = "Name a pipeline such as en_core_web_lg, or make one with `spacy init vectors`."
        raise InputError(vectors, None, "the pipeline has no word vectors", fix)
    scores = train_and_score(
        read_starsem_files(splits["train"]),
        read_starsem_files(splits["dev"]),
        read_starsem_files(splits["test"]),
        vocab=vocab,
        filtered=run.data == "filtered",
        features=run.features,
        dropout=run.dropout,
        seed=run.seed,
    )
    path = run.result_path(output)
    write_whole(path, json.dumps(asdict(run) | {"inputs": fingerprint} | scores))
    return path
