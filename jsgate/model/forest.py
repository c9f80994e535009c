"""LightGBM's trees, for scoring one page.

`Booster.predict` sets up a predictor on every call, which for a single row costs more than the trees do,
and importing LightGBM or NumPy takes longer than the rest of a start.

Walking each tree in Python would be slow too, so this uses the method known as QuickScorer. Every leaf of every tree
is one bit of a long integer, from left to right. A value above a split's threshold rules out the leaves on that
split's left, and the page ends at each tree's first leaf that nothing has ruled out.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from operator import or_


class Forest:
    """Reads LightGBM's text for trees with numerical splits."""

    def __init__(self, text: str) -> None:
        head, *trees = map(_fields, text.partition("end of trees")[0].split("\nTree="))
        self.names = head["feature_names"].split()
        self._leaves = array("d")
        self._first_leaves = 0
        ruled_out: list[defaultdict[float, int]] = [defaultdict(int) for _ in self.names]
        for tree in trees:
            self._first_leaves |= 1 << len(self._leaves)
            _read_tree(tree, self._leaves, ruled_out)
        self._thresholds = [array("d", sorted(each)) for each in ruled_out]
        self._ruled_out = [
            list(accumulate(map(leaves.get, thresholds), or_, initial=0))
            for leaves, thresholds in zip(ruled_out, self._thresholds, strict=True)
        ]
        """For each signal, the leaves that a value above so many of its thresholds cannot reach."""

    def score(self, values: Sequence[float]) -> float:
        """The raw score, for values of which none is missing."""
        ruled_out = 0
        for value, thresholds, leaves in zip(values, self._thresholds, self._ruled_out, strict=True):
            if passed := bisect_left(thresholds, value):
                ruled_out |= leaves[passed]
        # Adding 1 at a tree's first leaf carries on to its first leaf that is not ruled out.
        reached = (ruled_out + self._first_leaves) & ~ruled_out
        total, leaf = 0.0, -1
        for gap in reversed(f"{reached:b}".split("1")[1:]):
            leaf += len(gap) + 1
            total += self._leaves[leaf]
        return total


def _read_tree(
    tree: dict[str, str], leaves: "array[float]", ruled_out: list[defaultdict[float, int]]
) -> None:
    """Add its leaves from left to right, and what each split rules out by signal and threshold."""
    values, signals, thresholds, lefts, rights = (
        tree[name].split()
        for name in ("leaf_value", "split_feature", "threshold", "left_child", "right_child")
    )

    def read(node: int) -> None:
        if node < 0:  # LightGBM writes leaf n as ~n.
            leaves.append(float(values[~node]))
            return
        first = len(leaves)
        read(int(lefts[node]))
        ruled_out[int(signals[node])][float(thresholds[node])] |= ((1 << len(leaves) - first) - 1) << first
        read(int(rights[node]))

    read(0 if signals else ~0)


def _fields(block: str) -> dict[str, str]:
    return {name: value for name, _, value in (line.partition("=") for line in block.splitlines())}
