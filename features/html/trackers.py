"""Tracking, advertising and consent services, by what gives each away. Marks are separated by `|`."""

SCRIPT_ADDRESSES = (
    "googletagmanager|google-analytics|gtag|gtm.js|analytics|doubleclick|googlesyndication|adsbygoogle|"
    "googleadservices|googletagservices|facebook.net|hotjar|clarity.ms|segment.com|mixpanel|matomo|piwik|"
    "plausible|umami|goatcounter|cloudflareinsights|newrelic|sentry|adobedtm|tiqcdn|optimizely|hs-scripts|"
    "hsforms|cookielaw|onetrust|cookiebot|cookieyes|iubenda|usercentrics|consent|trustarc|amazon-adsystem|"
    "taboola|outbrain|criteo|scorecardresearch|chartbeat|quantserve|addthis|sharethis|addtoany|recaptcha|"
    "platform.twitter|mc.yandex|hm.baidu|statcounter|klaviyo|onesignal|prebid|/pixel|stats.wp|busuanzi|"
    "/cdn-cgi/|_incapsula_|/akam/|_vercel/insights"
)
"""Literal parts of the address of a script that they load."""

INLINE_CODE = (
    "gtag(|googletagmanager|google-analytics|fbq(|_paq.|_gaq.|hotjar|clarity.ms|googletag.|adsbygoogle|"
    "datalayer|_hmt|mc.yandex|newrelic|nreum|_wpemojisettings|__cf$cv|disqus|optanon|boomr"
)
"""Literal parts of the snippets that start them."""

REQUESTS = (
    r"analytics|googletagmanager|doubleclick|googlesyndication|adservice|facebook\.(?:com|net)|hotjar|"
    r"clarity\.ms|segment\.(?:io|com)|mixpanel|amplitude|plausible|umami|matomo|piwik|posthog|goatcounter|"
    r"sentry|bugsnag|nr-data|datadoghq|cloudflareinsights|hm\.baidu|mc\.yandex|/_vercel/|/cdn-cgi/"
)
"""A pattern for the addresses that they report to."""
