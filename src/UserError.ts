import { Data } from "effect"

/** An expected failure: shown as one message with its cause and its fix, and no stack trace. */
export class UserError extends Data.TaggedError("UserError")<{
  readonly message: string
  readonly fix?: string | undefined
  /** What a program that we ran printed, shown as it is. */
  readonly output?: string | undefined
}> {}
