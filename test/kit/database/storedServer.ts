/** The server that wrote fixtures/database. Its names must stay as they are. */
import { Effect, Layer, Random, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpAsk, McpToolkit } from "#kit"
import { stateSecret } from "#kit/database/shared"
import { EventHub, McpEvents } from "#kit/events"
import { HttpHarness } from "#kit/http/testing"
import { PageStore, Paging, readMore } from "#kit/paging"
import { SqlPageStore } from "#kit/paging/sql"
import { Webhooks } from "#kit/webhooks"
import { SqlWebhookStore } from "#kit/webhooks/sql"
import { FakeCallback } from "#kit/webhooks/testing"
import { tempDir } from "../../support/cli.ts"
import { layerAt } from "../../support/database.ts"
import { noteAdded } from "../events/support.ts"
import { asking } from "../protocol/support.ts"
import { replicaAt } from "../replicas/support.ts"
import { gated, withTasks } from "../tasks/support.ts"

const long = McpToolkit.handler(Tool.make("long", { success: Schema.String }), () =>
  Effect.succeed(`${"word ".repeat(300)}the end`)
)

const buy = asking(
  "buy",
  Effect.tap(McpAsk.remember("price", Schema.Int, Random.nextIntBetween(1, 1e6)), (price) =>
    McpAsk.confirm(String(price), { key: "sure" })
  )
)

export const serveAt = Effect.fnUntraced(function* (url: string) {
  const { report, ...task } = gated()
  const callback = yield* FakeCallback.make()
  const replica = yield* replicaAt(url)
  const server = withTasks({
    tools: { buy, long, readMore, report },
    services: {
      EventHub,
      SqlWebhookStore,
      Pages: { key: PageStore.key, layer: SqlPageStore.layer().pipe(Layer.provide(layerAt(url))) }
    },
    extensions: {
      events: McpEvents.extension({ noteAdded }),
      paging: Paging.extension(),
      stateSecret
    }
  })
  const routes = { webhooks: Webhooks.routes({ noteAdded }, { network: callback.options.network }) }
  const env = { MCP_RESULT_LIMIT: "1000", MCP_STATE_TTL: "999999999", MCP_WEBHOOK_STORE: tempDir() }
  const http = yield* replica.run(HttpHarness.make({ server, routes }, { env }))
  const adaOf = (tenant: string) =>
    http.connect({
      token: http.signIn({ id: "ada", claims: { iss: "https://id.example", tenant } }),
      protocol: "2026-07-28",
      capabilities: { elicitation: {}, extensions: { "io.modelcontextprotocol/tasks": {} } }
    })
  return { ...replica, adaOf, callback, task }
})
