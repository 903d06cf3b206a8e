import { Clock, Effect, Option, Schema } from "effect"
import { SecureRandom } from "effect/crypto"
import { EventsError } from "../events/EventsError.ts"
import type { DeliveryError } from "../events/Wire.ts"
import type { Post, Send } from "./Sender.ts"
import * as Signature from "./Signature.ts"

const MAX_URL_LENGTH = 2048
/** For each caller and host, so that nobody can use this server to flood another. */
const MAX_FAILURES = 20
const WINDOW_MILLIS = 60_000

/** The callback URL in its normal form. */
export const parseUrl = (
  text: string,
  exemptOrigins: ReadonlyArray<string>
): Effect.Effect<string, EventsError> => {
  const refuse = (flaw: string) =>
    Effect.fail(EventsError.of("InvalidParams", `delivery.url ${flaw}.`))
  if (text.length > MAX_URL_LENGTH) return refuse(`has more than ${MAX_URL_LENGTH} characters`)
  if (!URL.canParse(text)) return refuse("is not a URL")
  const url = new URL(text)
  if (url.protocol !== "https:" && !exemptOrigins.includes(url.origin)) {
    return refuse("must be https, unless its origin is in the server's MCP_WEBHOOK_EXEMPT_ORIGINS")
  }
  if (url.username !== "" || url.password !== "") return refuse("cannot hold a user or password")
  return Effect.succeed(url.href)
}

export const messageId = (type: string): string => `msg_${type}_${SecureRandom.randomHexUnsafe(16)}`

const explanations: Record<DeliveryError, string> = {
  connection_refused: "it could not be reached, or its address is not public",
  timeout: "it did not answer in time",
  tls_error: "its TLS certificate or handshake was refused",
  http_4xx: "it answered with a redirect or a 4xx status",
  http_5xx: "it answered with a 5xx status",
  challenge_failed: "it did not echo the challenge"
}

const decodeEcho = Schema.decodeUnknownOption(
  Schema.fromJsonString(Schema.Struct({ challenge: Schema.String }))
)

/** Asks a callback whether it wants deliveries. */
export type Verify = (
  owner: string,
  post: Omit<Post, "messageId" | "body">
) => Effect.Effect<void, EventsError>

export const makeVerify = (send: Send): Verify => {
  const failures = new Map<string, number>()
  let windowEnd = 0

  return Effect.fnUntraced(function* (owner, post) {
    const now = yield* Clock.currentTimeMillis
    if (now >= windowEnd) {
      failures.clear()
      windowEnd = now + WINDOW_MILLIS
    }
    const key = `${new URL(post.url).hostname} ${owner}`
    if ((failures.get(key) ?? 0) >= MAX_FAILURES) {
      const data = { limit: "verification", max: MAX_FAILURES, retryAfterMs: windowEnd - now }
      const message = "Too many callbacks on this host failed verification. Try again in a minute."
      return yield* EventsError.of("ResourceExhausted", message, data)
    }

    const challenge = SecureRandom.randomHexUnsafe(24)
    const body = { type: "verification", challenge }
    const reason = yield* Effect.match(send({ ...post, messageId: messageId(body.type), body }), {
      onFailure: (failure) => failure.reason,
      onSuccess: (reply) =>
        Option.exists(decodeEcho(reply), (echo) => Signature.isSame(echo.challenge, challenge))
          ? undefined
          : ("challenge_failed" as const)
    })
    if (reason === undefined) return
    failures.set(key, (failures.get(key) ?? 0) + 1)
    const message = `The callback was not verified: ${explanations[reason]}.`
    return yield* EventsError.of("CallbackEndpointError", message, { reason })
  })
}
