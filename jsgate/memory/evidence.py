"""How renders of a site and of a template change the model's probability."""

from typing import NamedTuple

# The model's probability counts as this many renders of the page's template.
_TEMPLATE_PRIOR = 1.0
# A site starts with this many renders of each kind that went as the model expected.
_SITE_PRIOR = 1.0
# One odd template must not overrule a confident model on the whole site.
_MAX_SITE_RATIO = 10
# Each render fades the earlier ones, so that memory follows a site that changes.
_KEPT = 0.9


class Evidence(NamedTuple):
    """Renders, those that needed JavaScript, and how many the model expected to."""

    observed: float = 0.0
    needed: float = 0.0
    expected: float = 0.0

    def after(self, probability: float, needed_js: bool) -> "Evidence":
        return Evidence(
            _KEPT * self.observed + 1, _KEPT * self.needed + needed_js, _KEPT * self.expected + probability
        )


def combine(probability: float, site: Evidence, template: Evidence) -> float:
    """Shift the model's odds by how far it has been off, so that it still tells pages apart.

    A site's renders give the shift for templates not seen yet. It comes only from surprises: shells that
    the model recognised do not count against the site's articles. For a template that has been seen, the
    model's mean probability there, shifted for the site, is the mean of a beta prior on its share of
    pages that need JavaScript, and the posterior share gives the shift.
    """
    ratio = _site_odds(site.needed, site.observed) / _site_odds(site.expected, site.observed)
    ratio = min(max(ratio, 1 / _MAX_SITE_RATIO), _MAX_SITE_RATIO)
    if template.observed:
        expected = _inside(template.expected / template.observed)
        share = (_TEMPLATE_PRIOR * _shift(expected, ratio) + template.needed) / (
            _TEMPLATE_PRIOR + template.observed
        )
        ratio = _odds(share) / _odds(expected)
    return probability if ratio == 1 else _shift(_inside(probability), ratio)


def _site_odds(part: float, whole: float) -> float:
    return _odds((part + _SITE_PRIOR) / (whole + 2 * _SITE_PRIOR))


def _inside(probability: float) -> float:
    """No evidence could move a probability of 0 or 1."""
    return min(max(probability, 1e-4), 1 - 1e-4)


def _odds(probability: float) -> float:
    return probability / (1 - probability)


def _shift(probability: float, ratio: float) -> float:
    odds = _odds(probability) * ratio
    return odds / (1 + odds)
