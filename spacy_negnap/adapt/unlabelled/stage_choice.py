"""Score the stages, and take one only if what it changes can be defended."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from ...errors import NegnapError
from ...formats.rows import ranges_of
from ...lexicon import Lexicon
from ...ml.mention.network import MentionNetwork
from ...pipeline.classifier import MentionClassifier
from ...scoring.mentions import MentionScore, score_labels
from ...text.rule import rule_cue
from ...training.blending import blend
from ...training.calibration import calibrate
from ...training.mention_items import placed_contexts
from ...types import ATTRIBUTES, NEGATED, Row
from ..answers import split_by_note
from ..examples import written_rows
from ..quick_learner import Model
from ..trainer import as_packaged
from ..workspace import Run, Summary
from .rule_agreement import Defence
from .stage_data import Material

SOURCE, PRETRAINED, SELF_TRAINED = "source", "pre-trained", "self-trained"
CHECK, CHECK_OTHERS = "Check set", "Check set, other attributes"
GOLD_CHOOSING, GOLD_REPORTING = "Your labels, choosing", "Your labels, reporting"
# A few of the check set's mentions, which any further training moves either way.
_NOISE = {CHECK: 0.005, CHECK_OTHERS: 0.01}
_CLEAR_GAIN = 0.02
# Under this F1 on the check set, any stage may make a clear gain there.
_WEAK_SOURCE = 0.9
_DEFENDED_SHARE, _FEWEST_CHANGES = 0.8, 5

Labeller = Callable[[Sequence[Row]], list[list[bool]]]
Stage = dict[str, Any]
"""Its `scores` by set, and how many labels in the notes it `changed` and are `defended`."""


def choose_stage(run: Run) -> Summary:
    """The step. Its summary has the `stages` and the name of the `chosen`, which it saves."""
    material = Material(run)
    defence = Defence(run, material.targets)
    networks = dict(_stages(run, material))
    stages: dict[str, Stage] = {}
    for name, network in networks.items():
        model = run.source._replace(network=network)
        stage = stages[name] = {"scores": {}, **defence.of(model)}
        # Scoring takes time, so a stage that nothing speaks for goes without.
        is_needed = name in (SOURCE, SELF_TRAINED) or run.gold or _is_weak(stages[SOURCE])
        if is_needed or _is_defended(stage):
            stage["scores"] = score_sets(run, model)
    chosen = best_stage(stages)
    folder = run.new_folder("chosen")
    if chosen != SOURCE:
        with contextlib.suppress(NegnapError):  # A language may have no check set.
            calibrate(run.install(Model(networks[chosen]), [NEGATED]), material.check)
        networks[chosen].to_disk(folder)
    return {"chosen": chosen, "stages": stages}


def chosen_model(run: Run) -> Model:
    """The chosen stage, or the source if these steps were passed over."""
    is_source = run.summary("chosen").get("chosen", SOURCE) == SOURCE
    return run.source if is_source else run.source._replace(network=run.network("chosen"))


def _stages(run: Run, material: Material) -> Iterator[tuple[str, MentionNetwork]]:
    yield SOURCE, run.source.network
    yield PRETRAINED, as_packaged(run.network("pretrained"))
    final = run.network("self-trained")
    yield SELF_TRAINED, as_packaged(final)
    for share in run.settings.self_training.blends:
        yield f"{share:.0%} self-trained", as_packaged(blend(material.start, final, share))


def _gold_halves(run: Run) -> dict[str, list[Row]]:
    halves = split_by_note(run.gold, 2, run.seed)
    return dict(zip((GOLD_CHOOSING, GOLD_REPORTING), halves, strict=False))


def score_sets(run: Run, model: Model) -> dict[str, dict[str, float]]:
    """A model's scores on the check set, and on each half of the gold file."""
    check = written_rows(run.lexicon.language.code)[1]
    others = [a for a in model.network.attributes if a in ATTRIBUTES and a != NEGATED]
    with_others = [row for row in check if any(a in row["spans"][0] for a in others)]
    sets = {CHECK: (check, [NEGATED]), CHECK_OTHERS: (with_others, others)}
    sets |= {name: (rows, run.attributes) for name, rows in _gold_halves(run).items()}
    scores = {}
    for name, (rows, attributes) in sets.items():
        if rows:
            labels, said = run.labels_and_predictions(model, rows, attributes)
            known = ~np.isnan(labels)
            scores[name] = score_labels(labels[known] > 0, said[known]).to_dict()
    return scores


def _is_weak(source: Stage) -> bool:
    return CHECK in source["scores"] and source["scores"][CHECK]["f1"] < _WEAK_SOURCE


def _is_defended(stage: Stage) -> bool:
    changed = stage["changed"]
    return changed >= _FEWEST_CHANGES and stage["defended"] >= _DEFENDED_SHARE * changed


def best_stage(stages: dict[str, Stage]) -> str:
    """The user's labels decide if they can. Else the check set does, and then the rule."""

    def gain(stage: Stage, name: str) -> float:
        before, after = stages[SOURCE]["scores"].get(name), stage["scores"].get(name)
        if not after:
            return 0.0
        # With no true label F1 is 0 for every model, and would hide false alarms.
        measure = "f1" if after["tp"] + after["fn"] else "accuracy"
        return after[measure] - before[measure]

    def merit(name: str) -> tuple[float, ...]:
        stage = stages[name]
        is_harmless = all(gain(stage, check) >= -noise for check, noise in _NOISE.items())
        clear_gain = gain(stage, CHECK) if gain(stage, CHECK) >= _CLEAR_GAIN else 0.0
        net_changes = 2 * stage["defended"] - stage["changed"] if _is_defended(stage) else 0
        return gain(stage, GOLD_CHOOSING), is_harmless, clear_gain, net_changes, name == SOURCE

    return max(stages, key=merit)


def model_labeller(classifier: MentionClassifier) -> Labeller:
    """Says of each span of each row whether the classifier calls it negated."""

    def label(rows: Sequence[Row]) -> list[list[bool]]:
        results = classifier.decide([(row["text"], ranges_of(row)) for row in rows])
        return [[result.decisions[NEGATED].holds for result in found] for found in results]

    return label


def rule_labeller(lexicon: Lexicon) -> Labeller:
    """The same, by the lexicon's rule alone."""

    def label_row(row: Row) -> list[bool]:
        labels = [False] * len(row["spans"])
        for placed in placed_contexts(row, lexicon, gate=True):
            for position, index in enumerate(placed.mention_indices):
                labels[index] = rule_cue(placed.context, position) is not None
        return labels

    return lambda rows: [label_row(row) for row in rows]


def score_rows(label: Labeller, rows: Sequence[Row]) -> MentionScore:
    """A labeller's score against the rows' own labels of negation."""
    gold = [span[NEGATED] for row in rows for span in row["spans"]]
    return score_labels(gold, list(chain(*label(rows))))
