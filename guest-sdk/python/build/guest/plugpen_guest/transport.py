"""One request and its response, over `wasi:http`.

A resource must be dropped before the one that it came from, which is what each `with` is for.
"""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import SplitResult, quote, urlsplit
from wsgiref.headers import Headers

from componentize_py_types import Err
from plugpen_sdk import http
from wit_world.imports import monotonic_clock, outgoing_handler, poll, streams, types

_CHUNK_BYTES = 64 << 10
_KEPT_IN_URLS = "%/:?@!$&'()*+,;=[]"
_STANDARD_METHODS = ("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS", "PATCH")

# By the start of the error code's name.
_CAUSES: list[tuple[str, type[http.Error], str]] = [
    ("HttpRequestDenied", http.Refused, "the plugin is not allowed to make it"),
    ("DestinationIpProhibited", http.Refused, "the address is not public, and was not granted"),
    ("Dns|DestinationNotFound", http.Error, "the name could not be resolved"),
    (".*Timeout", http.Timeout, "the server took too long"),
    ("ConnectionRefused", http.Error, "the connection was refused"),
    ("Destination", http.Error, "the server could not be reached"),
    ("ConnectionTerminated|HttpResponseIncomplete", http.Error, "the connection closed early"),
    ("ConnectionLimitReached", http.Error, "the call has made too many requests"),
    ("TlsCertificateError", http.Error, "the server's certificate is not trusted"),
    ("Tls", http.Error, "a secure connection could not be made"),
    ("HttpRequestBodySize", http.Error, "the request's body is over the limit"),
    ("HttpResponseBodySize", http.Error, "the response's body is over the limit"),
    ("HttpProtocolError", http.Error, "the server's answer is not valid HTTP"),
]


def exchange(request: http.Request) -> http.Response:
    url = urlsplit(request.url)
    try:
        return _exchange(request, url)
    except Err as failure:
        kind, cause = _explain(failure.value)
    raise kind(f"the request to {url.scheme}://{url.netloc} failed: {cause}")


def _exchange(request: http.Request, url: SplitResult) -> http.Response:
    outgoing = _outgoing(request, url)
    body = outgoing.body() if request.body else None
    with outgoing_handler.handle(outgoing, None) as pending:
        if body:
            # If sending stops early, the outcome says why: a refusal, or an answer such as 413.
            with suppress(Err):
                _send(body, request)
        _wait(pending, request.timeout)
        outcome = pending.get().value
    if isinstance(outcome, Err):
        raise outcome
    with outcome.value as response:
        with response.headers() as fields:
            headers = [(name, value.decode("latin-1")) for name, value in fields.entries()]
        with response.consume() as incoming, incoming.stream() as stream:
            content = _receive(stream, request.timeout)
        return http.Response(request.url, response.status(), Headers(headers), content)


def _outgoing(request: http.Request, url: SplitResult) -> Any:
    headers = {name.lower(): str(value) for name, value in request.headers.items()}
    headers.pop("content-length", None)
    # Without a length the body is sent in chunks, which some servers refuse.
    if request.body or request.method in ("POST", "PUT", "PATCH"):
        headers["content-length"] = str(len(request.body))
    fields = types.Fields()
    for name, value in headers.items():
        try:
            fields.append(name, value.encode())
        except Err:
            raise http.Error(f"a plugin cannot send the header `{name}` with that value") from None
    outgoing = types.OutgoingRequest(fields)
    is_standard = request.method in _STANDARD_METHODS
    outgoing.set_method(
        getattr(types, f"Method_{request.method.title()}")()
        if is_standard
        else types.Method_Other(request.method)
    )
    outgoing.set_scheme(types.Scheme_Https() if url.scheme == "https" else types.Scheme_Http())
    outgoing.set_authority(url.netloc if url.netloc.isascii() else _punycode(url))
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    outgoing.set_path_with_query(quote(path, safe=_KEPT_IN_URLS))
    return outgoing


def _punycode(url: SplitResult) -> str:
    host, colon, port = url.netloc.partition(":")
    return host.encode("idna").decode() + colon + port


def _send(body: Any, request: http.Request) -> None:
    unsent = memoryview(request.body)
    with body.write() as stream:
        while unsent:
            _wait(stream, request.timeout)
            room = stream.check_write()
            stream.write(bytes(unsent[:room]))
            unsent = unsent[room:]
        stream.flush()
        _wait(stream, request.timeout)
    types.OutgoingBody.finish(body, None)


def _receive(stream: Any, timeout: float | None) -> bytes:
    chunks: list[bytes] = []
    while True:
        _wait(stream, timeout)
        try:
            chunks.append(stream.read(_CHUNK_BYTES))
        except Err as failure:
            if isinstance(failure.value, streams.StreamError_Closed):
                return b"".join(chunks)
            cause = failure.value.value
            code = types.http_error_code(cause)
            raise Err(code or types.ErrorCode_InternalError(cause.to_debug_string())) from None


def _wait(source: Any, timeout: float | None) -> None:
    with source.subscribe() as ready:
        if timeout is None:
            poll.poll([ready])
            return
        nanoseconds = int(min(max(timeout, 0) * 1e9, 2**63))
        with monotonic_clock.subscribe_duration(nanoseconds) as alarm:
            if 0 not in poll.poll([ready, alarm]):
                raise Err(types.ErrorCode_HttpResponseTimeout())


def _explain(code: Any) -> tuple[type[http.Error], str]:
    if code is None:
        return http.Error, "its method, host or path is not valid"
    if isinstance(code, types.ErrorCode_InternalError) and code.value:
        return http.Error, code.value
    name = type(code).__name__.removeprefix("ErrorCode_")
    known = ((kind, cause) for pattern, kind, cause in _CAUSES if re.match(pattern, name))
    return next(known, (http.Error, name))
