"""The four charts of a training run and of an evaluation report."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.metrics import precision_recall_curve

from jsgate.model.bundle import Bundle
from jsgate.training.scores import Scored

_BLUE, _ORANGE, _GREY = "#1f66b3", "#d9730d", "#8a94a0"
_SIGNALS_SHOWN = 20


def precision_recall(scored: Scored, threshold: float) -> Figure:
    figure, axes = _unit_square("Recall", "Precision")
    precision, recall, _ = precision_recall_curve(scored.labels, scored.probabilities)
    axes.plot(recall, precision, color=_BLUE)
    metrics = scored.metrics()
    label = f"the default threshold, {threshold:.3f}"
    axes.plot(metrics["recall"], metrics["precision"], "o", color=_ORANGE, label=label)
    axes.legend(loc="lower left")
    return figure


def calibration(scored: Scored) -> Figure:
    figure, axes = _unit_square("Mean probability", "Share that needed a browser")
    predicted, observed, pages = scored.reliability()
    axes.plot([0, 1], [0, 1], "--", color=_GREY, label="perfect")
    axes.scatter(predicted, observed, s=15 + 400 * pages / pages.sum(), color=_BLUE, label="pages (by area)")
    figure.legend(loc="outside upper right", ncols=2, frameon=False, markerscale=0.5)
    return figure


def recall_against_budget(scored: Scored) -> Figure:
    figure, axes = _unit_square("Share of all pages rendered", "Recall")
    found = np.cumsum(scored.labels[np.argsort(-scored.probabilities, kind="stable")]) / scored.labels.sum()
    axes.plot(np.linspace(0, 1, len(found) + 1), [0, *found], color=_BLUE, label="likeliest first")
    axes.plot([0, 1], [0, 1], "--", color=_GREY, label="at random")
    axes.legend(loc="lower right")
    return figure


def importance(bundle: Bundle) -> Figure:
    gains = bundle.booster.feature_importance("gain")
    top = np.argsort(gains, kind="stable")[-_SIGNALS_SHOWN:]
    figure = Figure(figsize=(5, 4.6), layout="constrained")
    axes = figure.subplots()
    axes.barh([bundle.signals[at].name for at in top], gains[top] / max(gains.sum(), 1e-12), color=_BLUE)
    axes.set_xlabel("Share of the trees' gain")
    return figure


def _unit_square(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5, 3.6), layout="constrained")
    axes = figure.subplots()
    axes.set(xlabel=across, ylabel=up, xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
    axes.grid(alpha=0.3)
    return figure, axes
