"""Changes that a site may make to a page without changing what its scripts bring.

Training varies its pages too, with parts of real commercial pages and code of its own. It uses none of the text
here. `SEEN_IN_KIND` names the changes that resemble one of those.
"""

import hashlib
import re

from jsgate.features.html.document import parse

_NOTICE = (
    "This site works best in a recent browser with its usual settings. Some parts may not appear as we intended on "
    "yours, and we are sorry for that. If the trouble goes on, try another device or ask the person who looks after "
    "your network. You can also write to our support desk, which answers on every working day before noon."
)
_ABOUT = (
    "We are a family firm that has served the towns along this coast since 1974. Our staff answer the telephone from "
    "eight until six, and orders placed before noon leave the warehouse on the same day."
)
_COOKIES = (
    "We and our partners store small files on your device to measure visits and to remember your choices. You can "
    "agree to all of them now, or change your mind later on the settings page."
)
_TOPICS = (
    "Garden",
    "Kitchen",
    "Travel",
    "Music",
    "Sport",
    "Office",
    "Toys",
    "Health",
    "Tools",
    "Books",
    "Pets",
    "Cars",
)
_KINDS = (
    "offers",
    "new arrivals",
    "best sellers",
    "gifts",
    "spare parts",
    "guides",
    "brands",
    "outlet",
    "hire",
    "care",
)


def _links(topic, kinds=_KINDS):
    return "".join(f'<li><a href="/{topic}/{at}">{topic} {kind}</a></li>' for at, kind in enumerate(kinds))


_MENU = "".join(f"<li><span>{topic}</span><ul>{_links(topic)}</ul></li>" for topic in _TOPICS)
_FOOTER = (
    f"<div><h4>About us</h4><p>{_ABOUT}</p></div>"
    + "".join(f"<div><h4>{topic}</h4><ul>{_links(topic, _KINDS[:4])}</ul></div>" for topic in _TOPICS[:3])
    + "<p>© 2025 Quayside Supplies. All rights reserved.</p>"
)
_TRACKERS = (
    '<script async src="https://www.googletagmanager.com/gtag/js?id=G-1"></script>'
    "<script>window.dataLayer=window.dataLayer||[];function gtag(){dataLayer.push(arguments)}</script>"
    '<script src="https://connect.facebook.net/en_US/fbevents.js"></script>'
    '<script src="https://tags.unknown-vendor.example/t.js"></script>'
    '<noscript><img width="1" height="1" src="https://www.facebook.com/tr?id=1"></noscript>'
)
_METAS = "".join(f'<meta property="og:tag{n}" content="{topic}">' for n, topic in enumerate(_TOPICS * 2))


def _in_body(before="", after=""):
    def change(html):
        html = re.sub(r"<body\b[^>]*>", lambda tag: tag[0] + before, html, count=1)
        return f"{after}</body>".join(html.rsplit("</body>", 1))

    return change


def _in_head(part):
    return lambda html: html.replace("</head>", f"{part}</head>", 1)


def _hashed(*attributes):
    """Scripts are left as they are, so inline code no longer names the elements."""

    def change(html):
        tree = parse(html)
        for attribute in attributes:
            for node in tree.css(f"[{attribute}]"):
                names = node.attrs.sget(attribute).split()
                node.attrs[attribute] = " ".join(
                    "c" + hashlib.sha1(name.encode()).hexdigest()[:6] for name in names
                )
        return tree.html

    return change


CHANGES = {
    "a 60-word notice in noscript": _in_body(f"<noscript><h2>Please note</h2><p>{_NOTICE}</p></noscript>"),
    "a footer in a plain div": _in_body(after=f"<div>{_FOOTER}</div>"),
    "a footer element": _in_body(after=f"<footer>{_FOOTER}</footer>"),
    "60 words of small print in a plain div": _in_body(after=f"<div><p>{_NOTICE}</p></div>"),
    "a menu of 120 links in nav": _in_body(f"<nav><ul>{_MENU}</ul></nav>"),
    "a menu of 120 links in a plain div": _in_body(f"<div><ul>{_MENU}</ul></div>"),
    "a cookie banner": _in_body(
        after=f"<div><p>{_COOKIES}</p><button>Agree</button><button>Settings</button></div>"
    ),
    "a newsletter form": _in_body(
        after=f'<div><h3>Stay in touch</h3><p>{_ABOUT}</p><form><input type="email"><button>Join</button></form></div>'
    ),
    "a hidden sign-in dialog": _in_body(
        after='<div role="dialog" hidden><h2>Sign in</h2><input><input type="password"><button>Go</button></div>'
    ),
    "a skip link, a logo and an announcement": _in_body(
        '<a href="#main">Skip to content</a><div><img src="/logo.png"></div><div>Free delivery on orders over 50</div>'
    ),
    "a sprite sheet of icons": _in_body(
        f"<svg hidden>{'<symbol><title>Icon</title><path/></symbol>' * 40}</svg>"
    ),
    "empty slots for ads and pop-ups": _in_body('<div id="ad-top"></div>', '<div id="modal-root"></div>'),
    "the body wrapped in a span": _in_body("<span>", "</span>"),
    "the body wrapped in six divs": _in_body('<div class="wrap">' * 6, "</div>" * 6),
    "the body wrapped in a list item": _in_body("<ul><li>", "</li></ul>"),
    "the body wrapped in a form": _in_body('<form method="post">', "</form>"),
    "trackers": _in_head(_TRACKERS),
    "jQuery and Bootstrap": _in_head(
        '<script src="/js/jquery.min.js"></script><script src="/js/bootstrap.min.js"></script>'
    ),
    "meta tags and a large style sheet": _in_head(f"{_METAS}<style>{'.a{color:red}' * 3000}</style>"),
    "minified, without comments": lambda html: re.sub(
        r">\s+<", "><", re.sub(r"<!--.*?-->", "", html, flags=re.S)
    ),
    "divs for all landmarks": lambda html: re.sub(
        r"<(/?)(?:header|footer|nav|main|aside)\b", r"<\1div", html
    ),
    "hashed classes": _hashed("class"),
    "hashed classes and ids": _hashed("class", "id"),
}
SEEN_IN_KIND = {
    "a footer in a plain div",
    "a footer element",
    "60 words of small print in a plain div",
    "a menu of 120 links in nav",
    "a menu of 120 links in a plain div",
    "a skip link, a logo and an announcement",
    "trackers",
    "divs for all landmarks",
    "hashed classes",
    "hashed classes and ids",
}
