"""The report's plots of training, as images inside the page."""

import base64
import io
from typing import Any

import numpy as np


def training_plots(summaries: dict[str, Any]) -> dict[str, str]:
    """Each plot's title and data URL, from the steps' summaries by folder.

    A step that was passed over has no plot, whether or not the others were.
    """
    thresholds = summaries["search"].get("thresholds")
    plots = {
        "Pre-training losses": _loss_plot(summaries["pretrained"].get("history", [])),
        "Entropy against threshold": _entropy_plot(thresholds) if thresholds else None,
        "Self-training loss": _loss_plot(summaries["self-trained"].get("history", [])),
    }
    return {title: plot for title, plot in plots.items() if plot}


def _axes(x_label: str, y_label: str) -> Any:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(4, 3), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _as_image(axes: Any) -> str:
    buffer = io.BytesIO()
    axes.figure.savefig(buffer, format="png", dpi=160, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()


def _loss_plot(history: list[dict[str, float]]) -> str | None:
    if not history:
        return None
    window = max(1, len(history) // 15)
    axes = _axes("Step", f"Loss, mean of {window} steps")
    for name in history[0]:
        smooth = np.convolve([step[name] for step in history], np.ones(window) / window, "valid")
        axes.semilogy(np.arange(len(smooth)) + window, smooth, label=name)
    axes.legend(frameon=False)
    return _as_image(axes)


def _entropy_plot(thresholds: dict[str, Any]) -> str | None:
    if not thresholds["curve"]:
        return None
    tried, entropies = zip(*thresholds["curve"], strict=True)
    axes = _axes("Threshold for negated, in the order tried", "Mean self-entropy")
    axes.plot(entropies, marker="o")
    axes.set_xticks(range(len(tried)), [f"{value:.4f}" for value in tried], rotation=45)
    axes.axvline(tried.index(thresholds["negated"]), color="grey", linestyle=":", label="chosen")
    axes.legend(frameon=False)
    return _as_image(axes)
