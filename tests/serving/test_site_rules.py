import pytest

from jsgate import InputError
from jsgate.serving.site_rules import SiteList


@pytest.mark.parametrize(
    "written",
    ["example.com", " Example.COM ", "https://example.com/", "*.example.com", ".example.com", "example.com."],
)
def test_a_site_covers_its_subdomains_however_it_is_written(written):
    sites = SiteList([written])
    assert "http://example.com/a" in sites
    assert "https://www.example.com:8443/" in sites
    assert "https://notexample.com/" not in sites
    assert "https://example.com.other.org/example.com" not in sites


def test_a_port_narrows_a_site():
    sites = SiteList("localhost:8000")
    assert ["http://localhost:8000/" in sites, "http://localhost:9200/" in sites] == [True, False]


def test_the_usual_port_matches_urls_that_leave_it_out():
    assert "https://example.com/" in SiteList("example.com:443")


def test_an_international_name_matches_its_ascii_form():
    sites = SiteList("bücher.example")
    assert "https://xn--bcher-kva.example/" in sites


def test_the_more_exact_name_outranks():
    everything, site, host = SiteList("*"), SiteList("example.com"), SiteList("app.example.com")
    url = "https://app.example.com/"
    assert host.outranks(site, url)
    assert site.outranks(everything, url)
    assert not site.outranks(site, url)
    assert everything.outranks(host, "https://example.com/")


@pytest.mark.parametrize(
    "written", ["", "example.com/blog", "a.com, b.com", "a.com,b.com", "ftp://a.com", "a.*.com"]
)
def test_what_is_not_one_site_is_refused(written):
    with pytest.raises(InputError, match="not a site"):
        SiteList([written])
