import { createMcpHandler, fromJsonSchema, McpServer } from "@modelcontextprotocol/server"
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { FetchHttpClient } from "effect/http"
import { McpHttpClient } from "../../../src/kit/testing/http/index.ts"

/** Answers in memory: no request leaves the process. */
const connect = (
  answer: (request: Request) => Promise<Response>,
  options?: McpHttpClient.Options
) =>
  McpHttpClient.connect("http://localhost/mcp", options).pipe(
    Effect.provide(FetchHttpClient.layer),
    Effect.provideService(FetchHttpClient.Fetch, (url, init) => answer(new Request(url, init)))
  )

const official = createMcpHandler(() => {
  const server = new McpServer({ name: "official", version: "1" })
  const properties = { city: { type: "string", "x-mcp-header": "City" } } as const
  server.registerTool(
    "echo",
    { inputSchema: fromJsonSchema({ type: "object", properties }) },
    (args) => ({ content: [{ type: "text", text: JSON.stringify(args) }] })
  )
  return server
})

it.live.each(["2025-11-25", "2026-07-28"] as const)("calls the official server on %s", (protocol) =>
  Effect.gen(function* () {
    const client = yield* connect((request) => official.fetch(request), { protocol })
    yield* client.listTools
    expect((yield* client.callTool("echo", { city: "Tromsø" })).text).toBe('{"city":"Tromsø"}')
  })
)

it.live("repeats the session and the agreed revision, and ends the session", () =>
  Effect.gen(function* () {
    const seen: Array<string> = []
    const answer = async ({ headers, method }: Request) =>
      seen.push(
        `${method} ${headers.get("mcp-session-id")} ${headers.get("mcp-protocol-version")}`
      ) > 1
        ? new Response(null, { status: 202 })
        : Response.json(
            { jsonrpc: "2.0", id: 1, result: { protocolVersion: "2025-06-18" } },
            { headers: { "mcp-session-id": "s1" } }
          )
    yield* Effect.scoped(connect(answer))
    expect(seen).toEqual(["POST null null", "POST s1 2025-06-18", "DELETE s1 2025-06-18"])
  })
)

it.live("gives a refusal's status and challenge as they were sent", () =>
  Effect.gen(function* () {
    const headers = { "www-authenticate": 'Bearer scope="a"' }
    const { error } = yield* Effect.flip(
      connect(async () => new Response("No", { status: 401, headers }))
    )
    expect(error).toMatchObject({ code: 401, data: { headers, body: "No" } })
  })
)

it.live("stops reading a response that has no end", () =>
  Effect.gen(function* () {
    const endless = async () =>
      new Response(new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(1000)) }))
    expect((yield* Effect.flip(connect(endless, { maxOutput: 10_000 }))).reason).toBe("Flooded")
  })
)
