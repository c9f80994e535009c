"""LightGBM's trees as flat arrays, for scoring one page.

`Booster.predict` sets up a predictor on every call, which for a single row costs more than the trees do.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np


class Forest:
    """Takes `Booster.dump_model()` of trees with numerical splits. A leaf is a node that leads to itself."""

    def __init__(self, model: dict[str, Any]) -> None:
        nodes = [tree["tree_structure"] for tree in model["tree_info"]]
        self._roots = np.arange(len(nodes))
        depths, lefts = [0] * len(nodes), []
        for at, node in enumerate(nodes):
            if "left_child" in node:
                lefts.append(len(nodes))
                nodes += node["left_child"], node["right_child"]
                depths += [depths[at] + 1] * 2
            else:
                lefts.append(at)
        self._depth = depths[-1]
        self._lefts = np.array(lefts)
        self._signals = np.array([node.get("split_feature", 0) for node in nodes])
        self._thresholds = np.array([node.get("threshold", np.inf) for node in nodes])
        self._leaves = np.array([node.get("leaf_value", 0.0) for node in nodes])

    def score(self, values: Sequence[float]) -> float:
        """The raw score, for values of which none is missing."""
        following = self._lefts + (np.array(values, float).take(self._signals) > self._thresholds)
        places = self._roots
        for _ in range(self._depth):
            places = following.take(places)
        return float(self._leaves.take(places).sum())
