import { Record } from "effect"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { type HttpServer, type Message, stateless, withServer } from "../httpClient.ts"
import { column, IN_FLIGHT, interleave, load, type Row, rows } from "../measure.ts"
import * as servers from "../servers.ts"
import { type Scenario, SDK_HTTP, type Workbench } from "../Workbench.ts"

type Call = () => Promise<unknown>

const RESULT = '"structuredContent":{"text":"'
const lookup = (city: string) => ({ name: "lookup_0", arguments: { city, limit: 5 } })

const INITIALIZE: Message = {
  body: {
    jsonrpc: "2.0",
    id: 0,
    method: "initialize",
    params: {
      protocolVersion: "2025-11-25",
      capabilities: {},
      clientInfo: { name: "bench", version: "1" }
    }
  }
}

const statelessCall = (server: HttpServer, city: string): Call => {
  const message = stateless("tools/call", lookup(city))
  return () => server.post(message, RESULT)
}

const sessionCall = async (server: HttpServer): Promise<Call> => {
  const opened = (await server.open(INITIALIZE)).resume()
  const headers = {
    "mcp-protocol-version": "2025-11-25",
    "mcp-session-id": String(opened.headers["mcp-session-id"])
  }
  await server.post({ headers, body: { jsonrpc: "2.0", method: "notifications/initialized" } }, "")
  let id = 0
  const params = lookup("Lisbon")
  return () =>
    server.post(
      { headers, body: { jsonrpc: "2.0", id: ++id, method: "tools/call", params } },
      RESULT
    )
}

const ourServer = async (bench: Workbench): Promise<string> =>
  join(await servers.ours(bench, 1, "--with", "http"), "../http.js")

const compareRunning = async (
  how: string,
  running: Readonly<Record<"ours" | "SDK", HttpServer>>
) => {
  const compare = async (label: string, count: number, calls: Record<"ours" | "SDK", Call>) => {
    const samples = await interleave(
      7,
      Record.map(calls, (call) => () => load(count, call))
    )
    const measure = `Calls ${how}, ${IN_FLIGHT} in flight, ${label}`
    return [
      ...rows(measure, "/s", column(samples, "perSecond")),
      ...rows(`${measure}: p99`, "ms", column(samples, "p99"))
    ]
  }
  const calling = (city: string) => Record.map(running, (server) => statelessCall(server, city))
  return [
    ...(await compare("small", 4000, calling("Lisbon"))),
    ...(await compare("100 kB", 300, calling("x".repeat(100_000)))),
    ...(await compare("in a session", 4000, {
      ours: await sessionCall(running.ours),
      SDK: await sessionCall(running.SDK)
    }))
  ]
}

const compareCalls = (how: string, files: Readonly<Record<"ours" | "SDK", string>>) =>
  withServer(files.ours, (ours) =>
    withServer(files.SDK, (SDK) => compareRunning(how, { ours, SDK }))
  )

export const http: Scenario = async (bench) => {
  const files = { ours: await ourServer(bench), SDK: await servers.sdkHttp(bench) }
  const firstCall = (file: string) => () => {
    const start = performance.now()
    return withServer(file, async (server) => {
      await statelessCall(server, "Lisbon")()
      return performance.now() - start
    })
  }
  return [
    ...rows(
      "Spawn to first call over HTTP",
      "ms",
      await interleave(9, Record.map(files, firstCall))
    ),
    ...(await compareCalls("over HTTP", files))
  ]
}

/** `dist/fetch.js` behind the adapter for Node that the peer uses too. */
export const mounted: Scenario = async (bench) => {
  const handler = join(await servers.ours(bench, 1, "--with", "fetch"), "../fetch.js")
  const app = `import { toNodeHandler } from "@modelcontextprotocol/node"
import mcp from ${JSON.stringify(pathToFileURL(handler).href)}
const listener = toNodeHandler({ fetch: (request) => mcp.fetch(request) })
${servers.LISTEN}`
  return compareCalls("of a mounted server", {
    ours: bench.write(await bench.peers(...SDK_HTTP), "mounted.js", app),
    SDK: await servers.sdkHttp(bench)
  })
}

export const httpMemory: Scenario = async (bench) =>
  withServer(await ourServer(bench), async (server) => {
    const result: Array<Row> = []
    const grow = async (what: string, call: Call, totals: ReadonlyArray<number>): Promise<void> => {
      for (const [index, total] of totals.entries()) {
        await load(total - (totals[index - 1] ?? 0), call)
        const measure = `Heap of the HTTP server after ${total.toLocaleString("en")} ${what}`
        result.push({ measure, unit: "MB", ours: await server.heapMegabytes() })
      }
    }
    await grow("calls", statelessCall(server, "Lisbon"), [10_000, 100_000])
    await grow("abandoned sessions", () => server.post(INITIALIZE, '"serverInfo"'), [5000, 20_000])
    return result
  })
