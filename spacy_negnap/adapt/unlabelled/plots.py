"""The report's plots of training, as images inside the page."""

import base64
import io
from typing import Any

import numpy as np

from ..work_files import PRETRAINED_FOLDER, SEARCH_FOLDER, SELF_TRAINED_FOLDER
from ..workspace import Workspace

# A loss is smoothed over a window that fits this many times into the steps.
_SMOOTHING_PARTS = 15


def training_plots(workspace: Workspace) -> dict[str, str]:
    """Plot the steps that have trained a network. A step that was skipped has no plot.

    workspace: The working folder, which has the steps' summaries.
    RETURNS: A data URL of a PNG image for each plot, by its title.
    """
    pretraining_history = workspace.summary(PRETRAINED_FOLDER).get("history")
    thresholds = workspace.summary(SEARCH_FOLDER).get("thresholds")
    self_training_history = workspace.summary(SELF_TRAINED_FOLDER).get("history")
    plots = {}
    if pretraining_history:
        plots["Pre-training losses"] = _loss_plot(pretraining_history)
    if thresholds and thresholds["curve"]:
        plots["Entropy against threshold"] = _entropy_plot(
            thresholds["curve"], thresholds["negated"]
        )
    if self_training_history:
        plots["Self-training loss"] = _loss_plot(self_training_history)
    return plots


def _loss_plot(history: list[dict[str, float]]) -> str:
    window = max(1, len(history) // _SMOOTHING_PARTS)
    axes = _new_axes("Step", f"Loss, mean of {window} steps")
    for name in history[0]:
        losses = [step[name] for step in history]
        moving_mean = np.convolve(losses, np.ones(window) / window, "valid")
        axes.semilogy(np.arange(len(moving_mean)) + window, moving_mean, label=name)
    axes.legend(frameon=False)
    return _as_data_url(axes)


def _entropy_plot(curve: list[tuple[float, float]], chosen: float) -> str:
    tried = [threshold for threshold, _ in curve]
    entropies = [entropy for _, entropy in curve]
    axes = _new_axes("Threshold for negated, in the order tried", "Mean self-entropy")
    axes.plot(entropies, marker="o")
    axes.set_xticks(range(len(tried)), [f"{threshold:.4f}" for threshold in tried], rotation=45)
    axes.axvline(tried.index(chosen), color="grey", linestyle=":", label="chosen")
    axes.legend(frameon=False)
    return _as_data_url(axes)


def _new_axes(x_label: str, y_label: str) -> Any:
    from matplotlib.figure import Figure

    axes = Figure(figsize=(4, 3), layout="constrained").subplots()
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def _as_data_url(axes: Any) -> str:
    buffer = io.BytesIO()
    axes.figure.savefig(buffer, format="png", dpi=160, metadata={"Software": None})
    return "data:image/png;base64," + base64.b64encode(buffer.getvalue()).decode()
