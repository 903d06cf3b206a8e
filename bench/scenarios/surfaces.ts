import { execa } from "execa"
import { Agent, request } from "node:http"
import { join } from "node:path"
import { text } from "node:stream/consumers"
import { startHttp } from "../../test/support/http.ts"
import { interleave, rows, time } from "../measure.ts"
import type { Scenario } from "../Workbench.ts"

const CALLS = 3000
const IN_FLIGHT = 16
const TOOL = "current_time"
const ARGS = { timeZone: "Asia/Tokyo" }

interface Call {
  readonly path: string
  readonly headers?: Record<string, string>
  readonly body: unknown
}

const REST: Call = { path: `/api/tools/${TOOL}`, body: ARGS }
const RPC: Call = {
  path: "/rpc",
  body: { _tag: "Request", id: 1, tag: TOOL, payload: ARGS, headers: [] }
}
const MCP: Call = {
  path: "/mcp",
  headers: {
    accept: "application/json, text/event-stream",
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": TOOL
  },
  body: {
    jsonrpc: "2.0",
    id: 1,
    method: "tools/call",
    params: {
      name: TOOL,
      arguments: ARGS,
      _meta: {
        "io.modelcontextprotocol/protocolVersion": "2026-07-28",
        "io.modelcontextprotocol/clientCapabilities": {}
      }
    }
  }
}

const callsPerSecond = async (server: { url: string; token: string }, call: Call) => {
  const agent = new Agent({ keepAlive: true })
  const headers = {
    authorization: `Bearer ${server.token}`,
    "content-type": "application/json",
    ...call.headers
  }
  const send = () =>
    new Promise<string>((resolve, reject) => {
      const options = { method: "POST", agent, headers }
      request(new URL(call.path, server.url), options, (response) => resolve(text(response)))
        .on("error", reject)
        .end(JSON.stringify(call.body))
    })
  let left = CALLS
  const worker = async (): Promise<void> => {
    while (left-- > 0) {
      const reply = await send()
      if (!reply.includes("+09:00")) throw new Error(`${call.path} answered ${reply}`)
    }
  }
  const millis = await time(() => Promise.all(Array.from({ length: IN_FLIGHT }, worker)))
  agent.destroy()
  return CALLS / (millis / 1000)
}

/** The starter's tool on each surface. The peer is the same server's /mcp, or Node doing nothing. */
export const surfaces: Scenario = async (bench) => {
  const root = await bench.project("--with", "rest,rpc,cli")
  await bench.build(root)
  const node =
    (...args: Array<string>) =>
    () =>
      time(() => execa(process.execPath, args, { cwd: root }))
  const commands = await interleave(11, {
    ours: node("dist/cli.js", TOOL, "--time-zone", ARGS.timeZone),
    "empty Node process": node("--eval", "")
  })

  const env = { MCP_RATE_LIMIT: "0", MCP_LOG_LEVEL: "warn" }
  const server = await startHttp(join(root, "dist/http.js"), env)
  const { mcp, rest, rpc } = await interleave(3, {
    rest: () => callsPerSecond(server, REST),
    rpc: () => callsPerSecond(server, RPC),
    mcp: () => callsPerSecond(server, MCP)
  }).finally(server.stop)

  return [
    ...rows("One call from the command line", "ms", commands),
    ...rows("REST calls", "/s", { ours: rest, "our /mcp": mcp }),
    ...rows("RPC calls", "/s", { ours: rpc, "our /mcp": mcp })
  ]
}
