/** The table of tasks. Any replica answers from it, whichever one runs the task. */
import { Effect, Record } from "effect"
import { SecureRandom } from "effect/crypto"
import { SqlClient, type SqlError, type Statement } from "effect/sql"
import type { DatabaseError } from "../database/DatabaseError.ts"
import * as Migration from "../database/Migration.ts"
import { Caller } from "../Policy.ts"
import type { Settings } from "./settings.ts"
import type { Call, Task } from "./Task.ts"

const migrations = [
  Migration.make("0001_tasks", (sql) => [
    sql`CREATE TABLE mcp_tasks (
      id TEXT PRIMARY KEY, server TEXT NOT NULL, caller_id TEXT NOT NULL, tool TEXT NOT NULL,
      request TEXT NOT NULL, progress TEXT, questions TEXT, outcome TEXT, execution TEXT,
      runs INTEGER NOT NULL DEFAULT 0, version INTEGER NOT NULL DEFAULT 0,
      created_at DOUBLE PRECISION NOT NULL, updated_at DOUBLE PRECISION NOT NULL,
      expires_at DOUBLE PRECISION NOT NULL)`,
    sql`CREATE INDEX mcp_tasks_unfinished ON mcp_tasks (server, caller_id) WHERE outcome IS NULL`,
    sql`CREATE INDEX mcp_tasks_expiry ON mcp_tasks (server, expires_at)`
  ])
]

interface Row {
  readonly id: string
  readonly tool: string
  readonly request: string
  readonly progress: string | null
  readonly questions: string | null
  readonly outcome: string | null
  readonly runs: number
  readonly version: number
  readonly created_at: number
  readonly updated_at: number
  readonly expires_at: number
}

const fromRow = (row: Row): Task => ({
  id: row.id,
  tool: row.tool,
  call: JSON.parse(row.request),
  progress: row.progress ? JSON.parse(row.progress) : undefined,
  questions: row.questions ? JSON.parse(row.questions) : {},
  outcome: row.outcome ? JSON.parse(row.outcome) : undefined,
  runs: row.runs,
  version: row.version,
  createdAt: row.created_at,
  updatedAt: row.updated_at,
  expiresAt: row.expires_at
})

type Query<A> = Effect.Effect<A, SqlError.SqlError>
export type Changes = Partial<Pick<Task, "progress" | "questions" | "outcome">>

/** To all of these, a task that has expired is gone, even if its row is still there. */
export interface TaskStore {
  /** Gives `undefined` if the caller has too many unfinished tasks. */
  readonly create: (tool: string, call: Call) => Query<Task | undefined>
  readonly get: (id: string) => Query<Task | undefined>
  /** Changes only an unfinished task, and with `version`, only if that is still its version. */
  readonly update: (id: string, changes: Changes, version?: number) => Query<Task | undefined>
  /** Begins a run. The first workflow execution to ask gets the task for good. */
  readonly claim: (id: string, execution: string) => Query<Task | undefined>
  /** Ends a run that was stopped in good order. */
  readonly pause: (id: string) => Query<unknown>
  readonly versions: (ids: ReadonlyArray<string>) => Query<ReadonlyMap<string, number>>
  readonly hasUnfinished: Query<boolean>
  /** Those whose process ended between storing them and starting them. */
  readonly neverStarted: Query<ReadonlyArray<{ readonly id: string }>>
  readonly expired: Query<ReadonlyArray<{ readonly id: string; readonly execution: string | null }>>
  readonly remove: (ids: ReadonlyArray<string>) => Query<unknown>
}

const ID = /^[0-9a-f]{32}$/
/** Time for the process that holds a task to act on it first. */
const GRACE_MILLIS = 5000
const BATCH = 500

