"""The last step: save the model and the changed labels, and report on them."""

from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
import srsly

from ..formats.jsonl import save_jsonl
from ..formats.whole_files import write_whole
from ..pipeline.export import save_for_sharing
from ..pipeline.loader import ASSERTION_FACTORY, NEGATION_FACTORY
from ..types import ATTRIBUTES, NEGATED, Row, span_field
from . import work_files
from .changes import ChangeGroup, group_changes
from .contradictions import Contradiction, find_contradictions
from .corrections import final_model, was_taught
from .gated_network import GatedNetwork
from .install_verdict import TAUGHT, InstallVerdict, install_verdict
from .mentions import MentionInContext, mention_row, rows_of
from .unlabelled.plots import training_plots
from .unlabelled.stage_choice import SOURCE, Stage, score_sets
from .workspace import StepSummary, Workspace

_TEMPLATE = Path(__file__).with_name("report.html")
# The report shows the counts and notices of the steps that have these folders.
_REPORTED_FOLDERS = (
    work_files.NOTES_FOLDER,
    work_files.PSEUDO_FOLDER,
    work_files.PRETRAINED_FOLDER,
    work_files.SEARCH_FOLDER,
    work_files.SELF_TRAINED_FOLDER,
    work_files.CORRECTED_FOLDER,
)
# The changes are counted in this much of the notes.
_CHARACTERS_COMPARED = 200_000
# The most characters that the report quotes on each side of a mention.
_EXCERPT_CHARACTERS = 90


class _NoteChanges(NamedTuple):
    """How many of the notes' mentions were `compared`, and the `groups` of those that changed."""

    compared: int
    groups: list[ChangeGroup]

    @property
    def changed(self) -> int:
        return sum(len(group.mentions) for group in self.groups)


def write_results(workspace: Workspace) -> StepSummary:
    """Write the final pipeline, report.html, changed.jsonl and scores.json.

    workspace: A working folder whose other steps are done.
    """
    workspace.new_folder(work_files.REPORTED_FOLDER)
    model = final_model(workspace)
    changes = _compare_with_source(workspace, model)
    contradictions = find_contradictions(workspace, model)
    chosen, stages = _scored_stages(workspace, model, changes.changed)
    f1_by_stage = {name: _f1_by_set(stage) for name, stage in stages.items()}
    scores = srsly.json_dumps({"chosen": chosen, "f1": f1_by_stage}, indent=2)
    write_whole(workspace.folder / work_files.SCORES_FILE, scores)

    unlearned = [contradiction for contradiction in contradictions if not contradiction.is_disputed]
    teaching = workspace.summary(work_files.CORRECTED_FOLDER)
    verdict = install_verdict(chosen, stages, teaching, len(unlearned))
    _write_report(workspace, model, verdict, chosen, stages, changes, contradictions)
    _save_pipeline(workspace, model)

    notices = []
    for stage, f1_by_set in f1_by_stage.items():
        if f1_by_set:
            figures = "; ".join(f"{name} F1 {f1:.3f}" for name, f1 in f1_by_set.items())
            notices.append(f"{stage}: {figures}")
    notices.append(f"{verdict.advice} {verdict.reason}")
    notices.append(
        f"{changes.changed:,} of {changes.compared:,} mentions changed. "
        f"See {workspace.folder / work_files.REPORT_FILE}, which quotes notes. To teach it more, "
        f"run `negnap teach` or answer {workspace.folder / work_files.QUESTIONS_FILE}."
    )
    return {"notices": notices, "verdict": verdict}


def _compare_with_source(workspace: Workspace, model: GatedNetwork) -> _NoteChanges:
    """Label the first of the notes with both models, and save the mentions that differ."""
    mentions = workspace.notes.first(_CHARACTERS_COMPARED)
    rows = rows_of(mentions)
    attributes = workspace.attributes
    old_scores = workspace.scores(workspace.source, rows, attributes)
    new_scores = workspace.scores(model, rows, attributes)
    old_labels = workspace.to_labels(old_scores)
    new_labels = workspace.to_labels(new_scores)

    # The mention whose score moved the most comes first in the file.
    changed = np.flatnonzero((old_labels != new_labels).any(axis=1)).tolist()
    movement = np.abs(new_scores - old_scores).max(axis=1)
    changed.sort(key=lambda index: -movement[index])
    changed_rows = []
    for number, index in enumerate(changed, 1):
        fields: Row = {}
        for column, attribute in enumerate(attributes):
            score_field = span_field(attribute, "score")
            fields[attribute] = bool(new_labels[index, column])
            fields[score_field] = float(new_scores[index, column])
            fields[f"source_{score_field}"] = float(old_scores[index, column])
        changed_rows.append(mention_row(mentions[index], number, fields))
    save_jsonl(workspace.folder / work_files.CHANGED_FILE, changed_rows)
    return _NoteChanges(len(mentions), group_changes(mentions, attributes, old_labels, new_labels))


