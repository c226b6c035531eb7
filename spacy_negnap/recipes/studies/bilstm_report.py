"""The table and the plot of Ghai's study."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from statistics import mean, stdev
from typing import TYPE_CHECKING, Any, NamedTuple

from wasabi import MarkdownRenderer

from ...errors import NegnapWarning
from ...formats.whole_files import write_whole

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class _Variant(NamedTuple):
    """The settings that the runs in one row of the table share: all but the seed."""

    features: str
    dropout: float
    data: str


class _Style(NamedTuple):
    """How one kind of training data is plotted. `shift` moves it sideways from its tick."""

    shift: float
    colour: str
    marker: str


_ResultsByVariant = dict[_Variant, list[dict[str, Any]]]

# For each column of scores: the split, the *SEM measure and the rate.
_COLUMNS = {
    "Dev tokens": ("dev", "scope_tokens", "f"),
    "Dev match": ("dev", "scope_match", "f"),
    "Test tokens": ("test", "scope_tokens", "f"),
    "Test match": ("test", "scope_match", "f"),
    "Test match B": ("test", "scope_match", "f_b"),
}
_FEATURE_NAMES = {"words": "no tags", "pos": "PoS", "upos": "universal PoS"}
_STYLES = {"unfiltered": _Style(-0.16, "#1f6fb2", "o"), "filtered": _Style(0.16, "#d9730d", "s")}
# The seeds' points are this far to the left of a variant's place, and their mean to the right.
_HALF_GAP = 0.04


def write_report(results: Sequence[dict[str, Any]], output: Path) -> str:
    """Write table.md, and plot.png if any run is finished.

    results: What `run_study` gave.
    output: The study's folder.
    RETURNS: The table, in Markdown.
    """
    by_variant: _ResultsByVariant = {}
    for result in results:
        variant = _Variant(result["features"], result["dropout"], result["data"])
        by_variant.setdefault(variant, []).append(result)
    rows = []
    for variant, of_seeds in by_variant.items():
        settings = [_FEATURE_NAMES[variant.features], f"{variant.dropout:g}", variant.data]
        scores = [_mean_and_deviation(_percentages(of_seeds, column)) for column in _COLUMNS]
        rows.append([*settings, str(len(of_seeds)), *scores])
    table = MarkdownRenderer().table(rows, ["Features", "Dropout", "Data", "Seeds", *_COLUMNS])
    write_whole(output / "table.md", table + "\n", private=False)
    if results:
        _plot(by_variant, output / "plot.png")
    return table


def _percentages(results: Sequence[dict[str, Any]], column: str) -> list[float]:
    split, measure, rate = _COLUMNS[column]
    return [100 * result[split][measure][rate] for result in results]


def _mean_and_deviation(values: list[float]) -> str:
    if len(values) == 1:
        return f"{values[0]:.2f}"
    return f"{mean(values):.2f} ({stdev(values):.2f})"


def _plot(by_variant: _ResultsByVariant, path: Path) -> None:
    try:
        from matplotlib.figure import Figure
    except ImportError:
        message = "The study's plot needs matplotlib. Install it and run the study again."
        warnings.warn(message, NegnapWarning, stacklevel=2)
        return
    # The two kinds of data share a tick.
    ticks = list(dict.fromkeys((variant.features, variant.dropout) for variant in by_variant))
    figure = Figure(figsize=(4 + 2.4 * len(ticks), 3.8), layout="constrained")
    left, right = figure.subplots(1, 2)
    _plot_panel(left, by_variant, ticks, column="Test tokens", title="Scope tokens")
    _plot_panel(right, by_variant, ticks, column="Test match", title="Scope match")

    # Every variant has added a label, so the legend keeps one for each kind of data.
    handles, labels = right.get_legend_handles_labels()
    handle_by_label = dict(zip(labels, handles, strict=True))
    figure.legend(
        handle_by_label.values(),
        handle_by_label.keys(),
        loc="outside lower center",
        ncols=2,
        title="Training data (faint: each seed; bar: mean and standard deviation)",
        frameon=False,
    )
    figure.savefig(path, dpi=120)


def _plot_panel(
    axes: "Axes",
    by_variant: _ResultsByVariant,
    ticks: list[tuple[str, float]],
    *,
    column: str,
    title: str,
) -> None:
    for variant, of_seeds in by_variant.items():
        shift, colour, marker = _STYLES[variant.data]
        place = ticks.index((variant.features, variant.dropout)) + shift
        values = _percentages(of_seeds, column)
        seed_places = [place - _HALF_GAP] * len(values)
        axes.scatter(seed_places, values, s=18, c=colour, marker=marker, alpha=0.5)
        deviation = stdev(values) if len(values) > 1 else 0
        axes.errorbar(
            place + _HALF_GAP,
            mean(values),
            yerr=deviation,
            fmt=marker,
            c=colour,
            capsize=3,
            label=variant.data,
        )
    labels = [f"{_FEATURE_NAMES[features]}\ndropout {dropout:g}" for features, dropout in ticks]
    axes.set_xticks(range(len(ticks)), labels)
    axes.set(title=title, ylabel="F1 on the test set", xlim=(-0.5, len(ticks) - 0.5))
    axes.spines[["top", "right"]].set_visible(False)
