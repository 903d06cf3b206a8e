/** Fetches, caches and renews an access token, by client credentials or a refresh token (RFC 6749). */
import { Clock, Effect, Option, Redacted, Schema, Semaphore } from "effect"
import { HttpClient, HttpClientRequest } from "effect/http"
import { ToolRefusal } from "../ToolFailure.ts"
import type { OAuthOptions } from "./Credential.ts"
import * as Exchange from "./Exchange.ts"
import * as Parameter from "./Parameter.ts"
import * as RefreshTokens from "./RefreshTokens.ts"
import * as Refusal from "./Refusal.ts"
import { statusLine } from "./statusLine.ts"
import { readVariable } from "./variables.ts"

export type Needs = HttpClient.HttpClient | RefreshTokens.Local

export interface Tokens {
  /** Those that the tokens are fetched with. */
  readonly variables: ReadonlyArray<string>
  readonly get: (base: URL) => Effect.Effect<string, ToolRefusal, Needs>
  /** Makes `get` fetch another, unless it already has. */
  readonly discard: (token: string) => void
  readonly secrets: () => ReadonlyArray<string>
}

const decodeAnswer = Schema.decodeUnknownOption(
  Schema.fromJsonString(
    Schema.Struct({
      access_token: Schema.optionalKey(Schema.String),
      refresh_token: Schema.optionalKey(Schema.NullOr(Schema.String)),
      expires_in: Schema.optionalKey(Schema.Unknown),
      error: Schema.optionalKey(Schema.Unknown)
    })
  )
)

const maxAnswerBytes = 2 ** 17

/** Undefined when the variables name neither a refresh token nor a client with its secret. */
export const load = Effect.fnUntraced(function* (
  stem: string,
  options: OAuthOptions
): Effect.fn.Return<Tokens | undefined> {
  const id = yield* readVariable(`${stem}_CLIENT_ID`)
  const secret = yield* readVariable(`${stem}_CLIENT_SECRET`)
  const firstRefreshToken = yield* readVariable(`${stem}_REFRESH_TOKEN`)
  if (firstRefreshToken === "" && (id === "" || secret === "")) return undefined
  const scope = (yield* readVariable(`${stem}_SCOPE`)) || options.scopes?.join(" ")
  const address =
    (yield* readVariable(`${stem}_TOKEN_URL`)) ||
    (firstRefreshToken && options.refreshUrl) ||
    options.tokenUrl
  const variables = [
    id && `${stem}_CLIENT_ID`,
    secret && `${stem}_CLIENT_SECRET`,
    firstRefreshToken && `${stem}_REFRESH_TOKEN`
  ].filter(Boolean)

  let refreshToken = firstRefreshToken
  let current = { token: "", renewAt: 0 }
  let previousToken = ""
  const lock = yield* Semaphore.make(1)

  const post = Effect.fnUntraced(function* (url: URL, useBasic: boolean) {
    const request = HttpClientRequest.post(url.href, { acceptJson: true }).pipe(
      HttpClientRequest.bodyUrlParams({
        ...(refreshToken === ""
          ? { grant_type: "client_credentials", scope: scope || undefined }
          : { grant_type: "refresh_token", refresh_token: refreshToken }),
        ...(!useBasic && { client_id: id || undefined, client_secret: secret || undefined })
      }),
      (form) =>
        useBasic
          ? HttpClientRequest.basicAuth(form, Parameter.escape(id), Parameter.escape(secret))
          : form
    )
    const client = yield* HttpClient.HttpClient
    const response = yield* Exchange.send(client, request, { followRedirects: false })
    const text = new TextDecoder().decode(yield* Exchange.read(response, maxAnswerBytes))
    return { status: response.status, ...Option.getOrUndefined(decodeAnswer(text)) }
  }, Effect.scoped)

  const rotate = (next: string) => {
    const change = { previous: Redacted.make(refreshToken), next: Redacted.make(next) }
    refreshToken = next
    return options.onRefreshToken?.(change) ?? Effect.void
  }

  const renew = Effect.fnUntraced(function* (url: URL) {
    const start = yield* Clock.currentTimeMillis
    let answer = yield* post(url, secret !== "")
    // The standard asks for Basic, yet many servers read the client from the form alone.
    if (secret !== "" && answer.status < 500 && !answer.access_token) {
      answer = yield* post(url, false)
    }
    if (!answer.access_token) {
      // Only the code is shown: free text might repeat a secret.
      const code = /^[a-z_]{1,40}$/.test(String(answer.error ?? "")) ? ` (${answer.error})` : ""
      return yield* ToolRefusal.refuse(
        `${url.origin} gave no access token, so the API was not called. It answered ${statusLine(answer)}${code}.`,
        {
          hint:
            answer.status === 429 || answer.status >= 500
              ? "Try again later."
              : `Ask the user to check ${variables.join(" and ")}. ${stem}_SCOPE sets the scopes, and ${stem}_TOKEN_URL the address.`
        }
      )
    }
    // A token with no stated life is used until the API refuses it.
    const life = Number(answer.expires_in ?? Number.NaN) * 1000
    const renewAt = Number.isFinite(life) ? start + life - Math.min(life / 10, 60_000) : Infinity
    previousToken = current.token
    current = { token: answer.access_token, renewAt }
    if (refreshToken && answer.refresh_token && answer.refresh_token !== refreshToken) {
      yield* rotate(answer.refresh_token)
    }
  })

  const renewInTime = (url: URL) => Effect.timeout(renew(url), "15 seconds")
  const withNewest = RefreshTokens.keep(`${stem}_REFRESH_TOKEN`, firstRefreshToken)
  const renewAndKeep = (url: URL) =>
    withNewest(
      Effect.fnUntraced(function* (newest) {
        refreshToken = newest
        yield* renewInTime(url)
        return refreshToken
      })
    )
  const isKeptHere = firstRefreshToken !== "" && options.onRefreshToken === undefined

  const get = Effect.fnUntraced(function* (base: URL) {
    if ((yield* Clock.currentTimeMillis) < current.renewAt) return current.token
    const url = URL.parse(address, `${base.href.replace(/\/?(\?.*)?$/, "")}/`)
    if (url === null || !Exchange.isWebUrl(url)) {
      return yield* ToolRefusal.refuse("There is no valid address to get an access token from.", {
        hint: `Ask the user to set ${stem}_TOKEN_URL to an http or https URL with no password in it.`
      })
    }
    const hint = `Try again later. ${stem}_TOKEN_URL sets the address.`
    yield* (isKeptHere ? renewAndKeep(url) : renewInTime(url)).pipe(
      // A cancelled call must not lose a refresh token that has just replaced the old one.
      Effect.uninterruptible,
      Effect.catchTags({
        HttpClientError: (error) => Refusal.ofConnection(error, hint),
        TimeoutError: () =>
          ToolRefusal.refuse(`${url.origin} gave no access token in time.`, { hint })
      })
    )
    return current.token
  })

  return {
    variables,
    get: (base) => lock.withPermit(get(base)),
    discard: (token) => {
      if (token === current.token) current = { token, renewAt: 0 }
    },
    secrets: () =>
      [secret, firstRefreshToken, refreshToken, current.token, previousToken].filter(Boolean)
  }
})
