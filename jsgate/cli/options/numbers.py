"""The numbers that several commands take, checked the same in each."""

import math
from typing import Any

import click


class NumberRange(click.FloatRange):
    """A range that also refuses "nan", which click's own would accept."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


SHARE = NumberRange(0, 1)

seed_option = click.option(
    "--seed", type=click.IntRange(0, 2**31 - 1), default=0, help="The same seed gives the same result."
)
processes_option = click.option(
    "--workers", type=click.IntRange(1), help="The number of processes.  [default: one for each core]"
)
