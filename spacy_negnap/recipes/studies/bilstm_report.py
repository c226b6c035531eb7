"""The study's table and plot."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from wasabi import MarkdownRenderer

from ...errors import NegnapWarning
from ...formats.whole_files import write_whole

Results = Sequence[dict[str, Any]]

_COLUMNS = {
    "Dev tokens": ("dev", "scope_tokens", "f"),
    "Dev match": ("dev", "scope_match", "f"),
    "Test tokens": ("test", "scope_tokens", "f"),
    "Test match": ("test", "scope_match", "f"),
    "Test match B": ("test", "scope_match", "f_b"),
}
_FEATURE_NAMES = {"words": "no tags", "pos": "PoS", "upos": "universal PoS"}
_STYLES = {"unfiltered": (-0.16, "#1f6fb2", "o"), "filtered": (0.16, "#d9730d", "s")}


def write_report(results: Results, output: Path) -> str:
    """Write table.md and plot.png, and return the table."""
    rows = []
    for (features, dropout, data), runs in _conditions(results).items():
        cells = [_mean_and_deviation(_values(runs, column)) for column in _COLUMNS]
        rows.append([_FEATURE_NAMES[features], f"{dropout:g}", data, str(len(runs)), *cells])
    table = MarkdownRenderer().table(rows, ["Features", "Dropout", "Data", "Seeds", *_COLUMNS])
    write_whole(output / "table.md", table + "\n", private=False)
    if results:
        _plot(results, output / "plot.png")
    return table


def _conditions(results: Results) -> dict[tuple[str, float, str], list[dict[str, Any]]]:
    groups: dict[tuple[str, float, str], list[dict[str, Any]]] = {}
    for result in results:
        groups.setdefault((result["features"], result["dropout"], result["data"]), []).append(
            result
        )
    return groups


def _values(runs: Results, column: str) -> list[float]:
    split, measure, rate = _COLUMNS[column]
    return [100 * run[split][measure][rate] for run in runs]


def _mean_and_deviation(values: list[float]) -> str:
    return f"{mean(values):.2f}" + (f" ({stdev(values):.2f})" if len(values) > 1 else "")


def _plot(results: Results, path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        message = "The study's plot needs matplotlib. Install it and run the study again."
        warnings.warn(message, NegnapWarning, stacklevel=2)
        return
    conditions = _conditions(results)
    places = list(dict.fromkeys(key[:2] for key in conditions))
    figure = Figure(figsize=(4 + 2.4 * len(places), 3.8), layout="constrained")
    panels = {"Test tokens": "Scope tokens", "Test match": "Scope match"}
    for axes, (column, title) in zip(figure.subplots(1, 2), panels.items(), strict=True):
        for (features, dropout, data), runs in conditions.items():
            shift, colour, marker = _STYLES[data]
            x, values = places.index((features, dropout)) + shift, _values(runs, column)
            axes.scatter([x - 0.04] * len(values), values, 18, colour, marker=marker, alpha=0.5)
            spread = stdev(values) if len(values) > 1 else 0
            axes.errorbar(
                x + 0.04, mean(values), spread, fmt=marker, c=colour, capsize=3, label=data
            )
        labels = [
            f"{_FEATURE_NAMES[features]}\ndropout {dropout:g}" for features, dropout in places
        ]
        axes.set_xticks(range(len(places)), labels)
        axes.set(title=title, ylabel="F1 on the test set", xlim=(-0.5, len(places) - 0.5))
        axes.spines[["top", "right"]].set_visible(False)
    legend = dict(zip(*axes.get_legend_handles_labels()[::-1], strict=True))
    title = "Training data (faint: each seed; bar: mean and standard deviation)"
    figure.legend(
        legend.values(), legend, loc="outside lower center", ncols=2, title=title, frameon=False
    )
    figure.savefig(path, dpi=120)
