import { Cause, Effect, Predicate, Redacted } from "effect"
import { Mac } from "effect/crypto"
import type { HttpServerResponse } from "effect/http"
import type { Caller } from "../Policy.ts"
import { report } from "../ToolCall.ts"
import { truncate } from "../ToolFailure.ts"
import { problem } from "./problem.ts"
import { stepUp } from "./scopes.ts"
import type { OAuth, Settings } from "./Settings.ts"
import { InvalidToken, type TokenVerifier } from "./TokenVerifier.ts"

export const METADATA_PATH = "/.well-known/oauth-protected-resource"

/** The caller under `MCP_AUTH=none`. */
export const ANONYMOUS: Caller["Service"] = { id: "anonymous", scopes: "all" }
const TOKEN_HOLDER: Caller["Service"] = { id: "shared-token", scopes: "all" }

/** RFC 9728 puts the well-known part between the host and the resource's path. */
export const metadataUrl = ({ resource }: OAuth): URL =>
  new URL(METADATA_PATH + new URL(resource).pathname, resource)

/** A `WWW-Authenticate` value. RFC 6750 allows no quote or backslash in a parameter. */
export const challenge = (
  { oauth }: Settings,
  scopes: ReadonlyArray<string>,
  error?: "invalid_request" | "invalid_token" | "insufficient_scope"
): string => {
  const wanted = oauth && error === "insufficient_scope" ? stepUp(oauth, scopes) : scopes
  const parameters = Object.entries({
    realm: "mcp",
    error,
    scope: wanted.join(" "),
    resource_metadata: oauth && metadataUrl(oauth).href
  }).flatMap(([name, value]) => (value ? `${name}="${value.replace(/[^ !#-[\]-~]/g, "")}"` : []))
  return `Bearer ${parameters.join(", ")}`
}

const encoder = new TextEncoder()

/** Takes a time that depends only on the token that was sent, not even on the secret's length. */
const matches = (token: string, secret: Uint8Array): boolean => {
  const sent = encoder.encode(token)
  const isSameLength = sent.length === secret.length
  return Mac.timingSafeEqual(sent, isSameLength ? secret : sent) && isSameLength
}

/** Masking a very short token would garble ordinary words. */
const withoutToken = (text: string, token: string): string =>
  token.length < 4 ? text : text.replaceAll(token, "<redacted>")

/** A refused token's claims are a stranger's text, and a verifier's message may quote the token. */
const logRefusal = ({ actual, expected, message }: InvalidToken, token: string) => {
  const shown = (value: unknown): string => {
    const text = [value].flat().filter(Predicate.isString).join(" ") || "none"
    return truncate(withoutToken(text, token)).replace(/\p{Cc}/gu, " ")
  }
  return Effect.annotateLogs(Effect.logWarning("Token refused"), {
    reason: shown(message),
    ...(expected !== undefined && { expected: shown(expected), actual: shown(actual) })
  })
}

/** From an `Authorization` header to its caller, or to the response that refuses it. */
export const authenticator = (
  settings: Settings,
  verifier: TokenVerifier["Service"] | undefined,
  scopes: ReadonlyArray<string>
): ((
  header: string | undefined
) => Effect.Effect<Caller["Service"], HttpServerResponse.HttpServerResponse>) => {
  if (settings.isAuthOff) return () => Effect.succeed(ANONYMOUS)
  const shared = settings.token && encoder.encode(Redacted.value(settings.token))
  const refuse = (status: number, detail: string, error?: "invalid_request" | "invalid_token") =>
    Effect.fail(problem(status, detail, { "www-authenticate": challenge(settings, scopes, error) }))
  const refuseToken = (token: string, error: InvalidToken) =>
    Effect.andThen(logRefusal(error, token), refuse(401, error.message, "invalid_token"))

  return (header = "") => {
    const [scheme, token, extra] = header.split(/ +/, 3)
    if (scheme?.toLowerCase() !== "bearer") {
      return refuse(401, "Send a token in the header Authorization: Bearer <token>.")
    }
    if (!token || extra) {
      return refuse(
        400,
        "The Authorization header must hold Bearer and one token.",
        "invalid_request"
      )
    }
    if (shared && matches(token, shared)) return Effect.succeed(TOKEN_HOLDER)
    if (!verifier)
      return refuseToken(token, new InvalidToken({ message: "The token is not valid." }))
    return Effect.suspend(() => verifier.verify(Redacted.make(token))).pipe(
      Effect.catchCause((cause) => {
        const error = Cause.squash(cause)
        if (error instanceof InvalidToken) return refuseToken(token, error)
        // A verifier's error may quote the token, as a failed request to the issuer would.
        const text = withoutToken(Cause.pretty(cause), token)
        return Effect.andThen(
          report(Cause.fail(text), "The token check"),
          Effect.fail(
            problem(503, "The token could not be checked. Try again.", { "retry-after": "1" })
          )
        )
      })
    )
  }
}
