"""Makes the calls of calls.json with the official Python client. usage: drive.py SERVER PROJECT

The client itself checks each result against its tool's output schema.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from mcp.types import TextContent, TextResourceContents

CALLS = json.loads(Path(__file__).with_name("calls.json").read_text())
# `auto` falls back to the handshake in silence, so the outcome is asserted.
MODES = {"auto": "2026-07-28", "legacy": "2025-11-25"}


async def drive(server: StdioServerParameters, mode: str, revision: str) -> None:
    async with Client(server, mode=mode) as client:
        assert client.protocol_version == revision, client.protocol_version
        page = await client.list_tools()
        assert page.next_cursor is None
        assert {tool.name for tool in page.tools} == {call["name"] for call in CALLS}
        for call in CALLS:
            result = await client.call_tool(call["name"], call["arguments"])
            [content] = result.content
            assert isinstance(content, TextContent)
            if "fails" in call:
                assert result.is_error and result.meta, result
                assert result.meta["mcpkit/error"]["code"] == call["fails"], result
            else:
                assert not result.is_error and call["has"] in content.text, result
                assert result.structured_content == json.loads(content.text)

        [workspace] = (await client.list_resources()).resources
        [module] = (await client.list_resource_templates()).resource_templates
        for uri in [str(workspace.uri), module.uri_template.replace("{+module}", "shapes")]:
            [contents] = (await client.read_resource(uri)).contents
            assert isinstance(contents, TextResourceContents)
            assert json.loads(contents.text)["total"] > 0
    print(f"Python client, {revision}: {len(CALLS)} calls and 2 resources")


def main(program: str, project: str) -> None:
    arguments = ["--mcp", "--root", project]
    server = StdioServerParameters(command=program, args=arguments, env=dict(os.environ))
    for mode, revision in MODES.items():
        asyncio.run(asyncio.wait_for(drive(server, mode, revision), timeout=120))


if __name__ == "__main__":
    main(*sys.argv[1:])
