"""Training rows as a gate would leave them."""

from functools import cache

from support.pages import SHELL

from jsgate.features.extract import extract
from jsgate.files.training_rows import TrainingRow

_signals = cache(extract)


def row(n=0, site="one.example", *, html=SHELL, label="render", chance=1, second_look=False):
    """A site's nth render."""
    time = 1_750_000_000 + n
    return TrainingRow(site, f"{n:016x}", time, label, "chromium", chance, second_look, 0, _signals(html))
