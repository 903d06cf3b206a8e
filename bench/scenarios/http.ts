import { Record } from "effect"
import { join } from "node:path"
import { IN_FLIGHT, type Message, startServer } from "../httpClient.ts"
import { interleave, type Row, rows } from "../measure.ts"
import * as servers from "../servers.ts"
import { type Scenario, SDK, type Workbench } from "../Workbench.ts"

const message = (method: string, params: object, rest: Omit<Message, "body">): Message => ({
  body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
  ...rest
})

const CALL = message(
  "tools/call",
  {
    name: "lookup_0",
    arguments: { city: "Lisbon", limit: 5 },
    _meta: {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {}
    }
  },
  {
    headers: {
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": "tools/call",
      "mcp-name": "lookup_0"
    },
    expected: '"structuredContent":{"text":"Lisbon"}'
  }
)

const INITIALIZE = message(
  "initialize",
  { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } },
  { headers: {}, expected: '"serverInfo"' }
)

const ours = async (bench: Workbench): Promise<string> => {
  const root = join(await servers.ours(bench, 1), "../..")
  await bench.cli(["add-feature", "http", "--no-verify"], root)
  await bench.build(root)
  return join(root, "dist/http.js")
}

/** The SDK checks no token and logs nothing; ours does both, and counts the rate. */
const sdk = async (bench: Workbench): Promise<string> =>
  bench.write(
    await bench.peers(...SDK, "@modelcontextprotocol/node@2.1.2"),
    "http.js",
    `import { toNodeHandler } from "@modelcontextprotocol/node"
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server"
import { createServer } from "node:http"
import * as z from "zod"

const lookup = {
  description: "Look up city 0",
  inputSchema: z.object({ city: z.string(), limit: z.number().int().optional() }),
  outputSchema: z.object({ text: z.string() })
}
const handler = createMcpHandler(() => {
  const server = new McpServer({ name: "peer", version: "1.0.0" })
  server.registerTool("lookup_0", lookup, async ({ city: text }) => ({
    content: [{ type: "text", text: JSON.stringify({ text }) }],
    structuredContent: { text }
  }))
  return server
})
const http = createServer(toNodeHandler(handler)).listen(0, "127.0.0.1", () =>
  console.error(\`http://127.0.0.1:\${http.address().port}/mcp\`)
)
`
  )

export const http: Scenario = async (bench) => {
  const running = {
    ours: await startServer(await ours(bench)),
    SDK: await startServer(await sdk(bench))
  }
  try {
    const samples = await interleave(
      5,
      Record.map(running, (server) => () => server.load(CALL, 4000))
    )
    const column = (key: "perSecond" | "p99") =>
      Record.map(samples, (all) => all.map((sample) => sample[key]))
    return [
      ...rows(`Calls over HTTP, ${IN_FLIGHT} in flight`, "/s", column("perSecond")),
      ...rows(`Calls over HTTP, ${IN_FLIGHT} in flight, p99`, "ms", column("p99"))
    ]
  } finally {
    await Promise.all([running.ours.stop(), running.SDK.stop()])
  }
}

export const httpMemory: Scenario = async (bench) => {
  const server = await startServer(await ours(bench))
  const result: Array<Row> = []
  const grow = async (
    what: string,
    sent: Message,
    totals: ReadonlyArray<number>
  ): Promise<void> => {
    for (const [index, total] of totals.entries()) {
      await server.load(sent, total - (totals[index - 1] ?? 0))
      const measure = `Heap of the HTTP server after ${total.toLocaleString("en")} ${what}`
      result.push({ measure, unit: "MB", ours: await server.heapMegabytes() })
    }
  }
  try {
    await grow("calls", CALL, [10_000, 100_000])
    await grow("abandoned sessions", INITIALIZE, [5000, 20_000])
    return result
  } finally {
    await server.stop()
  }
}
