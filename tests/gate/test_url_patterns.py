import pytest

from jsgate import InputError
from jsgate.url_patterns import SiteList, UrlPatterns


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


@pytest.mark.parametrize(
    ("pattern", "covered", "left_out"),
    [
        ("/products/", "https://a.example/products/1", "https://a.example/old/products/1"),
        ("*/products/*", "https://a.example/products/1", "https://a.example/about"),
        ("a.example/p/*.html", "http://www.a.example/p/x/y.html?z", "http://b.example/p/y.html"),
        ("https://a.example/$", "https://a.example/", "https://a.example/about"),
        ("/*?page=", "https://a.example/list?page=2", "https://a.example/list/page=2"),
        ("/#/item/", "https://a.example/#/item/3", "https://a.example/#/list"),
        ("/bücher/[1]", "https://a.example/b%C3%BCcher/[1]", "https://a.example/b%C3%BCcher/1"),
        ("localhost:8000/shop", "http://localhost:8000/shop/1", "http://localhost:9000/shop/1"),
    ],
)
def test_a_path_is_read_as_in_robots_txt(pattern, covered, left_out):
    assert [url in UrlPatterns(pattern) for url in (covered, left_out)] == [True, False]


def test_a_longer_path_outranks_a_more_exact_host():
    url = "https://shop.example.com/products/sale/1"
    assert UrlPatterns("/products/").outranks(UrlPatterns("shop.example.com"), url)
    assert UrlPatterns("/products/sale/").outranks(UrlPatterns("example.com/products/*"), url)


def test_many_stars_do_not_stall_a_match():
    assert "https://a.example/" + "a" * 10_000 not in UrlPatterns("/" + "*a" * 40 + "*b")


@pytest.mark.parametrize("written", ["", "a.com, b.com", "^https://a.com/.*", "ftp://a.com/files"])
def test_what_is_no_pattern_is_refused(written):
    with pytest.raises(InputError, match="not a site or a URL pattern"):
        UrlPatterns(written)
