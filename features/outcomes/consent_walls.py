"""Pages that show nothing until a visitor consents.

A cookie banner lies over a page that has content. On a wall the notice is all there is: it has a way to agree, at
most 12 links to its own site, and no other text but more about privacy. An empty page that only loads a consent
manager is a wall too. In a language that the word lists lack, a wall is known by its form, which is named for
consent or holds the address to return to beside a link to the privacy policy.
"""

import re
from collections.abc import Iterator
from itertools import islice

from selectolax.lexbor import LexborHTMLParser, LexborNode

from jsgate.features.html.document import parse
from jsgate.features.html.phrases import Lexicon, folded
from jsgate.features.signals.survey import Survey

_WORDS = Lexicon(
    {
        "topic": (
            "cookie|kakor|informasjonskapsl|eväste|küpsis|sīkdat|slapuk|ciastecz|süti|kolačić|piškot|çerez|"
            "vafrakök|galetes|témoins|traceurs|kuki|куки|кукі|бисквитк|колачић|עוגיות|تعريف الارتباط|کوکی|कुकी|"
            "คุกกี้|クッキー|쿠키|consent|toestemming|einwilligung|samtycke|samtykke|tracking|privacy|datenschutz|"
            "personal data|données personnelles|datos personales|dati personali|dados pessoais|persoonsgegevens|"
            "danych osobowych|персональных данных|gdpr|dsgvo|rgpd|隐私|隱私|個人情報|개인정보"
        ),
        "agree": (
            "accept|accett|acept|aceit|akzept|akcept|agree|allow|zustimm|einverstanden|einwillig|akkoord|toestaan|"
            "concordo|d'accord|d’accord|de acord|de acuerdo|godkänn|godta|godkend|tillad|hyväksy|nõustu|piekrīt|"
            "sutink|zgadzam|souhlas|súhlas|přijm|prija|elfogad|prihva|sprejm|samþyk|kabul|setuju|terima|đồng ý|"
            "chấp nhận|αποδοχ|αποδέχ|συμφων|принять|принима|соглас|прийн|погодж|"
            "прием|אישור|מסכים|موافق|أوافق|قبول|"
            "स्वीकार|सहमत|ยอมรับ|同意|接受|承諾|동의|수락"
        ),
        "purpose": (
            "partner|partenaire|parceir|socios|kumppan|advert| ads|werb|publici|pubblici|reklam|reclam|annons|annonc|"
            "anunc|anúnc|mainon|hirdet|personali|analy|anali|statisti|estadíst|marketing|партн|реклам|διαφημ|"
            "広告|广告|廣告|광고|إعلان|פרסומ"
        ),
    }
)
_MANAGER = re.compile(r"consent|privacy|cmp\.|didomi|cookie|gdpr", re.I)
WAY_BACK = re.compile(r"=(?:/|%2f|https?[:%])", re.I)
"""In a query, the address of the page that was asked for."""
_OTHER_ERRAND = re.compile(r"log-?[io]n|sign-?(?:in|up)|auth|regist|share|lang|locale|print", re.I)
WALL_NAME = re.compile(r"(?:cookie|consent|privacy|gdpr)[-_ ]?(?:wall|gate\b|muur)", re.I)
_CONSENT_NAME = re.compile(r"consent|gdpr|cookies?[-_/]?(?:wall|accept|ok\b|choice)|accept[-_/]?cookie", re.I)
_AGREE_NAME = re.compile(r"accept|agree", re.I)
# A link to an "acceptable use policy" or a "user agreement" agrees to nothing.
_NO_AGREEMENT = re.compile("acceptable|agreement", re.I)
_POLICY_ADDRESS = re.compile(r"cookie|privac|datenschutz|confidentialit", re.I)
_NAVIGATES = re.compile(r"location(?:\.href)?\s*+=(?!=)|location\.(?:replace|assign|reload)\s*+\(")
_CONTROLS = "button, input[type=submit i], input[type=button i], a"
_RETURN_FIELD = "input[type=hidden i]:is([value^='/'], [value^=http])"
_TYPED_FIELD = (
    "textarea, input:not([type=hidden i], [type=submit i], [type=button i], "
    "[type=checkbox i], [type=radio i])"
)
_NAMING_ATTRIBUTES = ("id", "class", "name", "action", "href", "onclick")
_UNSHOWN = ["script", "style", "noscript", "svg", "iframe"]
_MOST_OWN_LINKS = 12
_MOST_BYTES = 1024 * 1024
_MOST_CONTROLS = 60
_MOST_NOTICES = 4
_MOST_WRAPPERS = 8
_LEAD_LETTERS = 400
_LONGEST_LABEL = 60
_SHORTEST_NOTICE = 12
_MOST_WORDS_OF_A_NOTICE = 250
# Room for a site's name and a line of legal links.
_LETTERS_AROUND = 150
_LETTERS_FOR_A_MENTION = 500
_MOST_WORDS_OF_A_LOADER = 30
_LONGEST_LOADER = 5000


