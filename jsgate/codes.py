"""The codes that appear in results, each with its meaning.

Programs rely on these codes, so a released one keeps its name. The reference in the docs is written from these
tables. The meanings have no full stop, because explanations and reports set them inside text of their own.
"""

ACTIONS = {
    "render": "Run the page's scripts, because they will probably add text or links",
    "static": "Use the page as it was downloaded",
    "redirect": "Fetch the address in redirect_to, for which no browser is needed",
    "blocked": "The site answered with a wall, such as a captcha, in place of the page",
    "skip": "There is no page to render, because this is a file, an empty body or a server error",
}

_FOR_RENDER_AND_STATIC = {
    "site_memory": "Renders of this site's other pages outweigh the model",
    "request_override": "The caller chose between static and render",
    "service_unavailable": "The service gave no answer, so the client used its fallback",
}

REASONS = {
    "render": {
        "empty_shell": "The page is nearly empty until its app starts",
        "empty_containers": "A list, section or menu is still to be filled",
        "embedded_json": "The missing text is in the page as data, so you may read that and skip the browser",
        "unfilled_template": "Placeholders such as {{ name }} are showing",
        "script_content": "There are other signs that script adds content",
        "script_redirect": "The page says little and its script works out another address to go to",
        "low_threshold": "The page probably needs no render, but your trade-off or the cheap light engine allows one",
        "required_missing": "A required selector matches nothing with content",
        "check": "The page is rendered to learn what script does to its kind of page",
        "audit": "The page looks static, and is rendered as a check",
        "hash_route": "The address ends in a route such as #/guide, which only a script can show",
        "expand": "The page has buttons, and you asked for them to be pressed",
        "always_render": "The address matches one of your always_render patterns",
        **_FOR_RENDER_AND_STATIC,
    },
    "static": {
        "content_present": "The downloaded page seems to have all that a render would give",
        "no_script": "The page has no way to run script",
        "high_threshold": "The page probably needs a render, but your trade-off holds it back",
        "required_present": "Every required selector matches something with content",
        "repeat": "Script adds only what this site's other pages have given",
        "never_render": "The address matches one of your never_render patterns",
        "gate_error": "The gate failed on this page during a crawl, and detail has the error",
        **_FOR_RENDER_AND_STATIC,
    },
    "redirect": {
        "http_redirect": "The server redirects to another address",
        "meta_refresh": "The page says little and refreshes to another address",
        "script_redirect": "The page says little and its script goes to another address",
    },
    "blocked": {
        "bot_challenge": "The page is a check that keeps bots out",
        "captcha": "The page asks for a captcha",
        "access_denied": "The site refuses access",
        "rate_limited": "The site asks for fewer requests",
        "consent_wall": "The page shows nothing until a visitor gives consent",
    },
    "skip": {
        "not_html": "The body is not HTML",
        "empty_body": "The body is empty",
        "server_error": "The server failed, and the body is no app",
    },
}
"""Why the gate chose an action. Look a decision up as `REASONS[decision.action][decision.reason]`."""

INPUT_FAILURES = {
    "bad_input": "An argument, a selector or a file is not valid",
    "limit": "The input is past a limit",
    "model": "The model is missing, damaged, or made by a later release",
    "missing_extra": "The job needs an extra that is not installed",
    "broken_archive": "The archive is cut short or damaged from this point on",
    "no_body": "The archive holds no readable body for this response",
    "internal": "jsgate itself failed on this page",
}
"""Why an input could not be used. Such a code is the `code` of an error, and the `reason` of a failed row."""

FETCH_FAILURES = {
    "bad_url": "The address, or the target of a redirect, is not an http or https URL",
    "dns": "The host name could not be resolved",
    "connection": "The connection could not be made, or it broke",
    "proxy": "The proxy failed, or asked for a login",
    "timeout": "The response did not arrive in time",
    "tls": "No secure connection could be made, as when the certificate is not trusted",
    "robots": "The site's robots.txt disallows the address",
    "robots_unavailable": "The site's robots.txt could not be read whole",
    "asked_to_wait": "The host asks for a longer pause than max_wait allows",
    "private_address": "A public page led to a private address, or a reader was given one without allow_private",
    "link_local_address": "The address is link-local, which is never allowed",
    "too_many_redirects": "There were more redirects than max_redirects allows",
    "too_large": "The page is larger than max_bytes",
    "bad_response": "The body could not be decompressed",
    "truncated": "The body stopped before its end",
}
"""Why a URL could not be downloaded. Where an HTTP error is the failure, the code is `status_503` or the like."""

RENDER_FAILURES = {
    "no_browser": "No engine is installed, or none could be started or reached",
    "no_handler": "The Scrapy project has not set up scrapy-playwright",
    "max_renders": "The run has made as many renders as you allowed",
    "log_only": "You asked for decisions to be logged and not acted on",
    "deadline": "The page's data had not arrived when its time ran out",
    "failed_request": "A script or some data that the page needs did not arrive",
    "still_loading": "The page shows nothing but a request to wait",
    "hung": "The page never handed over its DOM, as happens in an endless loop",
    "crashed": "The page or the engine crashed",
    "navigation": "The page left for an address that was refused or gave no page",
    "http_status": "The engine ended on an error page, although the download had none",
    "blocked": "The page's scripts led to a wall",
    "download": "The browser took the response for a file to save",
    "unreadable": "The page's scripts broke the functions with which the light engine reads the DOM",
    "browser_error": "The engine failed in some other way",
}
"""Why a page that needs a render got none. Such a code is found in `not_rendered`, as are some of those above."""

PARTIAL_CAUSES = {
    "deadline": RENDER_FAILURES["deadline"],
    "failed_request": RENDER_FAILURES["failed_request"],
    "scroll_limit": "The page was still growing when scrolling stopped",
    "frame": "One of the page's frames could not be read",
    "failed": "The light engine gave no DOM",
    "unfinished": "What the light engine gave is blank or broken, or still looks as if it needs a render",
    "required_missing": "What the light engine gave still lacks an element that you require",
    "cpu_limit": "The page used up its CPU time in the light engine",
    "memory_limit": "The page used up its memory in the light engine",
    "request_limit": "The page sent or asked for more than the light engine allows",
    "scroll": "A list draws only the rows in view, and the light engine has no layout",
    "missing_feature": "A script seems to need something that the light engine lacks, such as WebGL",
}
"""Why a page holds more than we got. Such a code is found in `partial`."""
