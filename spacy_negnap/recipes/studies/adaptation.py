"""The paper's comparison of methods, with ours added, scored after each stage."""

import multiprocessing
import shutil
import statistics
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import srsly
from thinc.api import Config
from wasabi import MarkdownRenderer

from ...adapt.answers import read_labelled
from ...adapt.inputs import Inputs, checksum, record_inputs
from ...adapt.quick_learner import Model
from ...adapt.unlabelled.pretraining import pretrain_source
from ...adapt.unlabelled.pseudo_data import make_pseudo_data
from ...adapt.unlabelled.self_training import self_train_source
from ...adapt.unlabelled.stage_choice import Labeller, model_labeller, rule_labeller, score_rows
from ...adapt.unlabelled.threshold_search import find_thresholds
from ...adapt.workspace import Run
from ...datasets.corpora import read_negex, read_notes
from ...formats.jsonl import save_jsonl
from ...formats.rows import ranges_of
from ...formats.whole_files import write_whole
from ...lexicon.terms import TermMatcher
from ...ml.devices import use_gpu
from ...pipeline.loader import load_classifier
from ...project import project_template
from ...types import NEGATED, Row

# The paper's method at a size that two cores can repeat, with thresholds fitted to the source.
_SMALL = {
    **{
        f"{stage}.{name}": value
        for stage in ("pretraining", "search", "self_training")
        for name, value in {"batch_size": 16, "learn_rate": 5e-5, "epochs": 1}.items()
    },
    # A marker model needs thousands of steps before it heeds its markers at all.
    "data.architecture": "source",
    "search.sentences": 150,
    "search.affirmed_threshold": None,
    "search.negated_thresholds": None,
    "self_training.epochs": 2,
    "self_training.frozen_epochs": 1,
}
_CONFIGS = {"paper": ("adapt-paper.cfg", _SMALL), "default": ("adapt.cfg", {})}
# Each row's stage, and what it changes. A stage goes on from the last one before it.
_ROWS: dict[str, dict[str, tuple[str, dict[str, Any]]]] = {
    "paper": {
        "MLM": ("pretraining", {"cue_weight": 0, "negation_weight": 0}),
        "MLM, then the source's labels": ("self_training", {}),
        "NAP": ("pretraining", {}),
        "NAP, then the source's labels": ("self_training", {}),
        "NAP, then labels that both give": ("self_training", {"agreement": 0.9}),
    },
    "default": {
        "Default pre-training": ("pretraining", {}),
        "Default, then self-training": ("self_training", {}),
    },
}
_STEPS = {
    "pretraining": (pretrain_source, "pretrained"),
    "self_training": (self_train_source, "self-trained"),
}
_DEV, _CASES = "NegEx dev", "Hard cases"
_THRESHOLDS = (0.5, 0.9, 0.975, 0.985, 0.999)

Result = dict[str, dict[str, float]]


