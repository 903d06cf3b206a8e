import { Context, Effect, Layer } from "effect"
import { SqlClient } from "effect/sql"
import { reasonOf } from "../../database/DatabaseError.ts"
import * as Migration from "../../database/Migration.ts"
import { asPostgres, Database } from "../../database/SqlDatabase.ts"
import type * as Server from "../../Server.ts"
import { Shared, type Store, StoreError } from "../RefreshTokens.ts"

const createTable = Migration.make("0001_create_refresh_tokens", (sql) => [
  sql`CREATE TABLE mcp_refresh_tokens (id TEXT PRIMARY KEY, sealed TEXT NOT NULL)`
])

const asStoreError = Effect.mapError((error: unknown) =>
  error instanceof StoreError ? error : new StoreError({ message: reasonOf(error) })
)

/** Its first use creates the table, so a server without a refresh token can do with reading rights. */
const onPostgres = (sql: SqlClient.SqlClient, local: Store): Store => ({
  read: (id) =>
    sql<{ sealed: string }>`SELECT sealed FROM mcp_refresh_tokens WHERE id = ${id}`.pipe(
      // It may be from before the server had this database.
      Effect.flatMap(([row]) =>
        row ? Effect.succeed(row.sealed) : Effect.orElseSucceed(local.read(id), () => undefined)
      ),
      asStoreError
    ),
  write: (id, text) =>
    sql`INSERT INTO mcp_refresh_tokens VALUES (${id}, ${text})
      ON CONFLICT (id) DO UPDATE SET sealed = ${text}`.pipe(Effect.asVoid, asStoreError),
  exclusively: <R>(id: string, work: Effect.Effect<void, StoreError, R>) => {
    const lock = sql`SELECT pg_advisory_xact_lock(hashtextextended(${id}, 0))::text`
    return Migration.run("kit/refreshTokens", [createTable]).pipe(
      Effect.provideService(SqlClient.SqlClient, sql),
      Effect.andThen(sql.withTransaction(Effect.andThen(lock, work))),
      // The caller's own transaction may roll back, and must not take the new token with it.
      Effect.updateContext(
        (context: Context.Context<R>) =>
          Context.omit(sql.transactionService)(context) as Context.Context<R>
      ),
      asStoreError
    )
  }
})

// The processes that share a SQLite file are on one machine, so its files serve them.
const make = Effect.map(
  Database,
  (sql) => (local: Store) => (asPostgres(sql) ? onPostgres(sql, local) : local)
)

/** Keeps the refresh tokens of imported APIs in PostgreSQL, so that replicas take turns with them. */
export const refreshTokens = { layer: Layer.effect(Shared, make) } satisfies Server.Extension
