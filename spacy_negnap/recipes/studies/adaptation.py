"""The paper's comparison of methods, with ours added, scored after each stage."""

import multiprocessing
import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import srsly
from thinc.api import Config

from ...adapt.answers import read_labelled
from ...adapt.gated_network import GatedNetwork
from ...adapt.inputs import Inputs, checksum, record_inputs
from ...adapt.settings import AdaptSettings
from ...adapt.unlabelled.pretraining import pretrain_source
from ...adapt.unlabelled.pseudo_data import make_pseudo_data
from ...adapt.unlabelled.self_training import self_train_source
from ...adapt.unlabelled.threshold_search import find_thresholds
from ...adapt.work_files import PRETRAINED_FOLDER, SEARCH_FOLDER, SELF_TRAINED_FOLDER
from ...adapt.workspace import Workspace
from ...datasets.corpora import read_negex, read_notes
from ...formats.jsonl import save_jsonl
from ...formats.whole_files import write_whole
from ...lexicon.terms import TermMatcher
from ...ml.devices import use_gpu
from ...ml.mention.network import MentionNetwork
from ...pipeline.loader import load_classifier
from ...project import project_template
from ...training.negation_labellers import (
    NegationLabeller,
    model_labeller,
    rule_labeller,
    score_rows,
)
from ...types import NEGATED, Row
from .adaptation_tables import SOURCE_ROW, ScoresBySet, stage_table, threshold_table

_DEV_SET = "NegEx dev"


class _ComparedStage(NamedTuple):
    """A row of the tables. Self-training goes on from the last pre-training before it.

    title: The row's title.
    section: "pretraining" or "self_training": the stage, and its section of the config.
    changes: The settings of that section in which this row differs from the method's config.
    """

    title: str
    section: str
    changes: dict[str, float] = {}


class _ComparedMethod(NamedTuple):
    config_name: str
    overrides: dict[str, Any]
    stages: list[_ComparedStage]


# The paper's method at a size that two cores can repeat, with thresholds fitted to the source.
_SMALLER_PAPER_SETTINGS = {
    # A marker model needs thousands of steps before it heeds its markers at all.
    "data.architecture": "source",
    "pretraining.epochs": 1,
    "pretraining.batch_size": 16,
    "pretraining.learn_rate": 5e-5,
    "search.epochs": 1,
    "search.batch_size": 16,
    "search.learn_rate": 5e-5,
    "search.sentences": 150,
    "search.affirmed_threshold": None,
    "search.negated_thresholds": None,
    "self_training.epochs": 2,
    "self_training.frozen_epochs": 1,
    "self_training.batch_size": 16,
    "self_training.learn_rate": 5e-5,
}
# MLM is masked language modelling alone, and NAP is the paper's negation-aware pre-training.
_PAPER_STAGES = [
    _ComparedStage("MLM", "pretraining", {"cue_weight": 0, "negation_weight": 0}),
    _ComparedStage("MLM, then the source's labels", "self_training"),
    _ComparedStage("NAP", "pretraining"),
    _ComparedStage("NAP, then the source's labels", "self_training"),
    _ComparedStage("NAP, then labels that both give", "self_training", {"agreement": 0.9}),
]
_DEFAULT_STAGES = [
    _ComparedStage("Default pre-training", "pretraining"),
    _ComparedStage("Default, then self-training", "self_training"),
]
_METHODS = {
    "paper": _ComparedMethod("adapt-paper.cfg", _SMALLER_PAPER_SETTINGS, _PAPER_STAGES),
    "default": _ComparedMethod("adapt.cfg", {}, _DEFAULT_STAGES),
}


