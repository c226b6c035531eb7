"""A larger model's scores for the attributes that rows have no label for."""

from collections.abc import Iterable
from functools import cache, partial
from pathlib import Path

from ...lexicon import default_lexicon
from ...ml.devices import use_gpu
from ...ml.mention.network import MentionNetwork
from ...pipeline.loader import load_classifier
from ...training.mention_items import TEACHER_SCORES, placed_contexts
from ...training.processes import map_parts
from ...types import Row

_SURE = 0.8


def teach(teacher: Path, rows: Iterable[Row], *, gpu_id: int = -1, workers: int = 1) -> list[Row]:
    """The rows, with the teacher's label and score wherever a span had no label."""
    try:
        return map_parts(partial(_taught, teacher, gpu_id), rows, workers, spawn=gpu_id >= 0)
    finally:
        _network.cache_clear()


def is_doubted(row: Row) -> bool:
    """Whether the teacher was unsure of a label that it gave."""
    scores = (score for span in row["spans"] for score in span.get(TEACHER_SCORES, {}).values())
    return any(1 - _SURE < score < _SURE for score in scores)


@cache
def _network(teacher: Path, gpu_id: int) -> MentionNetwork:
    use_gpu(gpu_id)
    return load_classifier(teacher).network


def _taught(teacher: Path, gpu_id: int, rows: list[Row]) -> list[Row]:
    network = _network(teacher, gpu_id)
    attributes = network.attributes
    contexts, spans = [], []
    for row in rows:
        if any(attribute not in span for span in row["spans"] for attribute in attributes):
            for placed in placed_contexts(row, default_lexicon(), gate=False):
                contexts.append(placed.context)
                spans += [row["spans"][index] for index in placed.mention_indices]
    scores = network.predict(contexts, attributes).scores.round(3).tolist()
    for span, its_scores in zip(spans, scores, strict=True):
        lacking = {a: s for a, s in zip(attributes, its_scores, strict=True) if a not in span}
        span |= {attribute: score >= 0.5 for attribute, score in lacking.items()}
        span[TEACHER_SCORES] = lacking
    return rows
