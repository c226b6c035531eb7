"""Step 7: save the model, the changed labels and the next questions, and report on them."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import srsly

from ..formats.jsonl import save_jsonl
from ..formats.whole_files import write_whole
from ..lexicon.entries import format_entries
from ..pipeline.export import save_for_sharing
from ..pipeline.loader import ASSERTION_FACTORY, FACTORY
from ..text.lines import WRAP
from ..types import DEFAULT_LABEL, NEGATED, Row, span_field
from .answers import QUESTIONS_FILE, save_questions
from .corrections import UNCORRECTED, final_model
from .cue_learning import FEWEST_NOTES
from .plots import training_plots
from .questions import choose_questions
from .run import Model, Run, Summary
from .stage_choice import SOURCE, score_sets
from .wordings import Mention, mentions_of

_FOLDERS = ("pseudo", "pretrained", "search", "self-trained", "corrected")
_CORRECTED = "corrected"
_MOST_GROUPS, _AROUND = 60, 90


def write_results(run: Run) -> Summary:
    run.new_folder("reported")
    model, choice, corrected = final_model(run), run.summary("chosen"), run.summary("corrected")
    mentions = mentions_of(run.targets, run.lexicon_with(model.cues))
    before, after = (run.scores(m, run.targets, run.attributes) for m in (run.source, model))
    flips = np.argwhere(run.holds(before) != run.holds(after))
    changed = sorted(set(flips[:, 0]), key=lambda index: -abs(after - before)[index].max())
    save_jsonl(run.work / "changed.jsonl", _rows(run, mentions, changed, after, before))
    save_questions(run.work, _rows(run, mentions, choose_questions(run, model), after))
    cues = format_entries([*run.lexicon.entries, *model.cues])
    write_whole(run.work / "cues.txt", cues)

    stages, chosen = choice["stages"], choice["chosen"]
    if corrected.get("chosen", UNCORRECTED) != UNCORRECTED:
        chosen = _CORRECTED
        stages[chosen] = {"scores": score_sets(run, model), "changed": len(changed)}
    figures = {name: {k: s["f1"] for k, s in one["scores"].items()} for name, one in stages.items()}
    write_whole(run.work / "scores.json", srsly.json_dumps({"chosen": chosen, "f1": figures}, 2))
    verdict = _verdict(chosen, stages, corrected)
    summaries = {name: run.summary(name) for name in _FOLDERS}
    template = Path(__file__).with_name("report.html").read_text("utf8")
    page = jinja2.Template(template, autoescape=True).render(
        verdict=verdict,
        chosen=chosen,
        stages=stages,
        mention_count=len(mentions),
        change_count=len(changed),
        groups=_groups(run, mentions, flips, run.holds(after))[:_MOST_GROUPS],
        new_cues=format_entries(model.cues),
        fewest_notes=FEWEST_NOTES,
        gate_is_off=run.source.gate and not model.gate,
        work=run.work.as_posix(),
        assertion=run.attributes != [NEGATED],
        counts={name: n for one in summaries.values() for name, n in one["counts"].items()},
        notices=[notice for one in summaries.values() for notice in one["notices"]],
        plots=training_plots(summaries),
    )
    write_whole(run.work / "report.html", page.encode(errors="replace"))
    _save_pipeline(run, model)
    lines = [
        f"{stage}: " + "; ".join(f"{name} F1 {f1:.3f}" for name, f1 in found.items())
        for stage, found in figures.items()
        if found
    ]
    where = (
        f"{len(changed)} labels changed, and {len(model.cues)} cues are new. See "
        f"{run.work / 'report.html'}, which quotes notes. To teach it more, answer "
        f"{run.work / QUESTIONS_FILE}."
    )
    return {"notices": [*lines, " ".join(verdict), where]}


def _verdict(chosen: str, stages: Summary, corrected: Summary) -> tuple[str, str]:
    """Whether to install the model, and why."""
    if chosen == SOURCE:
        given = "The notes and your answers" if "chosen" in corrected else "The notes"
        why = "gave it nothing that it can defend, so the SOURCE is packaged unchanged."
        return "Keep the model that you have.", f"{given} {why}"
    if chosen != _CORRECTED:
        stage = stages[chosen]
        agreed = f"A rule for scopes agrees with {stage['defended']} of its {stage['changed']}"
        why = f"The {chosen} stage is packaged. {agreed} changes."
        return "Install the adapted model if its changes look right to you.", why
    if not (held := corrected["held_back"]):
        why = "Your answers come from one note, so none could be held back to test it."
        return "The corrected model is untested.", why
    low, high = held["interval"]
    why = (
        f"On your {held['labels']} answers, each held back in turn, errors went from "
        f"{held['before']} to {held['after']}. The gain is "
        f"{100 * (held['before'] - held['after']) / held['labels']:.1f} in 100 answers (95% "
        f"interval {100 * low:.1f} to {100 * high:.1f})."
    )
    unsure = "The corrected model is not yet clearly better. More answers would tell."
    return "Install the corrected model." if low > 0 else unsure, why


def _rows(
    run: Run,
    mentions: list[Mention],
    places: list[int],
    scores: np.ndarray,
    source_scores: np.ndarray | None = None,
) -> list[Row]:
    """A row for each mention, with its whole note, in which it is to be read."""
    rows = []
    for number, index in enumerate(places, 1):
        note, span = mentions[index].row, {"label": DEFAULT_LABEL, **mentions[index].span}
        for column, attribute in enumerate(run.attributes):
            name = span_field(attribute, "score")
            span[attribute] = bool(run.holds(scores[index, column]))
            span[name] = float(scores[index, column])
            if source_scores is not None:
                span[f"source_{name}"] = float(source_scores[index, column])
        place = {"id": f"{note['id']}#{number}", "note_id": note["id"]}
        rows.append({**place, "text": note["text"], "spans": [span]})
    return rows


def _groups(run: Run, mentions: list[Mention], flips: np.ndarray, labels: np.ndarray) -> list[Any]:
    """The changes by wording and new label, the largest group first."""
    groups: dict[tuple[str, str], list[Mention]] = defaultdict(list)
    for index, column in flips:
        attribute = run.attributes[column]
        label = attribute if labels[index, column] else f"not {attribute}"
        groups[str(run.wordings.of(mentions[index], attribute)), label].append(mentions[index])
    return [
        (*key, len(group), list({_example(m): m.row["id"] for m in group}.items()))
        for key, group in sorted(groups.items(), key=lambda pair: -len(pair[1]))
    ]


def _example(mention: Mention) -> tuple[str, str, str]:
    text = mention.context.text.replace(WRAP, " ")
    start, end = mention.context.mentions[mention.position]
    left, right = text[:start], text[end:]
    left = left if len(left) <= _AROUND else "… " + left[-_AROUND:].partition(" ")[2]
    right = right if len(right) <= _AROUND else right[:_AROUND].rpartition(" ")[0] + " …"
    return left, text[start:end], right


def _save_pipeline(run: Run, model: Model) -> None:
    """This pipeline has made no Doc of a note, so its strings are the source's own."""
    classifier = run.install(model, type(run.classifier).fixed_attributes)
    config = run.nlp.get_pipe_config(classifier.name)
    config.update(gate=model.gate, default_cues=run.lexicon.default_cues)
    if model.network.kind != run.source.network.kind:
        config["model"] = {"@architectures": "spacy_negnap.MarkerClassifier.v1", "encoder": "saved"}
    name = FACTORY if len(classifier.attributes) == 1 else ASSERTION_FACTORY
    if name not in run.nlp.component_names:
        run.nlp.rename_pipe(classifier.name, name)
    save_for_sharing(run.nlp, run.new_folder("model"), strings=run.nlp.vocab.strings)
