import { Effect, Predicate } from "effect"
import { UserError } from "./UserError.ts"

/** Turns a failure of the file system into a message. */
export const tryFiles = <A>(action: string, run: () => A): Effect.Effect<A, UserError> =>
  Effect.try({
    try: run,
    catch: (cause) =>
      cause instanceof UserError
        ? cause
        : new UserError({
            message: `Could not ${action}: ${Predicate.isError(cause) ? cause.message : cause}`
          })
  })
