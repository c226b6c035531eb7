"""Precision, recall, F1 and their intervals, from counts."""

import math
from typing import Any

_Z_95 = 1.959964


def ratio(part: Any, whole: Any) -> Any:
    """A share of numbers or of NumPy arrays. With nothing to count, it is 0."""
    return part / (whole + (whole == 0))


def precision_recall_f1(tp: Any, fp: Any, fn: Any) -> tuple[Any, Any, Any]:
    return ratio(tp, tp + fp), ratio(tp, tp + fn), ratio(2 * tp, 2 * tp + fp + fn)


def wilson_interval(right: int, total: int) -> tuple[float, float] | None:
    """The 95% interval of the share `right` of `total`, or None with nothing to count."""
    if not total:
        return None
    middle = right + _Z_95**2 / 2
    spread = _Z_95 * math.sqrt(right * (total - right) / total + _Z_95**2 / 4)
    whole = total + _Z_95**2
    return max(0.0, (middle - spread) / whole), min(1.0, (middle + spread) / whole)
