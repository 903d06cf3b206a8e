/** What a token must say, whether it is a JWT or the issuer speaks for it. */
import { Effect, Predicate, type Schema } from "effect"
import type { Caller } from "../Policy.ts"
import { isAccessToken } from "./isAccessToken.ts"
import { scopesOf } from "./scopes.ts"
import type { OAuth } from "./Settings.ts"
import { InvalidToken } from "./TokenVerifier.ts"

export const checkIssuer = (
  { issuer }: OAuth,
  actual: unknown
): Effect.Effect<void, InvalidToken> =>
  actual === issuer
    ? Effect.void
    : new InvalidToken({ message: "The token is from another issuer.", expected: issuer, actual })

export const checkAudience = (
  { audiences }: OAuth,
  actual: unknown
): Effect.Effect<void, InvalidToken> =>
  audiences.some((audience) => [actual].flat().includes(audience))
    ? Effect.void
    : new InvalidToken({
        message: "The token is for another audience.",
        expected: audiences[0],
        actual
      })

/** `marks` are the claims that may show the kind of token, and `type` is a JWT's `typ` header. */
export const checkKind = (
  { audiences }: OAuth,
  marks: Schema.JsonObject,
  type?: string
): Effect.Effect<void, InvalidToken> =>
  isAccessToken(type, marks, audiences)
    ? Effect.void
    : new InvalidToken({
        message: "The token is an ID token, or does not show that it is an access token."
      })

export const callerOf = (
  oauth: OAuth,
  claims: Schema.JsonObject
): Effect.Effect<Caller["Service"], InvalidToken> => {
  const id = claims["sub"] ?? claims["client_id"]
  return Predicate.isString(id) && id !== ""
    ? Effect.succeed({ id, scopes: scopesOf(oauth, claims), claims })
    : new InvalidToken({ message: "The token has neither sub nor client_id." })
}
