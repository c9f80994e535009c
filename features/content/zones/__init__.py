"""Which part of a page each passage stands in. The labels, site memory and the Markdown all go by this.

`zoning.py` puts the answer together. `overlays.py` finds dialogs and banners, `surroundings.py` the site's own
parts and the controls, and `margins.py` what only stands around an article. They judge by structure, as
`measures.py` gives it, which reads the same in any language; `tabs.py` pairs tabs with their panels.
"""

from jsgate.features.content.zones.zone import Zone

__all__ = ["Zone"]
