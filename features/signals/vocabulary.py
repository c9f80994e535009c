"""What the words in ids, classes and script names suggest about a page."""

import re
from functools import lru_cache

_TOKEN = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")


def _words(text: str) -> frozenset[str]:
    return frozenset([word.removesuffix("s") if len(word) > 3 else word for word in text.split()])


@lru_cache(maxsize=4096)
def tokens_of(name: str) -> frozenset[str]:
    """`newsGrid`, `news-grid` and `news_grids` give the same words."""
    return _words(" ".join(_TOKEN.findall(name)).lower())


# Containers.
COLLECTION = _words(
    "list grid container content cards items results table tbody body feed entries rows posts articles "
    "listing lista liste contenedor conteudo contenido inhalt catalog catalogue directory archive timeline "
    "leaderboard markdown md docs details dynamic placeholder target output data index tree track carousel"
)
LISTING = _words(
    "list grid cards table tbody feed listing lista liste catalog catalogue directory archive timeline "
    "leaderboard gallery track"
)
SUBJECT = _words(
    "news blog posts articles events products projects publications papers pubs members team people staff "
    "speakers schedule agenda program programme courses jobs careers faq testimonials reviews portfolio works "
    "services resources releases changelog sponsors partners talks research recipes books games episodes "
    "categories featured latest recent upcoming related experience education skills awards alumni stories "
    "announcements activities repos downloads docs noticias eventos productos produtos proyectos projetos "
    "servicios actualites produits projets produkte projekte termine"
)
BOILERPLATE = _words("header footer nav navbar navigation menu sidebar topbar masthead sidenav head foot toc")
INCLUDE = _words("include partial component placeholder inject layout shared fragment mount root")
SKELETON = _words("skeleton shimmer pulse")
WAITING = SKELETON | _words("spinner loading loader preloader splash spin busy")
ORNAMENT = _words(
    "overlay backdrop bg background icon ico fa fas fab far bi glyphicon spacer divider separator sep line "
    "clear clearfix shape circle dot blob glow gradient shadow mask arrow prev progress cursor particles "
    "stars decoration deco ornament orb anchor sentinel image img photo logo avatar thumb thumbnail "
    "hamburger burger toggle indicator pagination bullets scrollbar absolute fixed inset rounded curtain "
    "canvas animation lottie parallax wave noise pattern ripple fill handle caret scroll transition marker"
)
WIDGET = _words(
    "modal dialog popup popover tooltip toast alert error success message msg status feedback "
    "notification notice snackbar lightbox drawer dropdown autocomplete suggestions search ad ads "
    "adv advert advertisement adsbygoogle gpt dfp banner taboola outbrain captcha recaptcha turnstile "
    "cookie consent fb facebook twitter share social disqus comments giscus map chart player video audio chat "
    "cart form newsletter subscribe translate portal teleports announcer year counter count timer countdown "
    "clock typed typewriter typing validation invalid help hint login upload"
)
DIALOG = _words("modal dialog popup lightbox drawer cart chat chatbot cookie search ad")
HIDDEN = _words("hidden hide none invisible collapse sr")
_MOUNT = _words("app root mount spa application main outlet react vue next nuxt gatsby svelte elm view page")
_BESIDE_MOUNT = _MOUNT | _words("content container wrapper js router my site")
_BESIDE_BOILERPLATE = (
    BOILERPLATE | INCLUDE | _BESIDE_MOUNT | _words("global common slot top bar area section")
)


def names_a_mount(words: frozenset[str]) -> bool:
    """Whether these words name an app's mount node, such as `app-root` or `content` but not `app-store-badge`."""
    return words == {"content"} or (not words.isdisjoint(_MOUNT) and words <= _BESIDE_MOUNT)


def names_boilerplate(words: frozenset[str]) -> bool:
    """Whether these words name a page's header, footer or menu, such as `site-header` but not `card-header`."""
    return not words.isdisjoint(BOILERPLATE) and words <= _BESIDE_BOILERPLATE


# Scripts.
LIBRARY = _words(
    "jquery bootstrap popper modernizr slick swiper owl carousel aos wow gsap scrolltrigger isotope fancybox "
    "magnific lightbox glightbox waypoints easing parallax particles typed lazyload lazysizes polyfill "
    "fontawesome feather lucide ionicons highlight prism mathjax katex tailwindcss migrate respond shiv masonry "
    "imagesloaded counterup purecounter validate scrollreveal smoothscroll lenis breakpoints browser util "
    "scrollex scrolly dropotron webfont webfontloader bulma materialize clipboard anchor tippy fuse lunr "
    "doctools headroom photoswipe splide flickity anime three pace stellar sticky tether foundation cookie "
    "cookieconsent min"
)
LOADER = _words(
    "loader load data include render renderer fetch api json db database cms content "
    "component partials layout template inject dynamic router store feed common shared"
)
GENERIC = _words("main script app index site custom bundle js menu page animation")
