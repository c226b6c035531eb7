"""Temperature scaling, which makes scores into probabilities and changes no label at 0.5."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from ..errors import NegnapError
from ..formats.rows import ranges_of
from ..ml.mention.network import stored_name
from ..pipeline.classifier import MentionClassifier
from ..pipeline.loader import load_classifier
from ..types import ATTRIBUTES, NEGATED, Assertion, Row

# Scores are rounded, so they are read at this high temperature, where none rounds to 0 or 1.
_READING_TEMPERATURE = 10.0
_TEMPERATURES_TO_TRY = np.geomspace(0.5, 5, 200)


def calibrate(classifier: MentionClassifier, rows: Sequence[Row]) -> float:
    """Set the temperatures that give some labelled mentions their highest likelihood.

    An attribute keeps its temperature unless the rows have both true and false labels for it.

    classifier: The component, whose network gets the temperatures.
    rows: Labelled mentions that the classifier was not trained on.
    RETURNS: The temperature of negation.
    """
    decided = _decide_at_reading_temperature(classifier, rows)
    fitted = {}
    for attribute in classifier.attributes:
        scores = []
        labels = []
        for span, assertion in decided:
            if span.get(attribute) is None:
                continue
            score = assertion.decisions[attribute].score
            # A score of 0 or 1, such as the gate gives, has no log-odds to scale.
            if 0 < score < 1:
                scores.append(score)
                labels.append(span[attribute])
        if len(set(labels)) == 2:
            temperature = _best_temperature(np.array(scores), np.array(labels))
            fitted[stored_name(attribute, "temperature")] = temperature
    if not fitted:
        raise NegnapError("Calibration needs negated and affirmed mentions that are near a cue.")
    classifier.network.settings |= fitted
    return classifier.network.temperature(NEGATED)


def _decide_at_reading_temperature(
    classifier: MentionClassifier, rows: Sequence[Row]
) -> list[tuple[Row, Assertion]]:
    """Pair each span of the rows with what the classifier says of it."""
    network = classifier.network
    own_temperatures = {
        stored_name(attribute, "temperature"): network.temperature(attribute)
        for attribute in classifier.attributes
    }
    network.settings |= dict.fromkeys(own_temperatures, _READING_TEMPERATURE)

    decided: list[tuple[Row, Assertion]] = []
    for language, its_rows in _group_by_language(classifier, rows).items():
        notes = [(row["text"], ranges_of(row)) for row in its_rows]
        assertions = chain.from_iterable(_in_language(classifier, language).decide(notes))
        spans = [span for row in its_rows for span in row.get("spans", ())]
        decided += zip(spans, assertions, strict=True)

    network.settings |= own_temperatures
    return decided


def _group_by_language(classifier: MentionClassifier, rows: Sequence[Row]) -> dict[str, list[Row]]:
    """A row is in the pipeline's language, unless it names one that the network was trained on."""
    known_languages = classifier.network.settings.get("languages", ())
    groups: dict[str, list[Row]] = {}
    for row in rows:
        language = str(classifier.nlp.lang)
        if row.get("language") in known_languages:
            language = row["language"]
        groups.setdefault(language, []).append(row)
    return groups


def _in_language(classifier: MentionClassifier, language: str) -> MentionClassifier:
    """A classifier with the same network, which reads with the given language's lexicon."""
    if language == classifier.nlp.lang:
        return classifier
    assertion = classifier.fixed_attributes == ATTRIBUTES
    other = load_classifier(assertion=assertion, language=language, gate=classifier.gate)
    other.network = classifier.network
    return other


def _best_temperature(scores: np.ndarray, labels: np.ndarray) -> float:
    """The temperature with the lowest log loss."""
    log_odds = _READING_TEMPERATURE * np.log(scores / (1 - scores))
    log_odds_of_label = np.where(labels, log_odds, -log_odds)
    losses = np.logaddexp(0, -log_odds_of_label / _TEMPERATURES_TO_TRY[:, None]).mean(axis=1)
    return round(float(_TEMPERATURES_TO_TRY[losses.argmin()]), 3)