def is_consent_wall(survey: Survey, *, is_app: bool) -> bool:
    """`is_app` is whether the page has a mount node that its own script would fill."""
    text, tree = survey.text, survey.tree
    if text.words < _MOST_WORDS_OF_A_LOADER and not text.pages and _loads_a_notice(survey, is_app):
        return True
    if is_app or len(tree.raw_html) > _MOST_BYTES:
        return False
    # A wall mentions cookies or privacy in its first lines. That quick test rules out most other pages.
    lead = f"{survey.title} {text.main[:_LEAD_LETTERS]} {text.whole[:_LEAD_LETTERS]}"
    is_mentioned, is_short = _mentions(lead) > 0, text.words < _MOST_WORDS_OF_A_NOTICE
    forms = survey.outline.forms[:_MOST_NOTICES] if is_short else []
    # A wall may link to hundreds of partners, but hardly to its own site.
    if not (is_mentioned or forms) or survey.own_links > _MOST_OWN_LINKS or _is_policy(survey.url or ""):
        return False
    if not (is_mentioned or any(map(_is_consent_form, forms))):
        return False
    # The shared tree must not be changed, and cloning it fails on some doctypes, so the page is parsed again.
    shown = parse(tree.raw_html)
    shown.strip_tags(_UNSHOWN)
    labels = _labels(shown)
    controls = islice(_ways_to_agree(shown, labels), _MOST_NOTICES)
    if any(_fills_page(control, _notice_around(control, labels), shown, survey) for control in controls):
        return True
    return is_short and _ends_in_a_choice(shown, labels, survey)


def _ends_in_a_choice(shown: LexborHTMLParser, labels: dict[int, str], survey: Survey) -> bool:
    """Whether the page is one short notice about cookies that ends in a way to go on, whatever its label says."""
    if shown.body is None or shown.css_first(_TYPED_FIELD):
        return False
    for part in shown.body.css("header, footer, nav")[:_MOST_WRAPPERS][::-1]:
        if len(_text(part)) < _LETTERS_AROUND:
            part.remove()
    page, heading = _text(shown.body), shown.css_first("h1, h2, h3")
    if not _explains_cookies(page, shown):
        return False
    for control in shown.css(_CONTROLS)[:_MOST_CONTROLS]:
        label = labels.get(control.mem_id) or control.attrs.sget("value")
        is_last = label not in page or len(page) - page.rfind(label) < _LETTERS_AROUND
        if is_last and 0 < len(label) < _LONGEST_LABEL and _leads_on(control, label, bool(heading), survey):
            # A banner stands in a box apart from the page's own heading and text.
            notice = _notice_around(control, labels)
            inside = _text(notice) if notice else ""
            if len(page) - len(inside) < _LONGEST_LABEL and (not heading or _text(heading) in inside):
                return True
    return False