/** Several servers can share a database, and each sees only the tasks under its own name. */
export const make = Effect.fnUntraced(function* (
  server: string,
  { limit, ttlMillis }: Settings
): Effect.fn.Return<TaskStore, DatabaseError, SqlClient.SqlClient> {
  const sql = yield* SqlClient.SqlClient
  yield* Migration.run("kit/tasks", migrations)

  const openedAt = Date.now()
  const isLive = () => sql`server = ${server} AND expires_at > ${Date.now()}`
  const isUnfinished = () => sql`outcome IS NULL AND ${isLive()}`
  const one = (statement: () => Statement.Statement<Row>) =>
    Effect.map(Effect.suspend(statement), ([row]) => row && fromRow(row))

  const insert = (tool: string, call: Call) =>
    one(() => {
      const now = Date.now()
      const owner = Caller.ownerOf(call.caller)
      return sql`
        INSERT INTO mcp_tasks (id, server, caller_id, tool, request, created_at, updated_at, expires_at)
        SELECT ${SecureRandom.randomHexUnsafe(16)}, ${server}, ${owner}, ${tool},
          ${JSON.stringify(call)}, ${now}, ${now}, ${now + ttlMillis}
        WHERE (SELECT COUNT(*) FROM mcp_tasks WHERE caller_id = ${owner} AND ${isUnfinished()}) < ${limit}
        RETURNING *`
    })

  return {
    create: (tool, call) =>
      sql.onDialectOrElse({
        // Without the lock, calls that arrive together would each count the others out.
        pg: () =>
          sql`SELECT pg_advisory_xact_lock(hashtextextended(${call.caller.id}, 0))::text`.pipe(
            Effect.andThen(insert(tool, call)),
            sql.withTransaction
          ),
        orElse: () => insert(tool, call)
      }),
    get: (id) =>
      ID.test(id)
        ? one(() => sql`SELECT * FROM mcp_tasks WHERE id = ${id} AND ${isLive()}`)
        : Effect.undefined,
    update: (id, changes, version) =>
      one(() => {
        const now = Date.now()
        const given = Record.filter(changes as Record<string, unknown>, (it) => it !== undefined)
        const columns = Record.map(given, (value) => JSON.stringify(value))
        const set = sql.update({ ...columns, updated_at: now, expires_at: now + ttlMillis })
        const isCurrent = sql.and(version === undefined ? [] : [sql`version = ${version}`])
        return sql`UPDATE mcp_tasks SET ${set}, version = version + 1
          WHERE id = ${id} AND ${isUnfinished()} AND ${isCurrent} RETURNING *`
      }),
    claim: (id, execution) =>
      one(
        () => sql`UPDATE mcp_tasks SET execution = ${execution}, runs = runs + 1
          WHERE id = ${id} AND ${isUnfinished()} AND (execution IS NULL OR execution = ${execution})
          RETURNING *`
      ),
    pause: (id) => sql`UPDATE mcp_tasks SET runs = runs - 1 WHERE id = ${id}`,
    versions: (ids) =>
      Effect.map(
        sql<Pick<Row, "id" | "version">>`
          SELECT id, version FROM mcp_tasks WHERE ${sql.in("id", ids)} AND ${isLive()}`.unprepared,
        (rows) => new Map(rows.map(({ id, version }) => [id, version]))
      ),
    hasUnfinished: Effect.map(
      Effect.suspend(() => sql`SELECT 1 FROM mcp_tasks WHERE ${isUnfinished()} LIMIT 1`),
      (rows) => rows.length > 0
    ),
    neverStarted: Effect.suspend(
      () => sql<Pick<Row, "id">>`SELECT id FROM mcp_tasks WHERE ${isUnfinished()}
        AND execution IS NULL AND created_at <= ${Math.max(openedAt, Date.now() - GRACE_MILLIS)} LIMIT ${BATCH}`
    ),
    expired: Effect.suspend(
      () => sql<{ id: string; execution: string | null }>`SELECT id, execution FROM mcp_tasks
        WHERE server = ${server} AND expires_at <= ${Date.now()}
        AND (outcome IS NOT NULL OR expires_at < ${Date.now() - GRACE_MILLIS}) LIMIT ${BATCH}`
    ),
    remove: (ids) => sql`DELETE FROM mcp_tasks WHERE ${sql.in("id", ids)}`.unprepared
  }
})
