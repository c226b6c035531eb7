"""The step that scores the stages, and keeps the source unless there is evidence for another.

A *stage* is the source or one of its trained copies. A stage's change of a label is *defended* if
the rule for scopes gives the new label too.
"""

import contextlib
from typing import Any, NamedTuple

import numpy as np

from ...errors import NegnapError
from ...ml.mention.network import MentionNetwork
from ...scoring.mentions import score_labels
from ...training.blending import blend
from ...training.calibration import calibrate
from ...types import ATTRIBUTES, NEGATED
from ..examples import written_examples
from ..gated_network import GatedNetwork, as_packaged
from ..note_groups import split_by_note
from ..work_files import CHOSEN_FOLDER, PRETRAINED_FOLDER, SELF_TRAINED_FOLDER
from ..workspace import StepSummary, Workspace, label_table
from .rule_agreement import RuleAgreement
from .stage_data import StageData

# The names of the stages, and of the sets that they are scored on, as the user is shown them.
SOURCE = "source"
_PRETRAINED = "pre-trained"
_SELF_TRAINED = "self-trained"
CHECK = "Check set"
_CHECK_OTHERS = "Check set, other attributes"
GOLD_CHOOSING = "Your labels, choosing"
_GOLD_REPORTING = "Your labels, reporting"

# Any further training moves a few of the check set's mentions, so this much loss of F1 is no harm.
_NOISE = {CHECK: 0.005, _CHECK_OTHERS: 0.01}
# A gain of F1 on the check set counts from this size.
_CLEAR_GAIN = 0.02
# A source with a lower F1 on the check set is weak, and any stage may make a clear gain on it.
_WEAK_SOURCE_F1 = 0.9
# The rule supports a stage that makes this many changes, if the rule agrees with this share.
_FEWEST_CHANGES = 5
_DEFENDED_SHARE = 0.8

#: A stage's results, as JSON: its `scores` by set, and what `RuleAgreement.count_changes` gave.
Stage = dict[str, Any]


class _Merit(NamedTuple):
    """Stages are compared by these fields in order, so a later field only breaks a tie."""

    gain_on_gold: float
    is_harmless: bool
    clear_gain_on_check: float
    net_defended_changes: int
    is_source: bool


def choose_stage(workspace: Workspace) -> StepSummary:
    """Score the stages, and save the best one's network unless it is the source.

    workspace: A working folder that has the pre-trained and the self-trained network.
    RETURNS: The summary, with the `stages` by name and the name of the one that was `chosen`.
    """
    data = StageData(workspace)
    agreement = RuleAgreement(workspace, data.unlabelled_rows)
    networks = _networks_by_stage(workspace, data)
    stages: dict[str, Stage] = {}
    for name, network in networks.items():
        model = GatedNetwork(network, workspace.source.gate)
        stage: Stage = {"scores": {}, **agreement.count_changes(model)}
        stages[name] = stage
        # Scoring takes time, so a stage that cannot be chosen goes without, unless the report
        # always shows it.
        is_always_shown = name in (SOURCE, _SELF_TRAINED)
        could_win = bool(workspace.gold) or _is_weak(stages[SOURCE]) or _rule_supports(stage)
        if is_always_shown or could_win:
            stage["scores"] = score_sets(workspace, model)

    chosen = best_stage(stages)
    folder = workspace.new_folder(CHOSEN_FOLDER)
    if chosen != SOURCE:
        classifier = workspace.classifier_with(GatedNetwork(networks[chosen]), [NEGATED])
        with contextlib.suppress(NegnapError):  # A language may have no check set.
            calibrate(classifier, data.written.check)
        networks[chosen].to_disk(folder)
    return {"chosen": chosen, "stages": stages}


