"""A blocking HTTP client for the origins that the plugin was granted.

    issues = http.get("https://example.com/issues", params={"page": 2}).raise_for_status().json()

Redirects are followed here. The host checks each hop, adds secrets and undoes gzip.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypedDict, Unpack
from urllib.parse import urlencode, urljoin, urlsplit
from wsgiref.headers import Headers

from . import _host
from ._output import to_json

_MAX_REDIRECTS = 10
_CREDENTIALS = ("authorization", "cookie", "proxy-authorization")
_DEFAULT_PORTS = {"http": 80, "https": 443}


class Error(OSError):
    """A request got no usable response."""


class Refused(Error, PermissionError):
    """The plugin has no grant for the request, or for where it was redirected."""


class Timeout(Error, TimeoutError):
    """The server was silent for too long."""


class StatusError(Error):
    """What `Response.raise_for_status` raises."""

    def __init__(self, response: "Response") -> None:
        super().__init__(f"{response.url} answered {response.status}")
        self.response = response


@dataclass(frozen=True)
class Request:
    method: str
    url: str
    headers: Mapping[str, str] = field(default_factory=dict)
    body: bytes = b""
    timeout: float | None = None


@dataclass(frozen=True)
class Response:
    url: str
    """Where it came from, after any redirects."""
    status: int
    headers: Headers = field(default_factory=Headers)
    """Looked up without regard to case. `get_all` gives a repeated one."""
    content: bytes = b""

    @property
    def text(self) -> str:
        """The body, which must be UTF-8. Decode `content` for another encoding."""
        return self.content.decode("utf-8-sig")

    def json(self) -> Any:
        return json.loads(self.content)

    def raise_for_status(self) -> Self:
        """Raise `StatusError` unless the status is 2xx."""
        if not 200 <= self.status < 300:
            raise StatusError(self)
        return self


class Options(TypedDict, total=False):
    params: Mapping[str, object]
    """Added to the URL's query."""
    headers: Mapping[str, str]
    data: bytes | str | Mapping[str, object]
    """The body. A mapping is sent as a form."""
    json: object
    """The body, as JSON."""
    timeout: float
    """For how many seconds the server may be silent."""


def get(url: str, **options: Unpack[Options]) -> Response:
    return request("GET", url, **options)


def post(url: str, **options: Unpack[Options]) -> Response:
    return request("POST", url, **options)


def request(method: str, url: str, **options: Unpack[Options]) -> Response:
    """Send a request. Any status is a response, not an error."""
    if unknown := options.keys() - Options.__optional_keys__:
        raise TypeError(f"a request has no option `{min(unknown)}`")
    if "json" in options and "data" in options:
        raise TypeError("a request has one body, so give either `data` or `json`")
    if params := options.get("params"):
        parts = urlsplit(url)
        query = "&".join(filter(None, [parts.query, urlencode(params, doseq=True)]))
        url = parts._replace(query=query).geturl()
    headers = {name.lower(): value for name, value in options.get("headers", {}).items()}
    body = options.get("data", b"")
    if "json" in options:
        body = to_json(options["json"])
        headers.setdefault("content-type", "application/json")
    elif isinstance(body, Mapping):
        body = urlencode(body, doseq=True)
        headers.setdefault("content-type", "application/x-www-form-urlencoded")
    encoded = body.encode() if isinstance(body, str) else body
    return send(Request(method.upper(), url, headers, encoded, options.get("timeout")))


def send(request: Request) -> Response:
    """Send a request as it is, and follow its redirects."""
    for _ in range(_MAX_REDIRECTS + 1):
        _check(request.url)
        response = _host.current.exchange(request)
        location = response.headers.get("location")
        if response.status not in (301, 302, 303, 307, 308) or location is None:
            return response
        try:
            request = _redirected(request, response.status, urljoin(request.url, location))
        except ValueError:
            raise Error(f"{request.url} redirects to the invalid URL {location!r}") from None
    raise Error(f"stopped after {_MAX_REDIRECTS} redirects, at {request.url}")


def _check(url: str) -> None:
    parts = urlsplit(url)
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise Error(f"{url!r} is not a full URL, such as 'https://example.com/'")
    if "@" in parts.netloc:
        raise Error("a URL cannot hold a user name or password. Send an `Authorization` header")


def _origin(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS.get(parts.scheme)


def _redirected(request: Request, status: int, target: str) -> Request:
    headers = {name.lower(): value for name, value in request.headers.items()}
    if _origin(target) != _origin(request.url):
        headers = {name: value for name, value in headers.items() if name not in _CREDENTIALS}
    if (status in (301, 302) and request.method == "POST") or (
        status == 303 and request.method != "HEAD"
    ):
        headers = {name: it for name, it in headers.items() if not name.startswith("content-")}
        request = replace(request, method="GET", body=b"")
    return replace(request, url=target, headers=headers)
