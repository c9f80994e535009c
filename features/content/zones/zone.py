"""The parts of a page."""

from enum import IntEnum


class Zone(IntEnum):
    """The zones, in order from the most like content to the least.

    A page's main region is its `main` element, with the `h1` and the lines beside it if they stand outside. It is
    the body if there is no `main`, or if the paragraphs outside it make over 1,200 bytes and twice its prose. Zones
    are told by elements, ARIA roles, position, the density of links, sentences, and a short list of class names and
    consent phrases. Style sheets are not read.
    """

    MAIN = 0
    """Everything in the main region, hidden or not, that is in no other zone.

    The Markdown keeps it, and a gain here counts as main content.
    """
    MARGIN = 1
    """Small sign-up forms and second copies in the main region.

    Beside at least 1,200 bytes of prose it is also teasers, comments and tags after the text, toolbars, repeated
    quotes, and the labels and menus before the title. Tables, code, tabs, questions with their answers, long
    listings and a thread's replies are never taken for these. A reply is an element that is named as a reply or an
    answer, a dated post that is marked up like the first, or a comment on a page whose address or schema.org type
    says that it is a thread. The Markdown leaves margins out, but a gain here counts as main content.
    """
    LINK_LIST = 2
    """Four or more short links in the main region that make 70% of an element's passages, with no sentence.

    The Markdown keeps it, and a gain here counts as main content. Links that the static copy has too are taken for
    a menu, and do not count towards the size of the main content.
    """
    BOILERPLATE = 3
    """The site's own parts.

    They are everything outside the main region; `nav` and the page's `header`, `footer` and `aside`; the links
    before the `h1` if there is no `main`; hidden menus, forms, icons, copies and stray phrases; and `noscript`,
    unless it holds the page. The Markdown leaves them out, and a gain here counts as text but not as main content.
    """
    WIDGET = 4
    """A select, a menu, an option's label, or a button that is a bare command such as "Copy".

    The Markdown leaves it out, and a gain here counts only if the static copy has under 20 words.
    """
    DIALOG = 5
    """A `dialog`, an element with that role, or a box of text with a button that floats over the page.

    A box floats if it is fixed, or stands before the header or after the footer. The Markdown leaves it out, and a
    gain here never counts, except for links in a `nav`. A dialog is main content if the page has next to nothing
    else, or if it is one of three or more alike that hold prose and no form, as a team's portraits do.
    """
    CONSENT = 6
    """A consent banner: an element named like one, or a small one that speaks of cookies and has an accept button.

    The Markdown and a rendered copy's text leave it out, and a gain here never counts. On a page whose title speaks
    of cookies or privacy, a consent vendor's list of cookies is main content.
    """
