/** Passes `McpNotify.resourceUpdated` on to the other processes that use the database. */
import { Cause, Effect, Layer, Option, Schema } from "effect"
import { McpServer } from "effect/ai"
import { SecureRandom } from "effect/crypto"
import { SqlClient } from "effect/sql"
import { UpdateRelay } from "../../internal/seams.ts"
import type * as Server from "../../Server.ts"
import { Database } from "../SqlDatabase.ts"
import { Changes } from "./Changes.ts"
import * as SharedLog from "./SharedLog.ts"

/** No event can have this name. */
const NAME = "resource updates"
const RETENTION = { count: 10_000, bytes: 4 * 1024 * 1024 }

const Update = Schema.fromJsonString(Schema.Struct({ uri: Schema.String, origin: Schema.String }))

const make = Effect.gen(function* () {
  const sql = yield* SqlClient.SqlClient
  const { notifications } = yield* McpServer.McpServer
  const tell = (uri: string) => notifications["notifications/resources/updated"]({ uri })
  const changes = yield* Changes
  const log = SharedLog.make(sql, changes, NAME, RETENTION)
  const origin = SecureRandom.randomHexUnsafe(8)

  // The first update creates the table, so a server that sends none can do with reading rights.
  let hasTable = false
  const findTable = Effect.gen(function* () {
    hasTable ||=
      (yield* sql.onDialectOrElse({
        pg: () => sql`SELECT 1 WHERE to_regclass('mcp_log') IS NOT NULL`,
        orElse: () => sql`SELECT 1 FROM sqlite_schema WHERE name = 'mcp_log'`
      })).length > 0
    return hasTable
  })

  let cursor = (yield* findTable) ? yield* log.latest : SharedLog.START
  const catchUp = Effect.gen(function* () {
    let hasMore = yield* findTable
    while (hasMore) {
      const page = yield* log.read(cursor, 256)
      for (const { text } of page.rows) {
        const update = yield* Effect.option(Schema.decodeEffect(Update)(text))
        if (Option.isSome(update) && update.value.origin !== origin) yield* tell(update.value.uri)
      }
      ;({ cursor, hasMore } = page)
    }
  })
  yield* Effect.forkScoped(changes.follow(NAME, catchUp))

  const store = Effect.fnUntraced(
    function* (uri: string) {
      if (!hasTable) yield* Effect.provideService(SharedLog.migrate, SqlClient.SqlClient, sql)
      hasTable = true
      yield* log.append(JSON.stringify({ uri, origin }))
    },
    Effect.catch((error) =>
      Effect.logWarning("Cannot tell the other processes of an updated resource", Cause.fail(error))
    )
  )
  // A client that was told before the commit would read the old content.
  return (uri: string) => sql.afterCommit(Effect.andThen(tell(uri), store(uri)))
})

/** Makes a resource's subscribers hear of an update in whichever process it happened. */
export const resourceUpdates = {
  layer: Layer.effect(UpdateRelay, make).pipe(
    Layer.provide(Changes.layer),
    Layer.provide(Layer.effect(SqlClient.SqlClient, Database))
  )
} satisfies Server.Extension
