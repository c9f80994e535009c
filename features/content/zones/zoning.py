"""Sorts a whole page into zones."""

from functools import cached_property

from jsgate.features.content.walk.boxes import FRAME, NAV, Box
from jsgate.features.content.walk.reader import Walk
from jsgate.features.content.zones.margins import Margins
from jsgate.features.content.zones.measures import Measures
from jsgate.features.content.zones.overlays import find_overlays
from jsgate.features.content.zones.surroundings import Surroundings
from jsgate.features.content.zones.zone import Zone

_WRITTEN = (Zone.MAIN, Zone.LINK_LIST)
_OVERLAYS = (Zone.DIALOG, Zone.CONSENT)
_PRECEDENCE = (
    Zone.MAIN,
    Zone.LINK_LIST,
    Zone.MARGIN,
    Zone.BOILERPLATE,
    Zone.WIDGET,
    Zone.DIALOG,
    Zone.CONSENT,
)


class Zoning:
    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        measures = Measures(walk)
        overlays = find_overlays(walk, measures)
        measures.discount(overlays)
        surroundings = Surroundings(walk, measures, overlays)
        self._found = found = surroundings.found
        self.title = surroundings.title
        self.labels = surroundings.labels
        """Maps each panel to the label of its tab."""
        self._rest = Zone.BOILERPLATE if surroundings.mains else Zone.MAIN
        self.left_out = {box for box, zone in found.items() if zone not in _WRITTEN}
        """The boxes under `roots` that are no part of the main content."""
        self.roots = surroundings.mains or [walk.body]
        """The boxes that hold the main content."""
        measures.discount(self.left_out)
        margins = Margins(walk, measures, self.roots[0], self.title).found
        found |= {box: Zone.MARGIN for box in margins if box not in self.left_out}
        self.left_out.update(margins)
        if surroundings.opening:
            self.roots = [surroundings.opening, *self.roots]

    @cached_property
    def passages(self) -> bytes:
        """The `Zone` of each passage."""
        zones = bytearray([self._rest]) * len(self._walk.texts)
        # Where boxes overlap, the zone least like content wins, except that a list of links in a margin is margin.
        for box, zone in sorted(self._found.items(), key=lambda item: _PRECEDENCE.index(item[1])):
            zones[box.start : box.end] = bytes([zone]) * (box.end - box.start)
        return bytes(zones)

    @cached_property
    def hrefs(self) -> bytes:
        """The `Zone` of each link: `CONSENT`, `DIALOG` or, for any other, `MAIN`."""
        zones = bytearray(len(self._walk.hrefs))
        dialogs, banners = ([box for box, its in self._found.items() if its == zone] for zone in _OVERLAYS)
        # A site's menu for narrow screens is often a dialog, and its links count like any others.
        menus = self._walk.body.find(NAV) if dialogs else ()
        for boxes, zone in ((dialogs, Zone.DIALOG), (menus, Zone.MAIN), (banners, Zone.CONSENT)):
            for box in boxes:
                zones[box.first_href : box.end_href] = bytes([zone]) * (box.end_href - box.first_href)
        return bytes(zones)

    @cached_property
    def frames(self) -> list[Box]:
        """The frames in the main content."""
        frames, waiting = [], self.roots[::-1]
        while waiting:
            if (box := waiting.pop()) not in self.left_out:
                frames += [box] * (box.kind == FRAME)
                waiting += box.boxes()[::-1] if box.holds & FRAME else ()
        return frames
