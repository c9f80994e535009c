"""How renders of a site and of a template change the model's probability."""

from typing import NamedTuple

# The model's probability counts as this many renders of the page's template.
_TEMPLATE_PRIOR = 1.0
# A site starts with this many renders of each kind that went as the model expected.
_SITE_PRIOR = 1.0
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
    """Correct the model for the site, then take that as the mean of a beta prior for the template.

    The site moves the odds only by how far its renders differ from what the model expected of them,
    so a site's plain shells, rendered because the model saw them, do not count against its articles.
    """
    if not (site.observed or template.observed):
        return probability
    ratio = _odds(site.needed, site.observed) / _odds(site.expected, site.observed)
    prior = probability * ratio / (probability * ratio + 1 - probability)
    return (_TEMPLATE_PRIOR * prior + template.needed) / (_TEMPLATE_PRIOR + template.observed)


def _odds(part: float, whole: float) -> float:
    return (part + _SITE_PRIOR) / (whole - part + _SITE_PRIOR)
