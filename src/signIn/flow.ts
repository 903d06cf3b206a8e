/** Decides how to answer a server's challenge. */
import { extractWWWAuthenticateParams } from "@modelcontextprotocol/client"
import { Array as Arr, Effect } from "effect"
import { notice } from "../Steps.ts"
import { UserError } from "../UserError.ts"
import { authorize, refresh } from "./authorize.ts"
import type { Grant } from "./Grant.ts"
import { discover, isSecure, request } from "./issuer.ts"
import type { SignInOptions } from "./SignInOptions.ts"

/** A server that names one more scope after each sign-in must not open pages for ever. */
const MAX_STEP_UPS = 2

const challengeOf = (response: Response) => {
  const { error, resourceMetadataUrl, scope } = extractWWWAuthenticateParams(response)
  return { error, resourceMetadataUrl, scopes: scope?.match(/\S+/g) ?? undefined }
}

/** Gives nothing if the server does not use OAuth. */
const signIn = Effect.fnUntraced(function* (
  url: string,
  refusal: Response,
  alsoWanted: ReadonlyArray<string>,
  options: SignInOptions
): Effect.fn.Return<Grant | undefined, UserError> {
  const { resourceMetadataUrl, scopes } = challengeOf(refusal)
  // A server that names no metadata may answer anything where it is looked for.
  const isGuess = !options.login && !resourceMetadataUrl
  if (!isSecure(url, url)) {
    if (isGuess) return undefined
    return yield* new UserError({
      message: "Signing in needs https, or a server on this machine: others could read the token.",
      fix: "Use the server's https address as --url."
    })
  }
  const issuer = yield* discover(url, resourceMetadataUrl).pipe(
    Effect.catchIf(
      () => isGuess,
      () => Effect.undefined
    )
  )
  return (
    issuer &&
    (yield* authorize(url, issuer, Arr.union(alsoWanted, scopes ?? issuer.scopes), options))
  )
})

/** `--login`: signs in before any work, with the scopes that the server asks of a newcomer. */
export const login = Effect.fnUntraced(function* (
  url: string,
  headers: Readonly<Record<string, string>>,
  options: SignInOptions
): Effect.fn.Return<Grant, UserError> {
  const ping = {
    method: "POST",
    headers: {
      "content-type": "application/json",
      accept: "application/json, text/event-stream",
      ...headers
    },
    body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }),
    redirect: "manual" as const
  }
  const reply = isSecure(url, url)
    ? yield* request(url, "sign in", (fetchFn) => fetchFn(url, ping))
    : new Response()
  yield* Effect.ignore(Effect.tryPromise(async () => reply.body?.cancel()))
  return (
    (yield* signIn(url, reply, [], options)) ??
    (yield* new UserError({
      message: `The server names no OAuth issuer to sign in with. It answered with HTTP ${reply.status}.`,
      fix: 'Leave --login out. If the server takes a token, pass --header "Authorization: Bearer TOKEN".'
    }))
  )
})

/** Makes the function that finds a better token after a refusal. It tries each remedy once. */
export const renewer = (
  url: string,
  options: SignInOptions
): ((
  refusals: Arr.NonEmptyReadonlyArray<Response>,
  grant: Grant | undefined
) => Effect.Effect<Grant | undefined, UserError>) => {
  const mayOpenBrowser = options.login || options.isAttended
  let token: "stored" | "refreshed" | "new" = options.login ? "new" : "stored"
  let stepUps = 0

  return Effect.fnUntraced(function* (refusals, grant) {
    const refusal = refusals.find(({ status }) => status === 401) ?? refusals[0]
    const earlier = grant?.scopes ?? []
    const lacking = refusals
      .map(challengeOf)
      .flatMap(({ error, scopes = [] }) => (error === "insufficient_scope" ? scopes : []))
    if (refusal.status === 403) {
      // What was asked for and not granted would not be granted now.
      const isNews = Arr.difference(lacking, earlier).length > 0
      if (!isNews || stepUps++ === MAX_STEP_UPS) return undefined
    } else if (token === "new") {
      yield* notice("The server refused the token that its issuer just gave. Its log may say why.")
      return undefined
    } else if (grant && token === "stored") {
      token = "refreshed"
      const refreshed = yield* refresh(grant)
      if (refreshed) return refreshed
    }
    if (!mayOpenBrowser) return undefined
    token = "new"
    return yield* signIn(url, refusal, Arr.union(earlier, lacking), options)
  })
}
