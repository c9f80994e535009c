"""Services that measure, advertise or ask for consent, and what gives each away."""

import re
from typing import Literal, NamedTuple


class Tracker(NamedTuple):
    """Each field after `kind` lists lower-case literals, separated by spaces."""

    kind: Literal["analytics", "ads", "tags", "consent", "widget"]
    hosts: str = ""
    """Domains that serve nothing else."""
    addresses: str = ""
    """Other parts of the addresses that it loads from or reports to, such as those of a self-hosted copy."""
    code: str = ""
    """Parts of the snippet that starts it."""


TRACKERS = {
    "Google Analytics": Tracker(
        "analytics",
        "google-analytics.com analytics.google.com",
        "analytics /gtag",
        "gtag( google-analytics _gaq.",
    ),
    "Google Tag Manager": Tracker("tags", "googletagmanager.com", "gtm.js", "googletagmanager datalayer"),
    "Google Ads": Tracker(
        "ads",
        "doubleclick.net googlesyndication.com googleadservices.com googletagservices.com",
        "adsbygoogle adservice",
        "googletag. adsbygoogle",
    ),
    "Meta Pixel": Tracker("widget", "", "facebook.net facebook.com/tr /pixel", "fbq("),
    "Hotjar": Tracker("analytics", "hotjar.com hotjar.io", "hotjar", "hotjar"),
    "Clarity": Tracker("analytics", "clarity.ms", "", "clarity.ms"),
    "Segment": Tracker("analytics", "segment.io cdn.segment.com"),
    "Mixpanel": Tracker("analytics", "mxpnl.com api-js.mixpanel.com", "mixpanel"),
    "Amplitude": Tracker("analytics", "cdn.amplitude.com api.amplitude.com api2.amplitude.com"),
    "PostHog": Tracker("analytics", "", "posthog"),
    "Matomo": Tracker("analytics", "matomo.cloud", "matomo piwik", "_paq."),
    "Plausible": Tracker("analytics", "plausible.io", "plausible"),
    "Umami": Tracker("analytics", "cloud.umami.is", "umami"),
    "GoatCounter": Tracker("analytics", "gc.zgo.at", "goatcounter"),
    "Cloudflare": Tracker("analytics", "cloudflareinsights.com", "/cdn-cgi/", "__cf$cv"),
    "Vercel": Tracker("analytics", "vercel-insights.com", "/_vercel/"),
    "Akamai": Tracker("analytics", "go-mpulse.net", "/akam/", "boomr"),
    "Imperva": Tracker("analytics", "", "_incapsula_"),
    "New Relic": Tracker("analytics", "nr-data.net js-agent.newrelic.com", "newrelic", "newrelic nreum"),
    "Sentry": Tracker("analytics", "ingest.sentry.io", "sentry"),
    "Bugsnag": Tracker("analytics", "notify.bugsnag.com sessions.bugsnag.com", "bugsnag"),
    "Datadog": Tracker("analytics", "browser-intake-datadoghq.com", "datadoghq"),
    "Yandex Metrica": Tracker("analytics", "mc.yandex.ru mc.yandex.com", "mc.yandex", "mc.yandex"),
    "Baidu Tongji": Tracker("analytics", "hm.baidu.com", "", "_hmt"),
    "StatCounter": Tracker("analytics", "statcounter.com"),
    "WordPress": Tracker("analytics", "stats.wp.com pixel.wp.com", "", "_wpemojisettings"),
    "Comscore": Tracker("analytics", "scorecardresearch.com"),
    "Chartbeat": Tracker("analytics", "chartbeat.net static.chartbeat.com", "chartbeat"),
    "Quantcast": Tracker("analytics", "quantserve.com"),
    "Adobe Launch": Tracker("tags", "adobedtm.com"),
    "Tealium": Tracker("tags", "tiqcdn.com"),
    "Optimizely": Tracker("tags", "", "optimizely"),
    "Amazon Ads": Tracker("ads", "amazon-adsystem.com"),
    "Taboola": Tracker("ads", "cdn.taboola.com trc.taboola.com", "taboola"),
    "Outbrain": Tracker("ads", "widgets.outbrain.com", "outbrain"),
    "Criteo": Tracker("ads", "criteo.net", "criteo"),
    "Prebid": Tracker("ads", "", "prebid"),
    "OneTrust": Tracker("consent", "cookielaw.org", "onetrust", "optanon"),
    "Other consent managers": Tracker(
        "consent", "", "consent cookiebot cookieyes iubenda usercentrics trustarc"
    ),
    "HubSpot": Tracker("widget", "hs-scripts.com", "hsforms"),
    "Share buttons": Tracker("widget", "", "addthis sharethis addtoany platform.twitter"),
    "reCAPTCHA": Tracker("widget", "", "recaptcha"),
    "Klaviyo": Tracker("widget", "", "klaviyo"),
    "OneSignal": Tracker("widget", "", "onesignal"),
    "Busuanzi": Tracker("widget", "", "busuanzi"),
    "Disqus": Tracker("widget", "", "", "disqus"),
}

_ADDRESSES = [
    mark for tracker in TRACKERS.values() for mark in f"{tracker.hosts} {tracker.addresses}".split()
]

SCRIPT_ADDRESSES = "|".join(_ADDRESSES)
"""The parts of their addresses, for a `Lexicon`."""
INLINE_CODE = "|".join(mark for tracker in TRACKERS.values() for mark in tracker.code.split())
"""The parts of their snippets, for a `Lexicon`."""
REQUESTS = "|".join(map(re.escape, _ADDRESSES))
"""The parts of their addresses, as a pattern."""
BLOCKABLE_HOSTS = frozenset(
    host
    for tracker in TRACKERS.values()
    if tracker.kind in ("analytics", "ads")
    for host in tracker.hosts.split()
)
"""Domains that a render can do without, subdomains included. Tag managers, consent and widgets may bring content."""