def _explains_cookies(text: str, shown: LexborHTMLParser) -> bool:
    """Whether the text starts on cookies and gives their purposes or links to a policy, as no recipe does."""
    links = [link.attrs.sget("href")[:500] for link in shown.css("p a")[:_MOST_CONTROLS]]
    has_policy = any(_POLICY_ADDRESS.search(link) and "cookie" not in link for link in links)
    return _mentions(text[:_LEAD_LETTERS]) > 0 and (has_policy or "purpose" in _WORDS.find(folded(text)))


def _leads_on(control: LexborNode, label: str, is_headed: bool, survey: Survey) -> bool:
    """Whether the control could ask the site for the page that the notice holds back."""
    if control.tag == "a":
        path, _, query = control.attrs.sget("href")[:2000].partition("?")
        agrees = "agree" in _WORDS.find(folded(label.lower())) and not _NO_AGREEMENT.search(label)
        return bool(path.strip("#") or query) and (
            agrees or bool(WAY_BACK.search(query) and not _OTHER_ERRAND.search(f"{path} {label}"))
        )
    # If the buttons stand under the page's only heading and no container awaits content, nothing lies behind them.
    is_choice = control.parent is not None and len(control.parent.css(_CONTROLS)) > 1
    return _asks_the_server(control, survey) or (is_choice and is_headed and not survey.containers.open)


def _loads_a_notice(survey: Survey, is_app: bool) -> bool:
    """Whether an empty page's scripts only show a consent manager, and then go on to the real page."""
    if WALL_NAME.search(survey.title) and len(survey.title) < _LONGEST_LABEL and not is_app:
        return True
    going_on = (code for code in survey.scripts.inline[:_MOST_CONTROLS] if len(code) < _LONGEST_LOADER)
    if not any(_NAVIGATES.search(code) and _mentions(code) for code in going_on):
        return False
    has_manager = any(_MANAGER.search(file.address) for file in survey.scripts.files)
    return has_manager and not _loads_content(survey)


def _loads_content(survey: Survey) -> bool:
    """Whether a script file is neither a consent manager nor a tracker."""
    return not all("tracker" in file.traits or _MANAGER.search(file.address) for file in survey.scripts.files)


def _is_policy(url: str) -> bool:
    """Whether the address is that of a cookie or privacy policy. Such a page is no wall, even with a form."""
    name = url.rstrip("/").rpartition("/")[2] if url.rstrip("/").count("/") > 2 else ""
    return "?" not in name and bool(_POLICY_ADDRESS.search(name)) and not WALL_NAME.search(name)


def _labels(shown: LexborHTMLParser) -> dict[int, str]:
    """The text of each button and link, by its `mem_id`. One that wraps other content has none."""
    controls = shown.css(_CONTROLS)[:_MOST_CONTROLS]
    texts = {control.mem_id: control.text(separator=" ") for control in controls}
    return {key: " ".join(text.split()) for key, text in texts.items() if len(text) < _LEAD_LETTERS}


def _ways_to_agree(shown: LexborHTMLParser, labels: dict[int, str]) -> Iterator[LexborNode]:
    for form in shown.tags("form")[:_MOST_NOTICES]:
        if _is_consent_form(form):
            yield form
    for control in shown.css(_CONTROLS)[:_MOST_CONTROLS]:
        if _agrees(control, labels.get(control.mem_id) or control.attrs.sget("value")):
            owner = _form_of(control)
            if not (owner and owner.css_first(_TYPED_FIELD)):
                yield control


def _agrees(control: LexborNode, label: str) -> bool:
    names = _names(control)
    says_so = len(label) < _LONGEST_LABEL and "agree" in _WORDS.find(folded(label.lower()))
    if control.tag != "a":
        return says_so or _AGREE_NAME.search(names) is not None
    is_named = _CONSENT_NAME.search(names) or _AGREE_NAME.search(names)
    return says_so and bool(is_named) and not _NO_AGREEMENT.search(label)


