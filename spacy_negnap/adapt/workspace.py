"""What every step is given: the working folder, with its inputs, source and answers loaded."""

import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import srsly

from ..batch.mentions import MentionFinder
from ..errors import InputError
from ..formats.rows import ranges_of
from ..formats.whole_files import write_whole
from ..ml.mention.network import MentionNetwork
from ..pipeline.classifier import MentionClassifier
from ..pipeline.loader import classifier_of, load_pipeline
from ..training.repeats import OverlapIndex
from ..types import ATTRIBUTES, NEGATED, Row
from .answers import answered_values, read_answers, read_labelled
from .gated_network import GatedNetwork
from .inputs import Inputs
from .mentions import mentions_of
from .note_sample import NoteSample
from .quick_learner import QuickLearner
from .settings import AdaptSettings
from .work_files import CORRECTIONS_FILE, INPUTS_FILE, NOTES_FILE, READINGS_FILE, SUMMARY_FILE

#: What a step found, as JSON. Its `counts` (by title) and its `notices` are shown to the user.
StepSummary = dict[str, Any]


class Workspace:
    """A working folder, as one command has opened it.

    folder: A folder in which `record_inputs` has been called.
    """

    def __init__(self, folder: Path) -> None:
        if not (folder / INPUTS_FILE).is_file():
            raise InputError(folder, None, "no run starts here", "Run `negnap adapt inputs` first.")
        inputs_record: Any = srsly.read_json(folder / INPUTS_FILE)
        corrections_record: Any = srsly.read_json(folder / CORRECTIONS_FILE)
        self.folder = folder
        self.inputs = Inputs(**inputs_record["inputs"])
        self.seed = self.inputs.seed
        self.settings = AdaptSettings(
            **inputs_record["settings"], corrections=corrections_record["settings"]
        )

        #: The source's pipeline. `classifier_with` puts other models into it.
        self.nlp = load_pipeline(
            self.inputs.source,
            assertion=self.inputs.assertion,
            language=self.inputs.language or None,
        )
        self.classifier: MentionClassifier = classifier_of(self.nlp)
        self.source = GatedNetwork(self.classifier.network, self.classifier.gate)
        self._check_source()
        if self.inputs.lexicon:
            self.classifier.user_lexicon.extend(self.inputs.lexicon)
        self.lexicon = self.classifier.lexicon

        self.answers = read_answers(folder)
        #: The attributes to ask about and report on. The source may lack the user's own.
        self.attributes = self._wanted_attributes(corrections_record.get("attributes", ()))
        self._check_attributes()
        #: The labelled mentions that models are scored on, and never trained on.
        self.gold = read_labelled(self.inputs.gold, self.attributes)

    def _check_source(self) -> None:
        network = self.source.network
        if network.encoder is None:
            problem = "its classifier listens to a shared transformer, which adapting would change"
            raise InputError(self.inputs.source, None, problem, "Give one with its own encoder.")
        if not network.settings["trained"]:
            fix = "Give a trained pipeline, or a checkpoint with a sequence-classification head."
            raise InputError(self.inputs.source, None, "this model is untrained", fix)

    def _wanted_attributes(self, own_attributes: Sequence[str]) -> list[str]:
        """The attributes that the classifier decides, the user named, or the answers have."""
        wanted = [*self.classifier.attributes, *own_attributes]
        for name, values in answered_values(self.answers).items():
            # The review page records `other_sense` as false whether or not anyone is teaching it.
            if name in ATTRIBUTES or True in values:
                wanted.append(name)
        built_in = [name for name in ATTRIBUTES if name in wanted]
        return list(dict.fromkeys([*built_in, *wanted]))

    def _check_attributes(self) -> None:
        network = self.source.network
        built_in = [name for name in self.attributes if name in ATTRIBUTES]
        lacking = [name for name in built_in if name not in network.attributes]
        if lacking:
            problem = f"this model does not decide {', '.join(lacking)}"
            fix = "Adapt one that does, such as the bundled model, or give labels of negation only."
            raise InputError(self.inputs.source, None, problem, fix)
        if self.attributes == [NEGATED]:
            return
        if self.settings.data.architecture == "marker":
            problem = "its marker architecture decides negation alone"
            raise InputError(self.inputs.config, "data", problem, 'Set architecture = "source".')
        if network.kind == "marker":
            fix = "Adapt another, such as the bundled model."
            raise InputError(self.inputs.source, None, "this model decides negation alone", fix)

    # The notes

    def mention_finder(self) -> MentionFinder:
        """Load the user's term list and NER pipeline, either of which may be missing."""
        terms = self.inputs.terms or None
        ner = self.inputs.ner or None
        return MentionFinder(terms, ner, lexicon=self.lexicon)

    @cached_property
    def notes(self) -> NoteSample:
        """The sample of the notes, which the first step must have saved."""
        return NoteSample(list(srsly.read_jsonl(self.folder / NOTES_FILE)), self.lexicon)

    def new_learner(self, source: GatedNetwork, attributes: Sequence[str]) -> QuickLearner:
        """Make a quick learner for the sample of the notes. It has no answers yet.

        source: The model to be taught: the user's source, or what the unlabelled steps made of it.
        attributes: The attributes to teach.
        """
        # The cache has the output of the user's source, and is of no use to another network.
        cache = self.folder / READINGS_FILE if source.network is self.source.network else None
        return QuickLearner(source, self.notes, attributes, seed=self.seed, cache=cache)

    def without_gold(self, rows: Sequence[Row]) -> list[Row]:
        """Leave out the mentions whose sentence is in the gold file, or nearly the same as one.

        rows: Rows with `spans`. A row that loses all its spans is left out too.
        """
        if not self.gold:
            return list(rows)
        gold_sentences = OverlapIndex(row["text"] for row in self.gold)
        kept = []
        for row in rows:
            spans = [
                mention.span
                for mention in mentions_of([row], self.lexicon)
                if mention.context.text not in gold_sentences
            ]
            if spans:
                kept.append({**row, "spans": spans})
        return kept

    # Running a model as a user would

    def classifier_with(self, model: GatedNetwork, attributes: Sequence[str]) -> MentionClassifier:
        """Put a model into the pipeline's one classifier, where it stays until the next call.

        model: The model.
        attributes: The attributes to decide. A model always decides the user's own, if it has them.
        RETURNS: The classifier.
        """
        self.classifier.network = model.network
        self.classifier.gate = model.gate
        self.classifier.fixed_attributes = tuple(name for name in attributes if name in ATTRIBUTES)
        return self.classifier

    def scores(
        self, model: GatedNetwork, rows: Sequence[Row], attributes: Sequence[str]
    ) -> np.ndarray:
        """Score every span of some rows.

        model: The model to run.
        rows: Rows with `spans`.
        attributes: The attributes to score. One that the model lacks gets the score 0.
        RETURNS: A row for each span, and a column for each attribute.
        """
        classifier = self.classifier_with(model, attributes)
        scores = []
        for assertions in classifier.decide((row["text"], ranges_of(row)) for row in rows):
            for assertion in assertions:
                decisions = assertion.decisions
                scores.append(
                    [decisions[name].score if name in decisions else 0 for name in attributes]
                )
        return np.reshape(scores, (-1, len(attributes)))

    def to_labels(self, scores: np.ndarray) -> np.ndarray:
        """Apply the classifier's threshold. A score of 0 is false even if the threshold is 0.

        scores: What `scores` gave.
        """
        return (scores >= self.classifier.threshold) & (scores > 0)

    def predict(
        self, model: GatedNetwork, rows: Sequence[Row], attributes: Sequence[str]
    ) -> np.ndarray:
        """Label every span of some rows.

        model: The model to run.
        rows: Rows with `spans`.
        attributes: The attributes to decide. One that the model lacks is false.
        RETURNS: Booleans, with a row for each span and a column for each attribute.
        """
        return self.to_labels(self.scores(model, rows, attributes))

    def is_wrong(self, model: GatedNetwork, rows: Sequence[Row]) -> np.ndarray:
        """Find where a model contradicts the labels of some rows.

        model: The model to run.
        rows: Rows with labelled `spans`.
        RETURNS: Booleans, with a row for each span and a column for each of `attributes`.
        """
        labels = label_table(rows, self.attributes)
        return ~np.isnan(labels) & (labels != self.predict(model, rows, self.attributes))

    # The steps' folders

    def new_folder(self, name: str) -> Path:
        """Make an empty folder in the working folder, in place of any that is there.

        name: The folder's name, from `work_files`.
        RETURNS: Its path.
        """
        path = self.folder / name
        shutil.rmtree(path, ignore_errors=True)
        path.mkdir()
        return path

    def load_network(self, name: str) -> MentionNetwork:
        """Load the network that a step saved, onto the source's device.

        name: The name of the step's folder.
        """
        return MentionNetwork.from_disk(self.folder / name).to(self.source.network.device)

    def summary(self, name: str) -> StepSummary:
        """Read a step's summary, which is empty if the step has not finished.

        name: The name of the step's folder.
        """
        path = self.folder / name / SUMMARY_FILE
        summary: Any = srsly.read_json(path) if path.is_file() else {}
        return summary

    def save_summary(self, name: str, summary: StepSummary) -> None:
        """Save a step's summary, which marks the step as finished.

        name: The name of the step's folder.
        summary: What the step found.
        """
        write_whole(self.folder / name / SUMMARY_FILE, srsly.json_dumps(summary, indent=2))


def label_table(rows: Sequence[Row], attributes: Sequence[str]) -> np.ndarray:
    """Collect the labels that some rows' spans have, in the shape that `Workspace.predict` gives.

    rows: Rows with `spans`.
    attributes: The attribute of each column.
    RETURNS: A row for each span, with 1 for true, 0 for false, and NaN where it has no label.
    """
    spans = [span for row in rows for span in row["spans"]]
    labels = [[span.get(name) for name in attributes] for span in spans]
    return np.array(labels, float).reshape(len(spans), len(attributes))
