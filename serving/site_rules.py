from jsgate.url_patterns import SiteList as SiteList