@dataclass
class MethodComparison:
    """Adapts one source by each method, to MTSamples and to the sentences of NegEx dev.

    source: The model to adapt.
    data: The folder of public corpora.
    configs: The folder that has each method's config.
    cases: A file of more labelled mentions to score. It may be empty.
    tagger: A spaCy pipeline that finds nouns. It may be empty.
    sentences: How many sentences with a cue each run samples.
    work: The folder in which each finished run is kept, so that a stopped comparison goes on.
    gpu_id: The GPU that the workers train on. -1 is the CPU.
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
    def _labelled_sets(self) -> dict[str, list[Row]]:
        sets = {
            _DEV_SET: list(read_negex(self.data, "dev")),
            "NegEx test": list(read_negex(self.data, "test")),
        }
        if self.cases:
            sets["Hard cases"] = read_labelled(self.cases)
        return sets

    @property
    def _notes_file(self) -> Path:
        return self.work / "notes.jsonl"

    def run(self, methods: Sequence[str], seeds: int, workers: int) -> str:
        """Run the comparison.

        methods: The methods to run: "paper", "default" or both.
        seeds: How many times to run each method.
        workers: How many runs to do at once, each in its own process.
        RETURNS: Markdown tables.
        """
        save_jsonl(self._notes_file, self._unlabelled_notes())
        runs = self._run_all(list(product(methods, range(seeds))), workers)

        source = load_classifier(self.source)
        results: dict[str, list[ScoresBySet]] = defaultdict(list)
        results["Lexicon's rule"].append(self._score(rule_labeller(source.lexicon)))
        results[SOURCE_ROW].append(self._score(model_labeller(source)))
        for run in runs:
            for title, scores in run["results"].items():
                results[title].append(scores)

        tables = [stage_table(results, set_name) for set_name in self._labelled_sets]
        dev_rows = self._labelled_sets[_DEV_SET]
        tables.append(threshold_table(source, dev_rows, _DEV_SET, runs[0]["thresholds"]))
        return "\n".join(tables)

    def _unlabelled_notes(self) -> Iterator[Row]:
        terms = TermMatcher.from_file(project_template() / "assets" / "terms.txt")
        for note in read_notes(self.data, "mtsamples"):
            yield {**note, "spans": terms(note["text"])}
        for row in self._labelled_sets[_DEV_SET]:
            spans = [{"start": span["start"], "end": span["end"]} for span in row["spans"]]
            yield {"id": row["id"], "text": row["text"], "spans": spans}

    def _run_all(self, jobs: list[tuple[str, int]], workers: int) -> list[Row]:
        if workers == 1:
            return [self._run_once(method, seed) for method, seed in jobs]
        with ProcessPoolExecutor(
            workers,
            mp_context=multiprocessing.get_context("spawn"),
            initializer=use_gpu,
            initargs=(self.gpu_id,),
        ) as pool:
            futures = [pool.submit(self._run_once, method, seed) for method, seed in jobs]
            try:
                return [future.result() for future in futures]
            finally:
                # After a failure or Ctrl-C, the runs that are still waiting are not started.
                pool.shutdown(cancel_futures=True)

    def _run_once(self, method_name: str, seed: int) -> Row:
        """Give a run's `thresholds` and its `results` by stage, from disk if they are there."""
        method = _METHODS[method_name]
        overrides = method.overrides | {"data.sentences": self.sentences}
        config = Config().from_disk(self.configs / method.config_name, overrides=overrides)
        key = [self.source, checksum(self.source), self.cases, self.tagger, config.to_str()]
        folder = self.work / f"{method_name}-{seed}"
        result_file = folder.with_suffix(".json")
        saved: Any = srsly.read_json(result_file) if result_file.is_file() else {}
        if saved.get("key") == key:
            return saved

        config_file = folder.with_suffix(".cfg")
        config.to_disk(config_file)
        inputs = Inputs(
            notes=str(self._notes_file),
            source=self.source,
            config=str(config_file),
            seed=seed,
            tagger=self.tagger,
        )
        record_inputs(inputs, folder)
        result = {"key": key, **self._score_stages(Workspace(folder), method.stages)}
        write_whole(result_file, srsly.json_dumps(result))
        shutil.rmtree(folder)
        return result

    def _score_stages(self, workspace: Workspace, stages: list[_ComparedStage]) -> Row:
        """Every stage is scored and none is chosen, so that nothing hides a method's harm."""
        make_pseudo_data(workspace)
        search = find_thresholds(workspace)
        workspace.save_summary(SEARCH_FOLDER, search)
        settings = workspace.settings
        results = {}
        for stage in stages:
            network = _train_stage(workspace, stage, settings)
            classifier = workspace.classifier_with(GatedNetwork(network), [NEGATED])
            results[stage.title] = self._score(model_labeller(classifier))
        return {"thresholds": search["thresholds"], "results": results}

    def _score(self, labeller: NegationLabeller) -> ScoresBySet:
        return {
            name: score_rows(labeller, rows).to_dict() for name, rows in self._labelled_sets.items()
        }


def _train_stage(
    workspace: Workspace, stage: _ComparedStage, settings: AdaptSettings
) -> MentionNetwork:
    """Run a stage's step, with the stage's changes to the method's `settings`."""
    workspace.settings = settings.model_copy()
    if stage.section == "pretraining":
        workspace.settings.pretraining = settings.pretraining.model_copy(update=stage.changes)
        pretrain_source(workspace)
        return workspace.load_network(PRETRAINED_FOLDER)
    workspace.settings.self_training = settings.self_training.model_copy(update=stage.changes)
    self_train_source(workspace)
    return workspace.load_network(SELF_TRAINED_FOLDER)
