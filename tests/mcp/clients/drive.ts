// Makes the calls of calls.json with the official TypeScript client.
// usage: node drive.ts SERVER PROJECT
//
// Once it has listed the tools, the client itself checks each result against its output schema.

import assert from "node:assert/strict";
import { Client, type ClientOptions } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import listed from "./calls.json" with { type: "json" };

interface Call {
  name: string;
  arguments: Record<string, unknown>;
  has?: string;
  fails?: string;
}

const calls: Call[] = listed;
const [command, project] = process.argv.slice(2);

async function drive(revision: string, options: ClientOptions): Promise<void> {
  const client = new Client({ name: "drive", version: "1" }, options);
  const env = process.env as Record<string, string>;
  await client.connect(new StdioClientTransport({ command, args: ["--mcp"], cwd: project, env }));
  // `auto` falls back to the handshake in silence.
  assert.equal(client.getNegotiatedProtocolVersion(), revision);
  const { tools } = await client.listTools();
  assert.deepEqual(new Set(tools.map((it) => it.name)), new Set(calls.map((it) => it.name)));
  for (const { has, fails, ...call } of calls) {
    const result = await client.callTool(call);
    const [content] = result.content;
    assert(content.type === "text");
    assert.equal(result.isError, fails !== undefined, content.text);
    assert(content.text.includes(has ?? `${fails}: `), content.text);
    if (fails === undefined) {
      assert.deepEqual(result.structuredContent, JSON.parse(content.text));
    }
  }
  for (const uri of ["nim://workspace", "nim://module/shapes"]) {
    const [contents] = (await client.readResource({ uri })).contents;
    assert("text" in contents && JSON.parse(contents.text).total > 0);
  }
  await client.close();
  console.log(`TypeScript client, ${revision}: ${calls.length} calls and 2 resources`);
}

await drive("2026-07-28", { versionNegotiation: { mode: "auto" } });
await drive("2025-11-25", {});
await drive("2025-06-18", { supportedProtocolVersions: ["2025-06-18"] });