def chosen_model(workspace: Workspace) -> GatedNetwork:
    """Load the stage that was chosen. If the step was skipped, that is the source.

    workspace: The working folder.
    """
    if workspace.summary(CHOSEN_FOLDER).get("chosen", SOURCE) == SOURCE:
        return workspace.source
    return GatedNetwork(workspace.load_network(CHOSEN_FOLDER), workspace.source.gate)


def _networks_by_stage(workspace: Workspace, data: StageData) -> dict[str, MentionNetwork]:
    pretrained = workspace.load_network(PRETRAINED_FOLDER)
    self_trained = workspace.load_network(SELF_TRAINED_FOLDER)
    networks = {
        SOURCE: workspace.source.network,
        _PRETRAINED: as_packaged(pretrained),
        _SELF_TRAINED: as_packaged(self_trained),
    }
    for share in workspace.settings.self_training.blends:
        networks[f"{share:.0%} self-trained"] = as_packaged(blend(data.source, self_trained, share))
    return networks


# Choosing


def best_stage(stages: dict[str, Stage]) -> str:
    """Name the best stage. The gold file decides if it can, then the check set, and then the rule.

    stages: The stages by name, with the source among them. The source wins a tie.
    """
    return max(stages, key=lambda name: _merit(name, stages[name], stages[SOURCE]))


def _merit(name: str, stage: Stage, source: Stage) -> _Merit:
    check_gain = _gain(stage, source, CHECK)
    undefended = stage["changed"] - stage["defended"]
    return _Merit(
        gain_on_gold=_gain(stage, source, GOLD_CHOOSING),
        is_harmless=all(_gain(stage, source, check) >= -noise for check, noise in _NOISE.items()),
        clear_gain_on_check=check_gain if check_gain >= _CLEAR_GAIN else 0.0,
        net_defended_changes=stage["defended"] - undefended if _rule_supports(stage) else 0,
        is_source=name == SOURCE,
    )


def _gain(stage: Stage, source: Stage, set_name: str) -> float:
    """How much better a stage scores than the source on a set, or 0 if it has no score there."""
    if set_name not in stage["scores"]:
        return 0.0
    before = source["scores"][set_name]
    after = stage["scores"][set_name]
    # On a set with no true label, F1 is 0 for every model, and would hide false alarms.
    has_true_labels = after["tp"] + after["fn"] > 0
    measure = "f1" if has_true_labels else "accuracy"
    return after[measure] - before[measure]


def _is_weak(source: Stage) -> bool:
    return CHECK in source["scores"] and source["scores"][CHECK]["f1"] < _WEAK_SOURCE_F1


def _rule_supports(stage: Stage) -> bool:
    changed = stage["changed"]
    return changed >= _FEWEST_CHANGES and stage["defended"] >= _DEFENDED_SHARE * changed


# Scoring


def score_sets(workspace: Workspace, model: GatedNetwork) -> dict[str, dict[str, float]]:
    """Score a model on the check set, and on each half of the gold file.

    workspace: The working folder, which has any gold file.
    model: The model to score.
    RETURNS: The fields of a `MentionScore` for each set that has rows, by the set's name.
    """
    check = written_examples(workspace.lexicon.language.code).check
    others = [name for name in model.network.attributes if name in ATTRIBUTES and name != NEGATED]
    check_with_others = [row for row in check if any(name in row["spans"][0] for name in others)]
    sets = [(CHECK, check, [NEGATED]), (_CHECK_OTHERS, check_with_others, others)]
    gold_halves = split_by_note(workspace.gold, 2, workspace.seed)
    for name, half in zip((GOLD_CHOOSING, _GOLD_REPORTING), gold_halves, strict=False):
        sets.append((name, half, workspace.attributes))

    scores = {}
    for name, rows, attributes in sets:
        if rows:
            labels = label_table(rows, attributes)
            predicted = workspace.predict(model, rows, attributes)
            is_labelled = ~np.isnan(labels)
            scores[name] = score_labels(labels[is_labelled] > 0, predicted[is_labelled]).to_dict()
    return scores
