import type { PgPoolConfig } from "@effect/sql-pg/PgClient"
import { Clock, Context, Effect, Layer, Option, type Scope } from "effect"
import { MessageStorage, Sharding } from "effect/cluster"
import { SqlClient } from "effect/sql"
import * as Runner from "../../database/cluster/Runner.ts"
import { Changes } from "../../database/shared/Changes.ts"
import { asPostgres, Database } from "../../database/SqlDatabase.ts"
import type { Deliverer, Store } from "../WebhookStore.ts"
import { deliverPart } from "./deliverPart.ts"
import { importFiles } from "./importFiles.ts"
import { fromRow, migrate, nameOf, partOf, PARTS, type Row, toRow } from "./table.ts"

/** Any number, as long as every release uses the same. */
const CALLER_LOCKS = 723_683_752

const makeStore = (sql: SqlClient.SqlClient, changes: Changes["Service"]): Store => {
  const announce = (id: string) => changes.announce(nameOf(partOf(id)))
  const now = Clock.currentTimeMillis
  return {
    get: Effect.fnUntraced(function* (id) {
      const [row] = yield* sql<Row>`
        SELECT * FROM mcp_webhooks WHERE id = ${id} AND expires_at > ${yield* now}`
      return row && fromRow(row)
    }),
    urlsOf: Effect.fnUntraced(function* (owner) {
      const rows = yield* sql<{ url: string }>`
        SELECT url FROM mcp_webhooks WHERE caller = ${owner} AND expires_at > ${yield* now}`
      return rows.map(({ url }) => url)
    }),
    exclusively: (owner, change) => {
      // A transaction on SQLite runs alone anyway.
      const lock = sql.onDialectOrElse({
        pg: () => sql`SELECT pg_advisory_xact_lock(${CALLER_LOCKS}, hashtext(${owner}))::text`,
        orElse: () => Effect.void
      })
      return sql.withTransaction(Effect.andThen(lock, change))
    },
    put: Effect.fnUntraced(function* (subscription) {
      const row = toRow(subscription, yield* now)
      yield* sql`DELETE FROM mcp_webhooks WHERE id = ${row.id} AND expires_at <= ${row.saved_at}`
      yield* sql`
        INSERT INTO mcp_webhooks ${sql.insert(row)} ON CONFLICT (id) DO UPDATE
        SET caller = excluded.caller, subscription = excluded.subscription,
          expires_at = excluded.expires_at,
          saved_at = excluded.saved_at, revision = excluded.revision`
      yield* announce(row.id)
    }),
    remove: (id) => Effect.andThen(sql`DELETE FROM mcp_webhooks WHERE id = ${id}`, announce(id))
  }
}

/** Any replica answers requests from the table. Each part of it is a singleton of the cluster. */
export const open = Effect.fnUntraced(function* (
  deliverer: Deliverer,
  folder: string
): Effect.fn.Return<Store, { readonly message: string }, Scope.Scope> {
  const sql = Option.getOrUndefined(yield* Effect.serviceOption(Database))
  if (sql === undefined) {
    const message = "SqlWebhookStore needs the Database. Export it from src/services/index.ts."
    return yield* Effect.fail({ message })
  }
  const pool: PgPoolConfig | undefined = asPostgres(sql)?.config
  if (pool?.maxConnections === 1) {
    const message =
      "Webhooks keep one connection for themselves, so set maxConnections to 2 or more."
    return yield* Effect.fail({ message })
  }
  const startedAt = yield* Clock.currentTimeMillis
  const services = yield* Layer.mergeAll(Changes.layer, Runner.layer("mcp_webhook")).pipe(
    Layer.provide(MessageStorage.layerNoop),
    Layer.provideMerge(Layer.succeed(SqlClient.SqlClient, sql)),
    Layer.build
  )
  yield* Effect.gen(function* () {
    yield* migrate
    yield* importFiles(folder, deliverer.bind)
    const { registerSingleton } = yield* Sharding.Sharding
    for (let part = 0; part < PARTS; part++) {
      yield* registerSingleton(nameOf(part), deliverPart(part, deliverer, startedAt))
    }
  }).pipe(Effect.provideContext(services))
  return makeStore(sql.withoutTransforms(), Context.get(services, Changes))
})
