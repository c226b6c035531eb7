"""Temperature scaling, which makes scores into probabilities and changes no label at 0.5."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..errors import NegnapError
from ..formats.rows import ranges_of
from ..ml.mention.network import stored_name
from ..pipeline.classifier import MentionClassifier
from ..pipeline.loader import load_classifier
from ..types import ATTRIBUTES, NEGATED, Row

_PROBE = 10.0
_TEMPERATURES = np.geomspace(0.5, 5, 200)


def calibrate(classifier: MentionClassifier, rows: Sequence[Row]) -> float:
    """Set the temperatures that give held-out rows their highest likelihood. Returns negation's.

    An attribute for which the rows lack either label keeps the temperature that it had.
    """
    network, attributes = classifier.network, classifier.attributes
    before = {stored_name(a, "temperature"): network.temperature(a) for a in attributes}
    # Scores are rounded, so read them at a high temperature, where none is 0 or 1.
    network.settings |= dict.fromkeys(before, _PROBE)
    results, spans = [], []
    known = network.settings.get("languages", ())
    for language, own_rows in _by_language(rows, str(classifier.nlp.lang), known).items():
        reader = _in_language(classifier, language)
        results += reader.decide((row["text"], ranges_of(row)) for row in own_rows)
        spans += [span for row in own_rows for span in row.get("spans", ())]
    network.settings |= before
    fitted = {}
    for attribute in attributes:
        seen = [
            (score, span[attribute])
            for result, span in zip(chain(*results), spans, strict=True)
            if span.get(attribute) is not None
            and 0 < (score := result.decisions[attribute].score) < 1
        ]
        if len({label for _, label in seen}) == 2:
            fitted[stored_name(attribute, "temperature")] = _best_temperature(*np.array(seen).T)
    if not fitted:
        raise NegnapError("Calibration needs negated and affirmed mentions that are near a cue.")
    network.settings |= fitted
    return network.temperature(NEGATED)


def _by_language(rows: Sequence[Row], default: str, known: Sequence[str]) -> dict[str, list[Row]]:
    """A row for a multilingual network may name one of its `known` languages."""
    groups: dict[str, list[Row]] = {}
    for row in rows:
        language = row["language"] if row.get("language") in known else default
        groups.setdefault(language, []).append(row)
    return groups


def _in_language(classifier: MentionClassifier, language: str) -> MentionClassifier:
    """A classifier with the same network, which reads with that language's lexicon."""
    if language == classifier.nlp.lang:
        return classifier
    assertion = classifier.fixed_attributes == ATTRIBUTES
    other = load_classifier(assertion=assertion, language=language, gate=classifier.gate)
    other.network = classifier.network
    return other


def _best_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    margins = _PROBE * np.log(scores / (1 - scores)) * np.where(labels, 1, -1)
    losses = np.logaddexp(0, -margins / _TEMPERATURES[:, None]).mean(axis=1)
    return round(float(_TEMPERATURES[losses.argmin()]), 3)
