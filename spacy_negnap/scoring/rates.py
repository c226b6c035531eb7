"""Precision, recall, F1 and their intervals, from counts."""

import math

# 95% of a normal distribution lies within this many standard deviations of its mean.
_Z_95 = 1.959964


def ratio(part: float, whole: float) -> float:
    """Give a share between 0 and 1.

    part: The count of the items in question.
    whole: The count of all items. If there are none, the share is 0.
    """
    if whole == 0:
        return 0.0
    return part / whole


def precision_recall_f1(tp: float, fp: float, fn: float) -> tuple[float, float, float]:
    """Compute precision, recall and F1. A rate with nothing to count is 0.

    tp: The number of true positives.
    fp: The number of false positives.
    fn: The number of false negatives.
    """
    precision = ratio(tp, tp + fp)
    recall = ratio(tp, tp + fn)
    f1 = ratio(2 * tp, 2 * tp + fp + fn)
    return precision, recall, f1


def wilson_interval(right: int, total: int) -> tuple[float, float] | None:
    """Compute Wilson's 95% confidence interval for a share.

    right: The number of successes.
    total: The number of trials.
    RETURNS: The lower and the upper bound, or None if there were no trials.
    """
    if not total:
        return None
    centre = right + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(right * (total - right) / total + _Z_95**2 / 4)
    adjusted_total = total + _Z_95**2
    lower = (centre - spread) / adjusted_total
    upper = (centre + spread) / adjusted_total
    return max(0.0, lower), min(1.0, upper)
