"""Validates the server's messages against the protocol's own schemas, which clients enforce only
in part. usage: validate.py SERVER PROJECT SCHEMA_DIRECTORY
"""

import json
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

from jsonschema import Draft202012Validator

CALLS = json.loads(Path(__file__).with_name("calls.json").read_text())
STATELESS = "2026-07-28"
PREFIX = "io.modelcontextprotocol/"

# A method, its parameters, and the definition of its result. None stands for an error.
Exchange = tuple[str, dict[str, Any], str | None]


def exchanges(revision: str) -> list[Exchange]:
    client = {"capabilities": {}, "clientInfo": {"name": "validate", "version": "1"}}
    opening: list[Exchange] = [
        ("initialize", {"protocolVersion": revision, **client}, "InitializeResult"),
        ("ping", {}, "EmptyResult"),
    ]
    if revision >= STATELESS:
        opening = [("server/discover", {}, "DiscoverResult")]
    calls: list[Exchange] = [
        ("tools/call", {"name": call["name"], "arguments": call["arguments"]}, "CallToolResult")
        for call in CALLS
    ]
    return [
        *opening,
        ("tools/list", {}, "ListToolsResult"),
        ("resources/list", {}, "ListResourcesResult"),
        ("resources/templates/list", {}, "ListResourceTemplatesResult"),
        ("resources/read", {"uri": "nim://workspace"}, "ReadResourceResult"),
        ("resources/read", {"uri": "nim://module/shapes"}, "ReadResourceResult"),
        ("resources/read", {"uri": "nim://module/none"}, None),
        ("tools/call", {"name": "none"}, None),
        ("prompts/list", {}, None),
        *calls,
    ]


def validate(command: list[str], schema: Path) -> None:
    revision = schema.stem.removeprefix("mcp-")
    definitions = json.loads(schema.read_text())["$defs"]

    def check(definition: str, value: Any) -> None:
        wanted = {"$ref": f"#/$defs/{definition}", "$defs": definitions}
        Draft202012Validator(wanted).validate(value)

    meta: dict[str, Any] = {"progressToken": "progress"}
    if revision >= STATELESS:
        meta |= {PREFIX + "protocolVersion": revision, PREFIX + "clientCapabilities": {}}
    messages = 0
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
        assert server.stdin and server.stdout
        watchdog = threading.Timer(120, server.kill)
        watchdog.daemon = True
        watchdog.start()
        for number, (method, params, definition) in enumerate(exchanges(revision)):
            request = {"jsonrpc": "2.0", "id": number, "method": method}
            server.stdin.write(json.dumps(request | {"params": params | {"_meta": meta}}).encode())
            server.stdin.write(b"\n")
            server.stdin.flush()
            while "method" in (message := json.loads(server.stdout.readline())):
                check("ServerNotification", message)
                messages += 1
            messages += 1
            assert message["id"] == number, message
            check("JSONRPCResultResponse" if definition else "JSONRPCErrorResponse", message)
            if definition:
                check(definition, message["result"])
            for tool in message.get("result", {}).get("tools", []):
                Draft202012Validator.check_schema(tool["inputSchema"])
                Draft202012Validator.check_schema(tool["outputSchema"])
    assert server.returncode == 0
    print(f"schema of {revision}: {messages} messages are valid")


def main(program: str, project: str, directory: str) -> None:
    schemas = sorted(Path(directory).glob("mcp-*.json"))
    if not schemas:
        sys.exit(f"{directory} holds no mcp-REVISION.json")
    for schema in schemas:
        validate([program, "--mcp", "--root", project], schema)


if __name__ == "__main__":
    main(*sys.argv[1:])
