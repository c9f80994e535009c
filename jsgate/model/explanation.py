"""LightGBM's contributions in plain words."""

from jsgate.model.bundle import Bundle

_MOST_FOR = 4
_SMALLEST_SHARE = 0.15


def explain_score(bundle: Bundle, values: list[float], *, render: bool) -> tuple[str, ...]:
    """The signals that most support the answer, strongest first, then the strongest one against it."""
    contributions = bundle.contributions(values)
    support = contributions if render else -contributions
    order = (-support).argsort(kind="stable")
    floor = _SMALLEST_SHARE * abs(support).max()
    chosen = [at for at in order[:_MOST_FOR] if support[at] > floor] + [
        at for at in order[-1:] if -support[at] > floor
    ]
    return tuple(
        f"{bundle.signals[at].meaning}: {_spell(values[at])} "
        f"({'points to a browser' if contributions[at] > 0 else 'points to static'})"
        for at in chosen
    )


def _spell(value: float) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if value < 0:
        return "not present"
    return f"{value:,.0f}" if value >= 10 else f"{value:.2g}"
