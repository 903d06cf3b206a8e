import { Record, Schema } from "effect"
import type { Public } from "./internal/encoding.ts"

/** What an agent should do next after a failure. */
export const Remediation = Schema.Struct({
  hint: Schema.String,
  suggestedTool: Schema.optionalKey(Schema.String),
  suggestedArgs: Schema.optionalKey(Schema.JsonObject)
})

export type Remediation = typeof Remediation.Type

/** The fields of a declared failure: spread them into your own `Schema.TaggedError`. */
export const fields = { message: Schema.String, remediation: Remediation }

/**
 * Marks fields of a tagged failure as safe to send. A typed client then fails with that class, in
 * place of `ToolFailed`. Without this, only a failure's tag and message leave the process.
 *
 * @example
 * class NoteLocked extends Schema.TaggedError<NoteLocked>()("NoteLocked", {
 *   message: Schema.String,
 *   lockedBy: Schema.String,
 *   ...ToolFailure.publicFields({ until: Schema.Date })
 * }) {}
 */
export const publicFields = <const Fields extends Readonly<Record<string, Schema.Top>>>(
  own: Fields
): { readonly [Key in keyof Fields]: Fields[Key] & Public } =>
  // A copy, since others use the same schema.
  Record.map(own, (schema) =>
    Object.assign(schema.rebuild(schema.ast), { "~public": true })
  ) as never

/**
 * Folds the remediation into the text, since a failure's `message` is all that reaches the agent.
 */
export const message = (text: string, remediation: Remediation): string => {
  const { hint, suggestedArgs, suggestedTool } = remediation
  const withArgs = suggestedArgs === undefined ? "" : ` with ${JSON.stringify(suggestedArgs)}`
  const next = suggestedTool === undefined ? "" : `Try ${suggestedTool}${withArgs}.`
  return [text, hint, next].filter((part) => part !== "").join(" ")
}

/** Shortens a value that a message echoes, without splitting a surrogate pair. */
export const truncate = (value: string, limit = 200): string =>
  value.length <= limit ? value : `${value.slice(0, limit).replace(/[\uD800-\uDBFF]$/, "")}…`

/**
 * The usual way for a tool to return an error: a reason, and what the agent should do next.
 * Declare it in `Tool.make` with `failure: ToolRefusal`.
 *
 * @example
 * return yield* ToolRefusal.refuse(`There is no note ${id}.`, {
 *   hint: "Look up its id first.",
 *   suggestedTool: "list_notes"
 * })
 */
export class ToolRefusal extends Schema.TaggedError<ToolRefusal>()("ToolRefusal", fields) {
  /** Makes a refusal whose text has the reason, the hint and any suggested call. */
  static refuse(reason: string, remediation: Remediation): ToolRefusal {
    return new ToolRefusal({ message: message(reason, remediation), remediation })
  }
}
