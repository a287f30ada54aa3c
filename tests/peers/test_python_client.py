"""The official Python client, against the server that `run` prepares."""

import base64
import json
import os
import re

import anyio
import pytest
from mcp import Client, MCPError, StdioServerParameters

pytestmark = pytest.mark.anyio

SERVER = StdioServerParameters(
    command=os.environ["PLUGPEN"],
    args=["serve"],
    env={"PLUGPEN_HOME": os.environ["PLUGPEN_HOME"]},
)
PNG_START = bytes.fromhex("89504e470d0a1a0a0000000d49484452")
# Ends every page but the last, and says how to get the next.
NOTICE = re.compile(r"(?s)\n\n\[Cut .*(?P<tool>plugpen_read_attachment) with (?P<args>\{.*\})\]$")

# The last mode skips discovery, so the server's first message is an ordinary request.
REVISION_BY_MODE = {"legacy": "2025-11-25", "auto": "2026-07-28", "2026-07-28": "2026-07-28"}


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(params=REVISION_BY_MODE)
async def client(request):
    async with Client(SERVER, mode=request.param, read_timeout_seconds=30) as client:
        yield client


def text_of(result, *, is_error=False):
    text = "\n".join(part.text for part in result.content)
    assert result.is_error == is_error, text
    return text


async def list_tools(client):
    return {tool.name: tool for tool in (await client.list_tools()).tools}


async def test_negotiates_the_revision(client):
    assert client.protocol_version == REVISION_BY_MODE[client.mode]


async def test_lists_a_tool_with_its_description_and_schema(client):
    echo = (await list_tools(client))["fixture_echo"]
    assert "Return the text unchanged" in echo.description
    assert echo.input_schema["properties"]["text"]["type"] == "string"
    assert echo.input_schema["required"] == ["text"]


async def test_marks_as_read_only_just_the_tools_that_cannot_write(client):
    tools = await list_tools(client)
    assert tools["fixture_read_beside"].annotations.read_only_hint is True
    assert tools["fixture_write_late"].annotations.read_only_hint is False


async def test_calls_a_tool(client):
    text = 'two\n"lines", 汉字 🦀'
    assert text_of(await client.call_tool("fixture_echo", {"text": text})) == text


async def test_receives_an_image(client):
    [image] = (await client.call_tool("fixture_picture", {"bytes": list(PNG_START)})).content
    assert image.mime_type == "image/png"
    assert base64.b64decode(image.data) == PNG_START


async def test_receives_a_tools_error_as_a_result(client):
    result = await client.call_tool("fixture_fail", {"message": "out of cheese"})
    assert "out of cheese" in text_of(result, is_error=True)


async def test_learns_which_argument_is_invalid(client):
    result = await client.call_tool("fixture_fail", {"message": 7})
    assert re.search(r"(?s)message.*string", text_of(result, is_error=True))


async def test_gets_a_protocol_error_for_an_unknown_tool(client):
    with pytest.raises(MCPError) as raised:
        await client.call_tool("fixture_absent", {})
    assert raised.value.code == -32602


async def test_follows_progress(client):
    reports = []

    async def record(progress, total, message):
        reports.append((progress / total, message))

    assert text_of(await client.call_tool("fixture_steps", {}, progress_callback=record)) == "done"
    assert reports == [(0.25, "step 1"), (0.5, "step 2"), (0.75, "step 3")]


async def test_stops_a_tool_by_cancelling_and_then_calls_another(client):
    with anyio.CancelScope() as scope:

        async def cancel(progress, total, message):
            scope.cancel()

        await client.call_tool(
            "fixture_write_late", {"file": "cancelled.txt"}, progress_callback=cancel
        )
    assert scope.cancelled_caught

    # Had the first call gone on, it would have ended before this one.
    text_of(await client.call_tool("fixture_write_late", {"file": "finished.txt"}))
    assert not await anyio.Path("cancelled.txt").exists()
    assert await anyio.Path("finished.txt").exists()
    await anyio.Path("finished.txt").unlink()


async def test_pages_through_a_long_result(client):
    text = "\n".join(f"líne {number}" for number in range(12_000))
    page = text_of(await client.call_tool("fixture_echo", {"text": text}))
    assert len(page) <= 50_000

    earlier = ""
    while notice := NOTICE.search(page):
        earlier += page[: notice.start()]
        page = text_of(await client.call_tool(notice["tool"], json.loads(notice["args"])))
    assert earlier + page == text


async def test_reads_the_file_that_it_names_and_is_refused_the_one_beside_it(client):
    await anyio.Path("given.txt").write_text("given words")
    await anyio.Path("beside.txt").write_text("private words")

    def read(name):
        return client.call_tool("fixture_read_beside", {"file": "given.txt", "name": name})

    assert text_of(await read("given.txt")) == "given words"
    refusal = text_of(await read("beside.txt"), is_error=True)
    assert re.search(r"(?is)refused.*beside\.txt", refusal)
    assert not re.search(r"private words|plugpen grant", refusal)
