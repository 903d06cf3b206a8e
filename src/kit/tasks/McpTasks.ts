import { Clock, Context, Effect, Layer, Schema } from "effect"
import { McpSchema, type Tool } from "effect/ai"
import { SqlClient } from "effect/sql"
import { Database } from "../database/SqlDatabase.ts"
import { Deferral } from "../internal/seams.ts"
import type * as Server from "../Server.ts"
import type * as Surface from "../Surface.ts"
import * as ToolJsonSchema from "../ToolJsonSchema.ts"
import { adapt } from "./protocol.ts"
import { operations } from "./remote.ts"
import * as Tasks from "./Tasks.ts"
import { Pending } from "./wait.ts"

const isTask = (tool: Tool.Any): boolean => Context.get(tool.annotations, Deferral) !== undefined

/** Clients refuse a result that does not fit the output schema, and a call may end before its task. */
const allowPending = (tool: Tool.Any): Tool.Any => {
  if (!isTask(tool)) return tool
  const success = tool.successSchema as Schema.Top
  const hasSchema = success !== McpSchema.CallToolResult && ToolJsonSchema.output(success)
  return hasSchema ? tool.setSuccess(Schema.Union([success, Pending])) : tool
}

const start = ({ name, tools }: Server.Server) =>
  Layer.effect(
    Tasks.Tasks,
    Tasks.make(
      name,
      Object.values(tools).filter(({ tool }) => isTask(tool))
    ).pipe(
      Effect.provideServiceEffect(SqlClient.SqlClient, Database),
      // Locks expire in real time, also in a test that has a clock of its own.
      Effect.provideService(Clock.Clock, Clock.Clock.defaultValue())
    )
  )

/**
 * Runs the server's tasks, and serves them on every surface. It keeps them in the project's database. Export `waitForTask` and
 * `cancelTask` from src/tools/index.ts too.
 *
 * @example
 * export const tasks = McpTasks.extension()
 */
export const extension = (): Surface.Extension<Database> => ({
  start,
  adapt,
  operations,
  annotate: allowPending
})
