/** Each fixture is a dump of a database, with what its one client held when the server stopped. */
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { join } from "node:path"
import { Webhook } from "standardwebhooks"
import { SqlDatabase } from "#kit/database"
import { CHECKOUT, readText } from "../../support/cli.ts"
import { emptyDatabase, type Engine, layerAt, onEachEngine } from "../../support/database.ts"
import { accept } from "../protocol/support.ts"
import { until } from "../replicas/support.ts"
import { serveAt } from "./storedServer.ts"

const FOLDER = join(CHECKOUT, "fixtures/database/format-1")
const SECRET = "whsec_YSBmaXh0dXJlLCBhbmQgbm8gcmVhbCBzZWNyZXQgIzM="

/** A statement ends where the next begins at the start of a line. */
const statementsOf = (dump: string) => dump.split(/(?<=;)\n(?=[A-Z])/)

const restore = Effect.fnUntraced(function* (engine: Engine) {
  const url = yield* emptyDatabase(engine)
  const later = Date.now() + 3_600_000
  const dump = readText(FOLDER, `${engine}.sql`).replace(/"expiresAt":\d+/, `"expiresAt":${later}`)
  const schema = engine === "postgres" ? "public." : ""
  const statements = [
    ...statementsOf(dump).filter((it) => !/^(BEGIN TRANSACTION|COMMIT|PRAGMA)/.test(it)),
    ...["mcp_tasks", "mcp_results", "mcp_webhooks"].map(
      (table) => `UPDATE ${schema}${table} SET expires_at = ${later}`
    )
  ]
  yield* SqlDatabase.Database.use((sql) =>
    sql.withTransaction(Effect.forEach(statements, (it) => sql.unsafe(it).unprepared))
  ).pipe(Effect.provide(layerAt(url)))
  return url
})

onEachEngine("a stored database", (engine) => {
  it.live("opens whole for its owner, and for no other tenant", () =>
    Effect.gen(function* () {
      const held = JSON.parse(readText(FOLDER, `${engine}.json`))
      const { adaOf, callback, task } = yield* serveAt(yield* restore(engine))
      const [ada, stranger] = [yield* adaOf("acme"), yield* adaOf("other")]
      const { requestState, taskId } = held
      const getTask = ["tasks/get", { taskId }] as const
      const inputResponses = { sure: accept({ confirm: true }) }
      const buy = ["tools/call", { name: "buy", requestState, inputResponses }] as const
      const subscription = {
        name: "note.added",
        delivery: { ...callback.delivery, secret: SECRET }
      }

      const { events } = yield* ada.request("events/poll", {
        name: "note.added",
        cursor: held.eventCursor
      })
      expect(events).toMatchObject([{ data: { n: 1 } }, { data: { n: 2 } }])

      // The first had been delivered.
      const { headers, text } = yield* callback.next
      expect(new Webhook(SECRET).verify(text, headers)).toMatchObject({ data: { n: 2 } })
      yield* Effect.flip(stranger.request("events/unsubscribe", subscription))
      expect((yield* ada.request("events/subscribe", subscription))["id"]).toBe(held.subscriptionId)

      yield* task.gate.open
      const { result } = yield* until(ada.request(...getTask), ({ status }) => status !== "working")
      expect(result).toMatchObject({ structuredContent: { total: 41 } })
      expect(task.log).not.toContain("double")
      yield* Effect.flip(stranger.request(...getTask))

      expect(yield* ada.request(...buy)).toMatchObject({ structuredContent: { got: held.price } })
      yield* Effect.flip(stranger.request(...buy))

      const page = { cursor: held.pageCursor }
      expect((yield* stranger.callTool("read_more", page)).text).toContain("There is no page")
      expect((yield* ada.callTool("read_more", page)).text).toMatch(/word|the end/)
    })
  )
})
