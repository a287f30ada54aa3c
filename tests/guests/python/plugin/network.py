"""HTTP."""

from plugpen_sdk import http, tool


@tool
def fetch(url: str, times: int = 1) -> dict[str, object]:
    """Get a URL."""
    responses = [http.get(url, timeout=20).raise_for_status() for _ in range(times)]
    last = responses[-1]
    return {"url": last.url, "kind": last.headers["X-Kind"], "text": last.text}


@tool
def submit(url: str, padding: int = 0) -> object:
    """Post JSON with a query and a credential."""
    body = {"padding": "." * padding, "word": "żółw"}
    return http.post(url, params={"q": "a b"}, headers={"Authorization": "mine"}, json=body).json()


@tool
def survive(url: str) -> str:
    """Get a URL, and go on if that is refused."""
    try:
        return http.get(url).text
    except http.Refused as refusal:
        return f"caught: {refusal}"
