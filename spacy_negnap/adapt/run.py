"""What the steps share: the recorded inputs, the source, and the working folder."""

import random
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import srsly

from ..errors import InputError
from ..formats.rows import ranges_of
from ..formats.whole_files import write_whole
from ..lexicon import Entry, Lexicon
from ..ml.mention.items import Item
from ..ml.mention.network import MentionNetwork
from ..pipeline.loader import classifier_of, load_pipeline
from ..training.mention_data.overlap import OverlapIndex
from ..training.mention_items import to_items
from ..types import ATTRIBUTES, NEGATED, Row
from .answers import labels_of, read_answers, read_labelled
from .inputs import CORRECTIONS_FILE, INPUTS_FILE, Inputs
from .items import anchored, unlabelled_items, written_rows
from .settings import Settings
from .wordings import Mention, Wordings, mentions_of

SUMMARY_FILE = "summary.json"
Summary = dict[str, Any]
"""What a step found. Its `counts` and `notices` are told to the user."""


class Model(NamedTuple):
    """A network, the cues that were learned for it, and whether a mention needs a cue."""

    network: MentionNetwork
    cues: tuple[Entry, ...] = ()
    gate: bool = True


class Run:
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
        self._lexicons: dict[tuple[Entry, ...], Lexicon] = {(): self.lexicon}
        self.written, self.check = written_rows(self.lexicon.language.code)
        self.answers, self.gold = read_answers(work), read_labelled(self.inputs.gold)
        self.attributes = self._attributes()

    def _check_source(self, network: MentionNetwork) -> None:
        if network.encoder is None:
            problem = "its classifier listens to a shared transformer, which adapting would change"
            raise InputError(self.inputs.source, None, problem, "Give one with its own encoder.")
        if not network.settings["trained"]:
            fix = "Give a trained pipeline, or a checkpoint with a sequence-classification head."
            raise InputError(self.inputs.source, None, "this model is untrained", fix)

    def _attributes(self) -> list[str]:
        """Those that the user cares for: the classifier's, and any that they have corrected."""
        wanted = {a for row in self.answers for span in row["spans"] for a in labels_of(span)}
        wanted.update(self.classifier.attributes)
        if lacking := wanted - set(self.source.network.attributes):
            problem = f"this model does not decide {', '.join(sorted(lacking))}"
            fix = "Adapt one that does, such as the bundled model, or give labels of negation only."
            raise InputError(self.inputs.source, None, problem, fix)
        if wanted != {NEGATED} and self.settings.data.architecture == "marker":
            problem = "its marker architecture decides negation alone"
            raise InputError(self.inputs.config, "data", problem, 'Set architecture = "source".')
        return [attribute for attribute in ATTRIBUTES if attribute in wanted]

    @cached_property
    def reserved(self) -> OverlapIndex:
        return OverlapIndex(row["text"] for row in [*self.gold, *self.check])

    @cached_property
    def start(self) -> MentionNetwork:
        """What training starts from: the source with no student, or its marker copy."""
        if (self.work / "pseudo/marker-source").is_dir():
            return self.network("pseudo/marker-source")
        network = self.source.network.clone()
        network.mark_updated()
        return network

    @cached_property
    def targets(self) -> list[Row]:
        """The sampled notes, with their mentions."""
        return self.rows("targets.jsonl")

    def rows(self, name: str) -> list[Row]:
        return list(srsly.read_jsonl(self.work / "pseudo" / name))

    @cached_property
    def near_cues(self) -> list[Item]:
        """The contexts of the mentions that a cue could negate, which may be trained on."""
        items = self.unreserved(unlabelled_items(self.targets, self.lexicon, gate=True))
        return self.sample(items, self.settings.data.sentences)

    @cached_property
    def mentions(self) -> list[Mention]:
        return mentions_of(self.targets, self.lexicon)

    @cached_property
    def wordings(self) -> Wordings:
        rows, stop_words = [*self.targets, *self.answers], self.nlp.Defaults.stop_words
        return Wordings(rows, self.lexicon, self.source.network.encoder, stop_words)

    def unreserved(self, items: Sequence[Item]) -> list[Item]:
        return [item for item in items if item.context.text not in self.reserved]

    def sample(self, items: Sequence[Any], count: int, round_: int = 0) -> list[Any]:
        return random.Random(self.seed + round_).sample(list(items), min(count, len(items)))

    def replayed(self, count: int, round_: int) -> list[Item]:
        rows = self.sample(self.written, count, round_)
        items = self.unreserved(to_items(rows, self.lexicon, self.start.attributes, gate=False))
        return self.sample(items, count)

    def keeping_other_attributes(self, items: Sequence[Item]) -> list[Item]:
        return anchored(self.start, items, [a for a in self.start.attributes if a != NEGATED])

    def lexicon_with(self, cues: tuple[Entry, ...]) -> Lexicon:
        if cues not in self._lexicons:
            own = self.lexicon
            self._lexicons[cues] = Lexicon(
                [*own.entries, *cues], default_cues=own.default_cues, language=own.language
            )
        return self._lexicons[cues]

    def install(self, model: Model, attributes: Sequence[str]) -> Any:
        """The pipeline's classifier, made to be this model."""
        classifier = self.classifier
        classifier.network, classifier.fixed_attributes = model.network, attributes
        classifier.gate = model.gate and NEGATED in attributes
        classifier.user_lexicon.lexicon = self.lexicon_with(model.cues)
        return classifier

    def scores(self, model: Model, rows: Sequence[Row], attributes: Sequence[str]) -> np.ndarray:
        """A row for each span of the rows, and a column for each attribute."""
        found = self.install(model, attributes).decide((r["text"], ranges_of(r)) for r in rows)
        scores = [[one.decisions[a].score for a in attributes] for note in found for one in note]
        return np.reshape(scores, (-1, len(attributes)))

    def holds(self, scores: np.ndarray) -> np.ndarray:
        return (scores >= self.classifier.threshold) & (scores > 0)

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
