"""A larger model's scores for the attributes that rows have no label for."""

from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path

from ...lexicon import default_lexicon
from ...ml.devices import use_gpu
from ...ml.mention.network import MentionNetwork
from ...pipeline.loader import load_classifier
from ...training.mention_items import placed_contexts
from ...types import Row
from ..processes import map_parts

#: The field of a span that holds, by attribute, the scores behind the labels that a teacher gave.
TEACHER_SCORES = "teacher_scores"

# A teacher is sure of a label to which it gives at least this probability.
_SURE = 0.8


def add_teacher_labels(
    teacher: Path, rows: Iterable[Row], *, gpu_id: int = -1, workers: int = 1
) -> list[Row]:
    """Give each span the teacher's label and score for every attribute that it has no label for.

    teacher: A trained pipeline's folder.
    rows: Texts with their `spans`. With one worker they are changed in place.
    gpu_id: The number of the GPU that runs the teacher, or -1 for the CPU.
    workers: The number of processes, each of which loads the teacher.
    RETURNS: The rows, in order.
    """
    try:
        return map_parts(partial(_label_part, teacher, gpu_id), rows, workers, spawn=gpu_id >= 0)
    finally:
        _load_network.cache_clear()


def has_unsure_label(row: Row) -> bool:
    """Whether the teacher was unsure of any label that it gave to a row.

    row: One that `add_teacher_labels` gave.
    """
    for span in row["spans"]:
        scores = span.get(TEACHER_SCORES, {}).values()
        if any(1 - _SURE < score < _SURE for score in scores):
            return True
    return False


# A process labels many parts of the corpus, and loads the teacher only once.
@cache
def _load_network(teacher: Path, gpu_id: int) -> MentionNetwork:
    use_gpu(gpu_id)
    return load_classifier(teacher).network


def _label_part(teacher: Path, gpu_id: int, rows: list[Row]) -> list[Row]:
    network = _load_network(teacher, gpu_id)
    attributes = network.attributes
    contexts = []
    spans = []
    for row in rows:
        if any(_lacks_a_label(span, attributes) for span in row["spans"]):
            for placed in placed_contexts(row, default_lexicon(), gate=False):
                contexts.append(placed.context)
                spans += [row["spans"][index] for index in placed.mention_indices]

    scores = network.predict(contexts, attributes).scores.round(3).tolist()
    for span, its_scores in zip(spans, scores, strict=True):
        teacher_scores = {}
        for attribute, score in zip(attributes, its_scores, strict=True):
            if attribute not in span:
                span[attribute] = score >= 0.5
                teacher_scores[attribute] = score
        span[TEACHER_SCORES] = teacher_scores
    return rows


def _lacks_a_label(span: Row, attributes: Sequence[str]) -> bool:
    return any(attribute not in span for attribute in attributes)
