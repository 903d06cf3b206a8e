import { Effect } from "effect"
import { SqlError } from "effect/sql"
import { record } from "../internal/json.ts"
import { ToolRefusal, truncate } from "../ToolFailure.ts"
import { reasonOf } from "./DatabaseError.ts"

const refuse = (reason: string, hint: string) => ToolRefusal.refuse(reason, { hint })

/** PostgreSQL's `detail` quotes values, perhaps of another caller's row, so only names are taken. */
const refusalFor = (error: SqlError.SqlError, isDelete: boolean): ToolRefusal | undefined => {
  const { code, column, constraint, detail } = record(error.reason.cause)
  const [, kind, subject] = /^(.+?) constraint failed(?:: (.*))?/s.exec(reasonOf(error)) ?? []
  const columns =
    column ?? /^Key \((.+?)\)=/.exec(String(detail))?.[1] ?? subject?.replace(/[^\s,.]+\./g, "")

  if (code === "23505" || kind === "UNIQUE") {
    return refuse(
      `Another row already has this ${columns ?? "value"}.`,
      "Choose another value, or change that row instead."
    )
  }
  if (code === "23503" || kind === "FOREIGN KEY") {
    return isDelete
      ? refuse("Other rows still refer to this one.", "Delete or change those rows first.")
      : refuse(
          `${columns ?? "A value"} refers to a row that does not exist.`,
          "Use the key of an existing row, or create that row first."
        )
  }
  if (code === "23502" || kind === "NOT NULL")
    return refuse(`${columns} cannot be empty.`, "Give it a value.")
  if (error.reason._tag === "ConstraintError") {
    return refuse(
      `The values break a rule of the table: ${constraint ?? subject ?? reasonOf(error)}.`,
      "Change them so that the rule holds."
    )
  }
  // PostgreSQL's class 22 is a value that its column cannot hold.
  if (!/^22...$/.test(String(code))) return undefined
  return refuse(`A value does not fit its column: ${truncate(reasonOf(error))}.`, "Correct it.")
}

/**
 * Turns a broken constraint into a refusal that says what to do. Any other SQL error becomes a
 * defect, which is logged and hidden from the caller.
 *
 * @example
 * yield* Repository.refuseViolations(sql`INSERT INTO tags (name) VALUES (${name})`)
 */
export const refuseViolations = <A, E, R>(
  effect: Effect.Effect<A, E | SqlError.SqlError, R>,
  { isDelete = false }: { readonly isDelete?: boolean } = {}
): Effect.Effect<A, Exclude<E, SqlError.SqlError> | ToolRefusal, R> =>
  Effect.catch(
    effect,
    (error): Effect.Effect<never, Exclude<E, SqlError.SqlError> | ToolRefusal> => {
      if (!SqlError.isSqlError(error)) return Effect.fail(error as Exclude<E, SqlError.SqlError>)
      const refusal = refusalFor(error, isDelete)
      return refusal ? Effect.fail(refusal) : Effect.die(error)
    }
  )
