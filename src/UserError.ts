import { Data } from "effect"

/** An expected failure: shown as one message with its cause and its fix, and no stack trace. */
export class UserError extends Data.TaggedError("UserError")<{
  readonly message: string
  readonly fix?: string | undefined
  /** What a program that we ran printed, shown as it is. */
  readonly output?: string | undefined
}> {}

const MAX_LISTED = 20

/** Indented lines for a message, cut short where they would bury it. */
export const listed = (entries: ReadonlyArray<string>): string => {
  const more = entries.length > MAX_LISTED ? [`and ${entries.length - MAX_LISTED} more`] : []
  return [...entries.slice(0, MAX_LISTED), ...more].map((entry) => `  ${entry}`).join("\n")
}
