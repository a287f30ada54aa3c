from plugpen_sdk import ReadFile, tool


@tool
def greet(name: str) -> str:
    """Greet someone.

    Args:
        name: Whom to greet.
    """
    return f"Hello, {name}!"


@tool
def count_lines(file: ReadFile) -> int:
    """Count a file's lines.

    Args:
        file: The file to count.
    """
    return len(file.read_bytes().splitlines())