def _is_consent_form(form: LexborNode) -> bool:
    """Whether it has only buttons, and is named for consent or holds a return address near a link to a policy."""
    if form.css_first(_TYPED_FIELD) or not form.css_first(_CONTROLS):
        return False
    parts = [form, *form.css("input, button")[:_MOST_CONTROLS]]
    if any(_CONSENT_NAME.search(_names(part)) for part in parts):
        return True
    links = form.parent.css("a")[:_MOST_CONTROLS] if form.parent and form.css_first(_RETURN_FIELD) else []
    return any(_POLICY_ADDRESS.search(link.attrs.sget("href")[:500]) for link in links)


def _fills_page(
    control: LexborNode, notice: LexborNode | None, shown: LexborHTMLParser, survey: Survey
) -> bool:
    """Whether the notice that this control belongs to is all that the page offers."""
    if notice is None or shown.body is None:
        return False
    inside = _text(notice)
    if control.tag != "form" and not _mentions(inside):
        return False
    outside = _text(shown.body).replace(inside, "", 1)
    first = shown.css_first("h1") or shown.css_first("h2, h3")
    heading = _text(first) if first else ""
    has_heading = bool(heading) and heading in inside
    if len(outside) > _LETTERS_AROUND:
        # A long wall goes on to list purposes and partners. A policy under a banner does too, but then the page's
        # heading is not in the notice.
        leads = has_heading or (_form_of(control) is not None and _mentions(f"{survey.title} {heading}") > 0)
        return leads and _mentions(outside) > len(outside) // _LETTERS_FOR_A_MENTION
    if heading and not has_heading and len(outside) > _LONGEST_LABEL:
        return False
    is_announced = _mentions(survey.title) or (
        has_heading and first and first.tag == "h1" and _mentions(heading)
    )
    if is_announced or not _mentions(inside):
        return True
    # The notice may be a banner over a picture, over a page that script fills, or loose among a page's text.
    stays_on_topic = _mentions(inside) >= len(inside) // _LETTERS_FOR_A_MENTION
    return stays_on_topic and _mentions(inside[:_LEAD_LETTERS]) > 0 and _asks_the_server(control, survey)


def _notice_around(control: LexborNode, labels: dict[int, str]) -> LexborNode | None:
    """The nearest element that explains the control: it has text besides that of buttons and links."""
    node: LexborNode | None = control
    # The short labels of a form's checkboxes explain nothing.
    in_form = _form_of(control) is not None
    for _ in range(_MOST_WRAPPERS):
        if node is None or node.tag == "html":
            break
        labelling = sum(len(labels.get(each.mem_id, "")) for each in node.css(_CONTROLS)[:_MOST_CONTROLS])
        text = _text(node)
        if len(text) - labelling >= (_LONGEST_LABEL if in_form and not _mentions(text) else _SHORTEST_NOTICE):
            return node
        node = node.parent
    return None


def _asks_the_server(control: LexborNode, survey: Survey) -> bool:
    """Whether the control loads another page, as a wall's must. A banner's button only hides the banner."""
    if _form_of(control) or control.attrs.sget("href")[:1] not in ("", "#", "j"):
        return True
    code = [control.attrs.sget("onclick"), *survey.scripts.inline[:_MOST_CONTROLS]]
    navigates = any(_NAVIGATES.search(each, 0, _LONGEST_LOADER) for each in code)
    return navigates and not _loads_content(survey)


def _form_of(control: LexborNode) -> LexborNode | None:
    """The form that the control is, or is in."""
    node: LexborNode | None = control
    while node is not None and node.tag != "form":
        node = node.parent
    return node


def _names(node: LexborNode) -> str:
    return " ".join([node.attrs.sget(name)[:200] for name in _NAMING_ATTRIBUTES])


def _text(node: LexborNode) -> str:
    return " ".join(node.text(separator=" ").split())


def _mentions(text: str) -> int:
    """How often the text speaks of cookies, consent or privacy."""
    return _WORDS.count(folded(text))["topic"]
