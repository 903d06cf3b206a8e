/** A task as it is stored. Every later release must be able to read these forms. */
import { Record, type Schema } from "effect"
import type { McpSchema } from "effect/ai"
import type { Progress } from "../McpProgress.ts"
import type * as Policy from "../Policy.ts"

/** The call that a task stands for. */
export interface Call {
  /** The arguments, not yet decoded. */
  readonly input: unknown
  readonly caller: Policy.Caller["Service"]
  readonly surface: Policy.Call["surface"]
  /** What the client can be asked. */
  readonly capabilities: McpSchema.McpRequestContext["Service"]["clientCapabilities"]
}

export interface Question {
  readonly request: McpSchema.McpInputRequest
  /** The same in every run, so that an answer counts only for the question that it was given to. */
  readonly digest: string
  readonly answer?: unknown
  /** Nothing waits for it any more. It is kept because its key must never be used again. */
  readonly isWithdrawn?: boolean
}

/** How a task ended. A failure has been scrubbed, as that of any tool is. */
export type Outcome =
  | { readonly _tag: "Success"; readonly json?: unknown }
  | {
      readonly _tag: "Failed"
      readonly message: string
      readonly tag?: string | undefined
      readonly fields?: Schema.JsonObject | undefined
      /** The declared error, encoded. Only a caller in the server's own process receives it. */
      readonly error?: unknown
    }
  | { readonly _tag: "Forbidden"; readonly message: string; readonly scopes: ReadonlyArray<string> }
  | { readonly _tag: "InvalidParams"; readonly message: string }
  | { readonly _tag: "Internal" }
  | { readonly _tag: "Cancelled" }

export interface Task {
  readonly id: string
  readonly tool: string
  readonly call: Call
  readonly progress: Progress | undefined
  readonly questions: Readonly<Record<string, Question>>
  readonly outcome: Outcome | undefined
  /** The runs that began and did not end in good order, the current one included. */
  readonly runs: number
  /** Grows with each change. */
  readonly version: number
  readonly createdAt: number
  readonly updatedAt: number
  readonly expiresAt: number
}

export const STATUSES = ["working", "input_required", "completed", "failed", "cancelled"] as const

export const openQuestions = (task: Task): Record<string, McpSchema.McpInputRequest> =>
  Record.map(
    Record.filter(
      task.questions,
      ({ answer, isWithdrawn }) => answer === undefined && !isWithdrawn
    ),
    ({ request }) => request
  )

/** In MCP, a failure that the tool reports is a result, and only a defect counts as failed. */
const statusOf = (task: Task): (typeof STATUSES)[number] => {
  const { outcome } = task
  if (!outcome) return Record.isEmptyRecord(openQuestions(task)) ? "working" : "input_required"
  if (outcome._tag === "Cancelled") return "cancelled"
  return outcome._tag === "Internal" ? "failed" : "completed"
}

export const describeProgress = ({ message, progress, total }: Progress): string =>
  message ?? (total === undefined ? `${progress} done` : `${progress} of ${total} done`)

/** A young task is worth asking about often, and an old one is not. */
const pollInterval = (age: number): number => Math.round(Math.min(5000, Math.max(250, age / 10)))

/** The fields that the Tasks extension gives every task. */
export const summary = (task: Task) =>
  ({
    taskId: task.id,
    status: statusOf(task),
    ...(task.progress && !task.outcome && { statusMessage: describeProgress(task.progress) }),
    createdAt: new Date(task.createdAt).toISOString(),
    lastUpdatedAt: new Date(task.updatedAt).toISOString(),
    ttlMs: task.expiresAt - task.createdAt,
    pollIntervalMs: pollInterval(Date.now() - task.createdAt)
  }) satisfies Schema.JsonObject

export const goneTool = (task: Task): Outcome => ({
  _tag: "Failed",
  tag: "UnknownTool",
  message: `The server no longer has the tool ${task.tool}.`
})
