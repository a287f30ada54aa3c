from plugpen_sdk import tool


@tool
def greet(name: str) -> str:
    """Greet somebody.

    Args:
        name: Whom to greet.
    """
    if not name:
        raise ValueError("the name is empty")
    return f"Hello, {name}!"
