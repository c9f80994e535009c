"""Tells which part of a page each passage stands in. The label, site memory and the Markdown all go by this.

`zone.py` lists the zones, and `zoning.py` sorts a page into them in three steps. `overlays.py` finds dialogs and
consent banners. `surroundings.py` finds the site's own parts and the controls, with `tabs.py` to pair tabs with
their panels. `margins.py` finds what stands around an article within the main region, and spares the replies that
`threads.py` recognises. They judge mostly by the amounts of text, links and prose that `measures.py` counts, which
work alike in any language.
"""

from jsgate.features.content.zones.zone import Zone

__all__ = ["Zone"]
