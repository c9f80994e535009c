"""What the words in ids, classes and script names suggest about a page."""

import re
from functools import lru_cache

_TOKEN = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{2,}(?![a-z])")


def _words(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") if len(word) > 3 else word for word in text.split())


@lru_cache(maxsize=4096)
def tokens_of(name: str) -> frozenset[str]:
    """`newsGrid`, `news-grid` and `news_grids` give the same words."""
    return _words(" ".join(_TOKEN.findall(name)).lower())


MOUNT = _words("app root mount spa application main outlet react vue next nuxt gatsby svelte elm view page")
COLLECTION = _words(
    "list grid container content cards items results table tbody body feed entries rows posts articles "
    "listing lista liste contenedor conteudo contenido inhalt catalog catalogue directory archive timeline "
    "leaderboard markdown md docs details dynamic placeholder target output data index tree"
)
SUBJECT = _words(
    "news blog posts articles events products projects publications papers pubs members team people staff speakers "
    "schedule agenda program programme courses jobs careers faq faqs testimonials reviews portfolio works services "
    "resources gallery releases changelog sponsors partners talks research recipes books games videos episodes "
    "categories featured latest recent upcoming related experience education skills awards alumni stories "
    "announcements activities repos downloads noticias eventos productos produtos proyectos projetos servicios "
    "actualites produits projets produkte projekte termine"
)
FRAME = _words("header footer nav navbar navigation menu sidebar topbar masthead sidenav head foot toc")
INCLUDE = _words(
    "include includes partial partials component components placeholder inject layout shared fragment"
)
WAITING = _words("skeleton shimmer spinner loading loader preloader splash pulse spin busy")
ORNAMENT = _words(
    "overlay backdrop bg background icon ico fa fas fab far bi glyphicon spacer space divider separator sep line "
    "clear clearfix shape circle dot dots blob glow gradient shadow mask arrow prev bar progress cursor particles "
    "stars border decoration deco ornament orb anchor sentinel image img photo logo avatar thumb thumbnail "
    "hamburger burger toggle indicator indicators pagination bullets scrollbar absolute fixed inset rounded "
    "canvas animation lottie parallax wave noise pattern ripple fill handle caret gap hero top scroll"
)
WIDGET = _words(
    "modal dialog popup popover tooltip toast toasts alert error errors success message messages msg status feedback "
    "notification notifications notice snackbar lightbox drawer dropdown autocomplete suggestions search ad ads "
    "adv advert advertisement adsbygoogle gpt dfp banner slot sponsored taboola outbrain captcha recaptcha turnstile "
    "cookie cookies consent fb facebook twitter share social disqus comments giscus map chart player video chat "
    "cart form newsletter subscribe translate portal teleports announcer year counter count timer countdown clock "
    "typed typewriter typing validation invalid help preview hint login"
)
HIDDEN = _words("hidden hide none invisible collapse sr")

LIBRARY = _words(
    "jquery bootstrap popper modernizr slick swiper owl carousel aos wow gsap scrolltrigger isotope fancybox "
    "magnific lightbox glightbox waypoints easing parallax particles typed lazyload lazysizes polyfill polyfills "
    "fontawesome feather lucide ionicons highlight prism mathjax katex tailwindcss migrate respond shiv masonry "
    "imagesloaded counterup purecounter validate scrollreveal smoothscroll lenis breakpoints browser util "
    "scrollex scrolly dropotron webfont webfontloader bulma materialize clipboard anchor tippy fuse lunr doctools "
    "headroom photoswipe splide flickity anime three pace stellar sticky tether foundation cookie cookieconsent"
)
LOADER = _words(
    "loader load data include includes render renderer fetch api json db database cms content contents "
    "components component partials layout template templates inject dynamic router store feed config common shared"
)
GENERIC = _words("main script app index site custom bundle")
