"""What the steps share: the recorded inputs, the source, and the working folder."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import srsly

from ..errors import InputError
from ..formats.rows import ranges_of
from ..formats.whole_files import write_whole
from ..lexicon import Lexicon
from ..ml.mention.network import MentionNetwork
from ..pipeline.loader import classifier_of, load_pipeline
from ..training.repeats import OverlapIndex
from ..types import ATTRIBUTES, NEGATED, Row
from .answers import answered_attributes, read_answers, read_labelled
from .inputs import CORRECTIONS_FILE, INPUTS_FILE, Inputs
from .mentions import mentions_of
from .note_sample import Notes
from .quick_learner import Lesson, Model
from .settings import Settings

SUMMARY_FILE = "summary.json"
NOTES_FOLDER, NOTES_FILE, _READINGS_FILE = "notes", "notes.jsonl", "readings.safetensors"
Summary = dict[str, Any]
"""What a step found. Its `counts` and `notices` are told to the user."""


class Run:
    """One command's view of a working folder in which `record_inputs` has been called."""

    def __init__(self, work: Path) -> None:
        if not (work / INPUTS_FILE).is_file():
            raise InputError(work, None, "no run starts here", "Run `negnap adapt inputs` first.")
        record: Any = srsly.read_json(work / INPUTS_FILE)
        corrections: Any = srsly.read_json(work / CORRECTIONS_FILE)
        self.work, self.inputs = work, Inputs(**record["inputs"])
        self.settings = Settings(**record["settings"], corrections=corrections["settings"])
        self.seed, language = self.inputs.seed, self.inputs.language or None
        self.nlp = load_pipeline(
            self.inputs.source, assertion=self.inputs.assertion, language=language
        )
        self.classifier = classifier_of(self.nlp)
        self.source = Model(self.classifier.network, gate=self.classifier.gate)
        self._check_source(self.source.network)
        if self.inputs.lexicon:
            self.classifier.user_lexicon.extend(self.inputs.lexicon)
        self.lexicon: Lexicon = self.classifier.lexicon
        self.answers = read_answers(work)
        #: Those that the user cares for. The source may lack the user's own.
        self.attributes = self._attributes(corrections.get("attributes", ()))
        self.gold = read_labelled(self.inputs.gold, self.attributes)

    def _check_source(self, network: MentionNetwork) -> None:
        if network.encoder is None:
            problem = "its classifier listens to a shared transformer, which adapting would change"
            raise InputError(self.inputs.source, None, problem, "Give one with its own encoder.")
        if not network.settings["trained"]:
            fix = "Give a trained pipeline, or a checkpoint with a sequence-classification head."
            raise InputError(self.inputs.source, None, "this model is untrained", fix)

    def _attributes(self, named: Sequence[str]) -> list[str]:
        wanted = [*self.classifier.attributes, *named]
        # The review page records `other_sense` as false whether or not anyone is teaching it.
        for name, values in answered_attributes(self.answers).items():
            if name in ATTRIBUTES or True in values:
                wanted.append(name)
        built_in = [name for name in ATTRIBUTES if name in wanted]
        if lacking := [name for name in built_in if name not in self.source.network.attributes]:
            problem = f"this model does not decide {', '.join(lacking)}"
            fix = "Adapt one that does, such as the bundled model, or give labels of negation only."
            raise InputError(self.inputs.source, None, problem, fix)
        if set(wanted) != {NEGATED} and self.settings.data.architecture == "marker":
            problem = "its marker architecture decides negation alone"
            raise InputError(self.inputs.config, "data", problem, 'Set architecture = "source".')
        if set(wanted) != {NEGATED} and self.source.network.kind == "marker":
            fix = "Adapt another, such as the bundled model."
            raise InputError(self.inputs.source, None, "this model decides negation alone", fix)
        return list(dict.fromkeys([*built_in, *wanted]))

    @cached_property
    def notes(self) -> Notes:
        """The sample of the notes, once its step is done."""
        return Notes(list(srsly.read_jsonl(self.work / NOTES_FOLDER / NOTES_FILE)), self.lexicon)

    def new_lesson(self, model: Model, attributes: Sequence[str]) -> Lesson:
        """A lesson on the sampled notes, which has no answers yet."""
        is_source = model.network is self.source.network
        cache = self.work / NOTES_FOLDER / _READINGS_FILE if is_source else None
        return Lesson(model, self.notes, attributes, seed=self.seed, cache=cache)

    def apart_from_gold(self, rows: Sequence[Row]) -> list[Row]:
        """The rows, less the mentions whose sentence is in the gold file, or nearly."""
        if not self.gold:
            return list(rows)
        gold = OverlapIndex(row["text"] for row in self.gold)
        kept = []
        for row in rows:
            mentions = mentions_of([row], self.lexicon)
            if spans := [m.span for m in mentions if m.context.text not in gold]:
                kept.append({**row, "spans": spans})
        return kept

    def install(self, model: Model, attributes: Sequence[str]) -> Any:
        """The pipeline's classifier, made to be this model and to decide these attributes."""
        classifier = self.classifier
        classifier.network, classifier.gate = model
        classifier.fixed_attributes = tuple(name for name in attributes if name in ATTRIBUTES)
        return classifier

    def scores(self, model: Model, rows: Sequence[Row], attributes: Sequence[str]) -> np.ndarray:
        """A row for each span, and a column for each attribute. One that the model lacks is 0."""
        found = self.install(model, attributes).decide((r["text"], ranges_of(r)) for r in rows)
        scores = [
            [one.decisions[name].score if name in one.decisions else 0 for name in attributes]
            for note in found
            for one in note
        ]
        return np.reshape(scores, (-1, len(attributes)))

    def holds(self, scores: np.ndarray) -> np.ndarray:
        return (scores >= self.classifier.threshold) & (scores > 0)

    def labels_and_predictions(
        self, model: Model, rows: Sequence[Row], attributes: Sequence[str]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Both in the shape that `scores` gives. A label that a span lacks is NaN."""
        spans = [span for row in rows for span in row["spans"]]
        labels = np.array([[span.get(name) for name in attributes] for span in spans], float)
        said = self.holds(self.scores(model, rows, attributes))
        return labels.reshape(said.shape), said

    def is_wrong(self, model: Model, rows: Sequence[Row]) -> np.ndarray:
        """For each span and each of `attributes`, whether the model contradicts its label."""
        labels, said = self.labels_and_predictions(model, rows, self.attributes)
        return labels == ~said

    def network(self, name: str) -> MentionNetwork:
        return MentionNetwork.from_disk(self.work / name).to(self.source.network.device)

    def new_folder(self, name: str) -> Path:
        shutil.rmtree(self.work / name, ignore_errors=True)
        (self.work / name).mkdir()
        return self.work / name

    def summary(self, name: str) -> Any:
        """Empty if the step has not finished."""
        path = self.work / name / SUMMARY_FILE
        return srsly.read_json(path) if path.is_file() else {}

    def save_summary(self, name: str, summary: Summary) -> None:
        write_whole(self.work / name / SUMMARY_FILE, srsly.json_dumps(summary, 2))
