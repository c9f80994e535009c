import pytest

from jsgate.features.html.sites import site_of


@pytest.mark.parametrize(
    ("url", "site"),
    [
        ("https://www.harbour.example/tides", "harbour.example"),
        ("http://www.harbour.example.", "harbour.example"),
        ("HTTPS://WWW.Harbour.example:8443?to=https://quay.example/", "harbour.example"),
        ("https://quay.example@harbour.example/", "harbour.example"),
        ("https://quay.example\n.harbour.example/", "harbour.example"),
        ("https://pier.github.io/", "pier.github.io"),
        ("https://www.pier.xn--55qx5d.cn/", "pier.xn--55qx5d.cn"),
        ("https://www.pier.公司.cn/", "pier.公司.cn"),
        ("http://127.0.0.1/", "127.0.0.1"),
        ("http://[::1]/", "::1"),
        ("http://[::1/", ""),
        ("/tides", ""),
        (None, ""),
    ],
)
def test_a_url_gives_its_site_however_it_is_spelled(url, site):
    assert site_of(url) == site
