import { Context, Data, type Effect, type Redacted } from "effect"
import type { Caller } from "../Policy.ts"

/** The token is not one of ours. The caller sees the message, so keep the token out of it. */
export class InvalidToken extends Data.TaggedError("InvalidToken")<{
  readonly message: string
  /** For the log alone: what a claim had to be, and what it was. */
  readonly expected?: string | undefined
  readonly actual?: unknown
}> {}

/** Says who holds a bearer token. Give `McpHttp.make` your own as `verifier`. */
export class TokenVerifier extends Context.Service<
  TokenVerifier,
  {
    /** `InvalidToken` is answered with 401. Any other failure is logged, and answered with 503. */
    readonly verify: (token: Redacted.Redacted) => Effect.Effect<Caller["Service"], unknown>
  }
>()("kit/http/TokenVerifier") {}
