"""LightGBM's trees as flat arrays, for scoring one page.

`Booster.predict` sets up a predictor on every call, which for a single row costs more than the trees do,
and importing LightGBM takes longer than the rest of a start.
"""

from collections.abc import Sequence

import numpy as np


class Forest:
    """Reads LightGBM's text for trees with numerical splits. Splits are numbered first, then leaves."""

    def __init__(self, text: str) -> None:
        head, *trees = map(_fields, text.partition("end of trees")[0].split("\nTree="))
        self.names = head["feature_names"]
        signals, thresholds, values = (
            [word for tree in trees for word in tree[name]]
            for name in ("split_feature", "threshold", "leaf_value")
        )
        self._signals = np.array(signals, np.intp)
        self._thresholds = np.array(thresholds, float)
        self._values = np.array(["0"] * len(signals) + values, float)
        self._leaves = np.arange(len(signals), len(self._values))
        roots, lefts, rights, depths = [], list[int](), list[int](), [0] * len(self._values)
        first_leaf = len(signals)
        for tree in trees:
            first = len(lefts)
            roots.append(first if tree["split_feature"] else first_leaf)
            for side, name in ((lefts, "left_child"), (rights, "right_child")):
                # A tree writes its leaf n as ~n.
                side += [first + n if n >= 0 else first_leaf + ~n for n in map(int, tree[name])]
            first_leaf += len(tree["leaf_value"])
        for at, (left, right) in enumerate(zip(lefts, rights, strict=True)):
            depths[left] = depths[right] = depths[at] + 1
        self._roots, self._depth = np.array(roots, np.intp), max(depths)
        self._lefts = np.array(lefts, np.intp)
        self._to_right = np.array(rights, np.intp) - self._lefts

    def score(self, values: Sequence[float]) -> float:
        """The raw score, for values of which none is missing."""
        go_right = np.array(values, float).take(self._signals) > self._thresholds
        # A leaf leads to itself, so all trees can take the same number of steps.
        following = np.concatenate((self._lefts + self._to_right * go_right, self._leaves))
        places = self._roots
        for _ in range(self._depth):
            places = following.take(places)
        return float(self._values.take(places).sum())


def _fields(block: str) -> dict[str, list[str]]:
    return {name: value.split() for name, _, value in (line.partition("=") for line in block.splitlines())}
