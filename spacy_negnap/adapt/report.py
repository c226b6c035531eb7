"""The last step: save the model and the changed labels, and report on them."""

from pathlib import Path
from typing import NamedTuple

import jinja2
import numpy as np
import srsly

from ..formats.jsonl import save_jsonl
from ..formats.rows import gold_labels
from ..formats.whole_files import write_whole
from ..pipeline.export import save_for_sharing
from ..pipeline.loader import ASSERTION_FACTORY, NEGATION_FACTORY
from ..types import ATTRIBUTES, NEGATED, Row, span_field
from . import corrections
from .asking import QUESTIONS_FILE, mention_row
from .changes import Change, describe, group_changes
from .install_verdict import TAUGHT, verdict_of
from .mentions import Mention, mentions_of, rows_of
from .quick_learner import Model
from .unlabelled.plots import training_plots
from .unlabelled.stage_choice import SOURCE, score_sets
from .workspace import Run, Summary

REPORT_FILE = "report.html"
_FOLDERS = ("notes", "pseudo", "pretrained", "search", "self-trained", corrections.FOLDER)
# The changes are counted in this much of the notes.
_CHARACTERS_COMPARED = 200_000
_AROUND = 90


class Contradiction(NamedTuple):
    """An answer that the model does not give. `is_disputed`: another answer says the opposite."""

    mention: Mention
    answered: str
    said: str
    is_disputed: bool


def write_results(run: Run) -> Summary:
    run.new_folder("reported")
    model, taught = corrections.final_model(run), run.summary(corrections.FOLDER)
    compared, changes = _changes(run, model)
    changed = sum(len(change.mentions) for change in changes)
    contradictions = _contradictions(run, model)

    choice = run.summary("chosen")
    stages, chosen = choice.get("stages", {}), choice.get("chosen", SOURCE)
    if "gate" in taught:
        chosen = TAUGHT
        if stages or run.gold:
            stages.setdefault(SOURCE, {"scores": score_sets(run, run.source), "changed": 0})
            stages[TAUGHT] = {"scores": score_sets(run, model), "changed": changed}
    figures = {name: {k: s["f1"] for k, s in one["scores"].items()} for name, one in stages.items()}
    write_whole(run.work / "scores.json", srsly.json_dumps({"chosen": chosen, "f1": figures}, 2))
    unlearned = sum(not one.is_disputed for one in contradictions)
    verdict = verdict_of(chosen, stages, taught, unlearned)

    summaries = {name: run.summary(name) for name in _FOLDERS}
    template = Path(__file__).with_name(REPORT_FILE).read_text("utf8")
    page = jinja2.Template(template, autoescape=True).render(
        verdict=verdict,
        chosen=chosen,
        stages=stages,
        mention_count=compared,
        change_count=changed,
        changes=changes,
        contradictions=contradictions,
        has_answers=bool(run.answers),
        excerpt=excerpt,
        gate_is_off=run.source.gate and not model.gate,
        work=run.work.as_posix(),
        assertion=len(set(run.attributes) & set(ATTRIBUTES)) > 1,
        counts={name: n for one in summaries.values() for name, n in one["counts"].items()},
        notices=[notice for one in summaries.values() for notice in one["notices"]],
        plots=training_plots(summaries),
    )
    write_whole(run.work / REPORT_FILE, page.encode(errors="replace"))
    _save_pipeline(run, model)

    lines = [
        f"{stage}: " + "; ".join(f"{name} F1 {f1:.3f}" for name, f1 in found.items())
        for stage, found in figures.items()
        if found
    ]
    where = (
        f"{changed:,} of {compared:,} mentions changed. See {run.work / REPORT_FILE}, which quotes "
        f"notes. To teach it more, run `negnap teach` or answer {run.work / QUESTIONS_FILE}."
    )
    return {"notices": [*lines, " ".join(verdict), where], "verdict": verdict}


def _changes(run: Run, model: Model) -> tuple[int, list[Change]]:
    """How many mentions were compared, and those that changed, which are saved too."""
    mentions = run.notes.first(_CHARACTERS_COMPARED)
    rows = rows_of(mentions)
    before, after = (run.scores(one, rows, run.attributes) for one in (run.source, model))
    flipped = np.flatnonzero((run.holds(before) != run.holds(after)).any(axis=1))
    changed = []
    for number, index in enumerate(sorted(flipped, key=lambda i: -abs(after - before)[i].max()), 1):
        fields: Row = {}
        for attribute, old, new in zip(run.attributes, before[index], after[index], strict=True):
            score = span_field(attribute, "score")
            fields[attribute] = bool(run.holds(new))
            fields |= {score: float(new), f"source_{score}": float(old)}
        changed.append(mention_row(mentions[index], number, fields))
    save_jsonl(run.work / "changed.jsonl", changed)
    groups = group_changes(mentions, run.attributes, run.holds(before), run.holds(after))
    return len(mentions), groups


def _contradictions(run: Run, model: Model) -> list[Contradiction]:
    answers = mentions_of(run.apart_from_gold(run.answers), run.lexicon)
    attributes = [name for name in run.attributes if name in model.network.attributes]
    labels = [gold_labels(answer.span, attributes) for answer in answers]
    given = {
        (answer.context, *label)
        for answer, its_labels in zip(answers, labels, strict=True)
        for label in its_labels.items()
    }
    found = []
    holds = run.holds(run.scores(model, rows_of(answers), attributes)).tolist()
    for answer, its_labels, row in zip(answers, labels, holds, strict=True):
        said = dict(zip(attributes, row, strict=True))
        if wrong := [name for name in its_labels if its_labels[name] != said[name]]:
            answered = said | its_labels
            is_disputed = all((answer.context, name, said[name]) in given for name in wrong)
            words = describe(answered, said), describe(said, answered)
            found.append(Contradiction(answer, *words, is_disputed))
    return found


def excerpt(mention: Mention) -> tuple[str, str, str]:
    """The text before a mention, its own, and the text after it, cut short at words."""
    left, words, right = mention.parts
    left = left if len(left) <= _AROUND else "… " + left[-_AROUND:].partition(" ")[2]
    right = right if len(right) <= _AROUND else right[:_AROUND].rpartition(" ")[0] + " …"
    return left, words, right


def _save_pipeline(run: Run, model: Model) -> None:
    """This pipeline has made no Doc of a note, so its strings are the source's own."""
    classifier = run.install(model, type(run.classifier).fixed_attributes)
    config = run.nlp.get_pipe_config(classifier.name)
    config.update(gate=model.gate, default_cues=run.lexicon.default_cues)
    if model.network.kind != run.source.network.kind:
        config["model"] = {"@architectures": "spacy_negnap.MarkerClassifier.v1", "encoder": "saved"}
    name = NEGATION_FACTORY if classifier.fixed_attributes == (NEGATED,) else ASSERTION_FACTORY
    if name not in run.nlp.component_names:
        run.nlp.rename_pipe(classifier.name, name)
    save_for_sharing(run.nlp, run.new_folder("model"), strings=run.nlp.vocab.strings)