@dataclass
class Comparison:
    """The options of `negnap adapt compare`, whose help explains each.

    Each finished run is kept in `work`, so a stopped comparison goes on where it was.
    """

    source: str
    data: Path
    configs: Path
    cases: str
    tagger: str
    sentences: int
    work: Path
    gpu_id: int

    @cached_property
    def sets(self) -> dict[str, list[Row]]:
        sets = {f"NegEx {split}": list(read_negex(self.data, split)) for split in ("dev", "test")}
        return sets | ({_CASES: read_labelled(self.cases)} if self.cases else {})

    def run(self, methods: Sequence[str], seeds: int, workers: int) -> str:
        """Run each method with this many seeds, `workers` at once. Gives Markdown tables."""
        save_jsonl(self.work / "notes.jsonl", self._notes())
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(workers, context, use_gpu, (self.gpu_id,)) as pool:
            each = pool.map if workers > 1 else map
            runs = list(each(self._result, product(methods, range(seeds))))
        source = load_classifier(self.source)
        results = defaultdict(list)
        results["Lexicon's rule"] = [self._score(rule_labeller(source.lexicon))]
        results["Source"] = [self._score(model_labeller(source))]
        for run in runs:
            for row, result in run["results"].items():
                results[row].append(result)
        tables = [_stage_table(results, name) for name in self.sets]
        return "\n".join([*tables, self._label_table(source, runs[0]["thresholds"])])

    def _notes(self) -> Iterator[Row]:
        terms = TermMatcher.from_file(project_template() / "assets" / "terms.txt")
        for note in read_notes(self.data, "mtsamples"):
            yield {**note, "spans": terms(note["text"])}
        for row in self.sets[_DEV]:
            spans = [{"start": span["start"], "end": span["end"]} for span in row["spans"]]
            yield {"id": row["id"], "text": row["text"], "spans": spans}

    def _result(self, job: tuple[str, int]) -> Any:
        """No stage is chosen, so that nothing hides a method's harm."""
        method, seed = job
        name, overrides = _CONFIGS[method]
        path = self.work / f"{method}-{seed}.json"
        overrides = overrides | {"data.sentences": self.sentences}
        config = Config().from_disk(self.configs / name, overrides=overrides)
        key = [self.source, checksum(self.source), self.cases, self.tagger, config.to_str()]
        saved: Any = srsly.read_json(path) if path.is_file() else {}
        if saved.get("key") != key:
            config.to_disk(settings := path.with_suffix(".cfg"))
            notes, folder = str(self.work / "notes.jsonl"), path.with_suffix("")
            inputs = Inputs(notes, self.source, str(settings), seed, tagger=self.tagger)
            record_inputs(inputs, folder)
            saved = {"key": key, **self._stages(Run(folder), method)}
            write_whole(path, srsly.json_dumps(saved))
            shutil.rmtree(folder)
        return saved

    def _stages(self, run: Run, method: str) -> dict[str, Any]:
        make_pseudo_data(run)
        search = find_thresholds(run)
        run.save_summary("search", search)
        settings, results = run.settings, {}
        for row, (section, changes) in _ROWS[method].items():
            changed = getattr(settings, section).model_copy(update=changes)
            run.settings = settings.model_copy(update={section: changed})
            step, folder = _STEPS[section]
            step(run)
            classifier = run.install(Model(run.network(folder)), [NEGATED])
            results[row] = self._score(model_labeller(classifier))
        return {"thresholds": search["thresholds"], "results": results}

    def _score(self, label: Labeller) -> Result:
        return {name: score_rows(label, rows).to_dict() for name, rows in self.sets.items()}

    def _label_table(self, source: Any, chosen: dict[str, Any]) -> str:
        """How many of the source's labels pass each threshold, among the mentions near a cue."""
        rows = self.sets[_DEV]
        found = source.decide((row["text"], ranges_of(row)) for row in rows)
        scores = np.array([one.decisions[NEGATED].score for note in found for one in note])
        gold = np.array([span[NEGATED] for row in rows for span in row["spans"]])[scores > 0]
        scores = scores[scores > 0]

        def cell(right: np.ndarray) -> str:
            return f"{right.sum()} of {len(right)}"

        thresholds = {f"{value}": (value, value) for value in _THRESHOLDS}
        pair = chosen["negated"], chosen["affirmed"]
        thresholds["Searched: {:.4f} and {:.4f}".format(*pair)] = pair
        cells = [
            [name, cell(gold[scores >= negated]), cell(~gold[1 - scores >= affirmed])]
            for name, (negated, affirmed) in thresholds.items()
        ]
        return _table([f"{_DEV}, threshold", "Negated, right", "Not negated, right"], cells)


def _table(header: list[str], rows: list[list[str]]) -> str:
    return MarkdownRenderer().table(rows, header) + "\n"


def _stage_table(results: dict[str, list[Result]], name: str) -> str:
    rows, source_error = [], 1 - results["Source"][0][name]["f1"]
    for row, runs in results.items():
        cells = [row]
        for measure in ("precision", "recall", "f1"):
            values = [run[name][measure] for run in runs]
            deviation = f" ± {statistics.stdev(values):.3f}" if len(values) > 1 else ""
            cells.append(f"{statistics.mean(values):.3f}{deviation}")
        removed = 1 - (1 - statistics.mean(values)) / source_error if source_error else 0
        rows.append([*cells, f"{removed:.0%}"])
    return _table([name, "Precision", "Recall", "F1", "Error removed"], rows)
