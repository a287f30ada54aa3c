import unittest
from unittest.mock import patch
from wsgiref.headers import Headers

from plugpen_sdk import _host, http

HEADERS = {"authorization": "x", "content-type": "x"}


def last_hop(method, *redirects):
    answers = [
        http.Response("", status, Headers([("Location", target)])) for status, target in redirects
    ]
    with patch.object(_host.current, "exchange") as exchange:
        exchange.side_effect = [*answers, http.Response("", 200)]
        http.request(method, "https://a.test/dir/start", headers=HEADERS, data="body")
    return exchange.call_args.args[0]


class Redirects(unittest.TestCase):
    def test_the_status_decides_the_next_method(self):
        url = "https://a.test/dir/next"
        for method, status in [("POST", 302), ("PUT", 303)]:
            expected = http.Request("GET", url, {"authorization": "x"})
            assert last_hop(method, (status, "next")) == expected
        for method, status in [("PUT", 301), ("HEAD", 303), ("POST", 307)]:
            assert last_hop(method, (status, "next")) == http.Request(method, url, HEADERS, b"body")

    def test_credentials_stay_with_their_origin(self):
        assert last_hop("GET", (302, "https://A.test:443/")).headers == HEADERS
        for elsewhere in ["//b.test/", "http://a.test/", "https://a.test:8443/"]:
            hop = last_hop("GET", (302, elsewhere), (302, "https://a.test/"))
            assert hop.headers == {"content-type": "x"}

    def test_a_loop_ends(self):
        assert last_hop("GET", *[(302, "/")] * 10).url == "https://a.test/"
        with self.assertRaisesRegex(http.Error, "after 10 redirects"):
            last_hop("GET", *[(302, "/")] * 11)

    def test_a_target_that_is_not_http_is_an_error(self):
        for target in ["file:///a", "https://user@a.test/", "https://a.test:port/", "//[a"]:
            with self.subTest(target), self.assertRaises(http.Error):
                last_hop("GET", (302, target))
