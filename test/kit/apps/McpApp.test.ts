import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Schema } from "effect"
import { McpApps, Tool } from "effect/ai"
import { McpToolkit, type Server } from "#kit"
import { McpApp } from "#kit/apps"
import { McpHttp } from "#kit/http"
import { HttpHarness } from "#kit/http/testing"
import type { McpConnection } from "#kit/testing"
import { APPS_CAPABILITY } from "../../../src/kit/internal/seams.ts"
import { refusal, serve, serverOf } from "../serve.ts"

const URI = "ui://orders/view.html"
const WITH_APPS = { capabilities: { extensions: APPS_CAPABILITY } }

const Orders = Tool.make("list_orders", { success: Schema.Struct({ count: Schema.Int }) })
const listOrders = McpToolkit.handler(Orders, () => Effect.succeed({ count: 2 }))
const forView = McpToolkit.handler(
  Tool.make("for_view").annotate(McpApps.ToolUi, { visibility: ["app"] }),
  () => Effect.void
)

const items = (tool: McpToolkit.Handler = listOrders): Partial<Server.Server> => {
  const csp = { connectDomains: ["https://api.example.com"] }
  const orders = McpApp.make({ name: "orders", tool, view: "<head></head>", csp })
  return { tools: { tool, forView }, extensions: { apps: McpApp.extension({ orders }) } }
}

const names = (client: McpConnection.McpConnection) =>
  Effect.map(client.listTools, (tools) => tools.map(({ name }) => name).sort())

it.live.each(["2026-07-28", "2025-11-25", "2025-06-18"] as const)(
  "links a tool to its view on %s, and shows a view's own tools only to a client with Apps",
  (protocol) =>
    Effect.gen(function* () {
      const host = yield* serve(items(), { protocol, ...WITH_APPS })
      expect(yield* host.listTools).toMatchObject([
        { name: "for_view", _meta: { ui: { visibility: ["app"] } } },
        { name: "list_orders", _meta: { ui: { resourceUri: URI } } }
      ])
      expect(yield* host.readResource(URI)).toMatchObject([
        {
          mimeType: "text/html;profile=mcp-app",
          text: expect.stringContaining("list_orders"),
          _meta: { ui: { csp: { connectDomains: ["https://api.example.com"] } } }
        }
      ])
      expect((yield* host.callTool("for_view")).isError).toBe(false)

      const plain = yield* serve(items(), { protocol })
      expect(yield* names(plain)).toEqual(["list_orders"])
      expect((yield* plain.callTool("for_view")).text).toContain("not found")
      expect((yield* plain.callTool("list_orders")).text).toBe('{"count":2}')
    })
)

it.live("hides a view with its tool", () =>
  Effect.gen(function* () {
    const settings = ConfigProvider.fromUnknown({ MCP_EXCLUDE_TOOLS: "list_orders" })
    for (const client of [
      yield* serve(items({ ...listOrders, visible: () => false })),
      yield* Effect.provideService(serve(items()), ConfigProvider.ConfigProvider, settings)
    ]) {
      expect(yield* client.listResources).toEqual([])
      expect((yield* Effect.flip(client.readResource(URI))).message).toContain("not found")
    }
  })
)

it.live("asks for the tool's scopes, and runs the hook, before it gives out a view", () =>
  Effect.gen(function* () {
    const calls: Array<string> = []
    const tool = { ...listOrders, tool: Orders.annotate(McpToolkit.Scopes, ["orders:read"]) }
    const http = yield* HttpHarness.make(
      McpHttp.make({
        server: serverOf({
          ...items(tool),
          around: (next, { kind, name }) => (calls.push(`${kind} ${name}`), next)
        })
      })
    )
    const read = (scopes: ReadonlyArray<string>) =>
      Effect.flatMap(http.connect({ token: http.signIn({ scopes }) }), (client) =>
        client.readResource(URI)
      )

    expect((yield* Effect.flip(read([]))).message).toContain("orders:read")
    expect(yield* read(["orders:read"])).toHaveLength(1)
    expect(calls).toEqual(["resource orders", "resource orders"])
  })
)

it.live("refuses two views for one tool, and two apps of one name", () =>
  Effect.gen(function* () {
    const a = McpApp.make({ name: "a", tool: listOrders, view: "" })
    const start = (b: McpApp.McpApp) =>
      refusal({ extensions: { apps: McpApp.extension({ a, b }) } })

    expect(yield* start({ ...a, name: "b" })).toContain("list_orders can have one view")
    expect(yield* start({ ...a, tool: forView })).toMatch(/app.*\ba\b/)
  })
)
