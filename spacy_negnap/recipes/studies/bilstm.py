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
class Run:
    features: str
    dropout: float
    data: str
    seed: int

    def path(self, output: Path) -> Path:
        return output / "runs" / f"{self.data}-{self.features}-{self.dropout:g}-{self.seed}.json"


def plan(features: Sequence[str], dropouts: Sequence[float], seeds: int) -> list[Run]:
    if seeds < 1 or not all(0 <= dropout < 1 for dropout in dropouts):
        raise NegnapError("The study needs one seed or more, and dropout from 0 to under 1.")
    grid = product(features, dropouts, ("unfiltered", "filtered"), range(seeds))
    return list(dict.fromkeys(Run(*values) for values in grid))


def run_study(
    runs: Sequence[Run],
    splits: dict[str, list[Path]],
    vectors: str,
    output: Path,
    *,
    workers: int = 1,
    max_runs: int | None = None,
    gpu_id: int = -1,
    log: Callable[[str], None] = print,
) -> list[dict[str, Any]]:
    """Do the runs that `output` lacks, and return the results of all that are finished.

    `splits` names the *SEM files for "train", "dev" and "test". A run uses one thread, so its
    result does not depend on `workers`.
    """
    for paths in splits.values():
        sentences = read_starsem_files(paths)
        if not any(sentence.negations for sentence in sentences):
            raise InputError(paths[0], None, "there are no negations", "Give annotated data.")
        if any(run.features != "words" for run in runs) and not any(s.tags for s in sentences):
            fix = "Fill column 6, or run the study with --features words."
            raise InputError(paths[0], None, "there are no part-of-speech tags", fix)
    inputs = _fingerprint(splits, vectors)
    for result in _finished(runs, output):
        if result["inputs"] != inputs:
            problem = "the runs kept here used other data or vectors"
            raise InputError(output, None, problem, "Give the study a new output folder.")
    todo = [run for run in runs if not run.path(output).exists()][:max_runs]
    (output / "runs").mkdir(parents=True, exist_ok=True)
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), use_gpu, (gpu_id,))
    try:
        jobs = [pool.submit(_work, run, splits, vectors, inputs, output) for run in todo]
        for job in as_completed(jobs):
            log(f"Finished {job.result().path(output).stem}")
    finally:
        pool.shutdown(cancel_futures=True)
    return _finished(runs, output)


def _finished(runs: Sequence[Run], output: Path) -> list[dict[str, Any]]:
    paths = [run.path(output) for run in runs]
    return [json.loads(path.read_text("utf8")) for path in paths if path.exists()]


def _fingerprint(splits: dict[str, list[Path]], vectors: str) -> str:
    digest = hashlib.sha256(Path(vectors).name.encode())
    for name in sorted(splits):
        for path in splits[name]:
            digest.update(name.encode() + path.read_bytes())
    return digest.hexdigest()


def _work(run: Run, splits: dict[str, list[Path]], vectors: str, inputs: str, output: Path) -> Run:
    import spacy
    import torch

    from .bilstm_run import train_and_score

    torch.set_num_threads(1)
    vocab = spacy.load(vectors).vocab
    if not vocab.vectors_length:
        fix = "Name a pipeline such as en_core_web_lg, or make one with `spacy init vectors`."
        raise InputError(vectors, None, "the pipeline has no word vectors", fix)
    train, dev, test = (read_starsem_files(splits[name]) for name in ("train", "dev", "test"))
    result = train_and_score(
        train,
        dev,
        test,
        vocab=vocab,
        filtered=run.data == "filtered",
        features=run.features,
        dropout=run.dropout,
        seed=run.seed,
    )
    write_whole(run.path(output), json.dumps(asdict(run) | {"inputs": inputs} | result))
    return run
