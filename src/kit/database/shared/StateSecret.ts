/** Keeps the secret that seals `requestState` in the database, so that replicas need no setting for it. */
import { Cause, Effect, Layer } from "effect"
import { SecureRandom } from "effect/crypto"
import { SqlClient } from "effect/sql"
import { SharedSecret } from "../../internal/rounds.ts"
import type * as Server from "../../Server.ts"
import * as Migration from "../Migration.ts"
import { Database } from "../SqlDatabase.ts"

const createSecrets = Migration.make("0001_create_secrets", (sql) => [
  sql`CREATE TABLE mcp_secrets (name TEXT PRIMARY KEY, secret TEXT NOT NULL)`
])

const NAME = "requestState"

/** Its first use creates the table, so a server that remembers nothing can do with reading rights. */
const make = Effect.map(Database, (sql) => {
  let known: string | undefined
  const fetch = Effect.gen(function* () {
    yield* Migration.run("kit/secrets", [createSecrets])
    yield* sql`INSERT INTO mcp_secrets VALUES (${NAME}, ${SecureRandom.randomHexUnsafe(32)})
      ON CONFLICT DO NOTHING`
    const [row] = yield* sql<{
      secret: string
    }>`SELECT secret FROM mcp_secrets WHERE name = ${NAME}`
    return (known = row?.secret)
  }).pipe(
    Effect.provideService(SqlClient.SqlClient, sql),
    Effect.catch((error) =>
      Effect.as(
        Effect.logWarning("Cannot share a secret through the database", Cause.fail(error)),
        undefined
      )
    )
  )
  return Effect.suspend(() => (known === undefined ? fetch : Effect.succeed(known)))
})

/** Lets every replica open what `McpAsk.remember` has kept, where `MCP_STATE_SECRET` is not set. */
export const stateSecret = { layer: Layer.effect(SharedSecret, make) } satisfies Server.Extension