def _scored_stages(
    workspace: Workspace, model: GatedNetwork, changed: int
) -> tuple[str, dict[str, Stage]]:
    """Give the name of the stage that is packaged, and every stage that has been scored."""
    choice = workspace.summary(work_files.CHOSEN_FOLDER)
    stages = choice.get("stages", {})
    if not was_taught(workspace):
        return choice.get("chosen", SOURCE), stages
    # A taught model is scored only beside other stages, or if the user gave a gold file.
    if stages or workspace.gold:
        if SOURCE not in stages:
            stages[SOURCE] = {"scores": score_sets(workspace, workspace.source), "changed": 0}
        stages[TAUGHT] = {"scores": score_sets(workspace, model), "changed": changed}
    return TAUGHT, stages


def _f1_by_set(stage: Stage) -> dict[str, float]:
    return {name: score["f1"] for name, score in stage["scores"].items()}


def _write_report(
    workspace: Workspace,
    model: GatedNetwork,
    verdict: InstallVerdict,
    chosen: str,
    stages: dict[str, Stage],
    changes: _NoteChanges,
    contradictions: list[Contradiction],
) -> None:
    counts = {}
    notices = []
    for folder in _REPORTED_FOLDERS:
        summary = workspace.summary(folder)
        counts.update(summary["counts"])
        notices += summary["notices"]
    built_in = [name for name in workspace.attributes if name in ATTRIBUTES]
    page = jinja2.Template(_TEMPLATE.read_text("utf8"), autoescape=True).render(
        verdict=verdict,
        chosen=chosen,
        stages=stages,
        mention_count=changes.compared,
        change_count=changes.changed,
        changes=changes.groups,
        contradictions=contradictions,
        has_answers=bool(workspace.answers),
        excerpt=_excerpt,
        gate_is_off=workspace.source.gate and not model.gate,
        work=workspace.folder.as_posix(),
        assertion=len(built_in) > 1,
        counts=counts,
        notices=notices,
        plots=training_plots(workspace),
    )
    write_whole(workspace.folder / work_files.REPORT_FILE, page.encode(errors="replace"))


def _excerpt(mention: MentionInContext) -> tuple[str, str, str]:
    """The three parts of a mention's sentence. A long side is cut short between two words."""
    before, words, after = mention.parts
    if len(before) > _EXCERPT_CHARACTERS:
        _, _, whole_words = before[-_EXCERPT_CHARACTERS:].partition(" ")
        before = f"… {whole_words}"
    if len(after) > _EXCERPT_CHARACTERS:
        whole_words, _, _ = after[:_EXCERPT_CHARACTERS].rpartition(" ")
        after = f"{whole_words} …"
    return before, words, after


def _save_pipeline(workspace: Workspace, model: GatedNetwork) -> None:
    """Save the source's pipeline with the final model in its classifier."""
    nlp = workspace.nlp
    # Scoring has changed the classifier's attributes, so they are set back to those of its class.
    attributes = type(workspace.classifier).fixed_attributes
    classifier = workspace.classifier_with(model, attributes)
    config = nlp.get_pipe_config(classifier.name)
    config.update(gate=model.gate, default_cues=workspace.lexicon.default_cues)
    if model.network.kind != workspace.source.network.kind:
        config["model"] = {"@architectures": "spacy_negnap.MarkerClassifier.v1", "encoder": "saved"}
    usual_name = NEGATION_FACTORY if attributes == (NEGATED,) else ASSERTION_FACTORY
    if usual_name not in nlp.component_names:
        nlp.rename_pipe(classifier.name, usual_name)
    # This pipeline has made no Doc of a note, so its strings are the source's own and may be kept.
    folder = workspace.new_folder(work_files.MODEL_FOLDER)
    save_for_sharing(nlp, folder, strings=nlp.vocab.strings)
