from plugpen_sdk import tool


@tool
def echo(text: str) -> str:
    """Return the text unchanged."""
    return text
