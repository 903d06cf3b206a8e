/** The two ways to a token: the authorization-code flow with PKCE, and a refresh. */
import {
  type AuthorizationServerMetadata,
  exchangeAuthorization,
  OAuthError,
  refreshAuthorization,
  registerClient,
  startAuthorization
} from "@modelcontextprotocol/client"
import { Array as Arr, Effect, type Scope, Struct } from "effect"
import { notice } from "../Steps.ts"
import { UserError } from "../UserError.ts"
import { openBrowser, openCallback } from "./browser.ts"
import * as Grant from "./Grant.ts"
import { isSecure, type Issuer, quoted, request } from "./issuer.ts"
import type { SignInOptions } from "./SignInOptions.ts"

/** Most issuers compare a registered redirect URI whole, so its port cannot be left to chance. */
const CALLBACK_PORT = 17643

const REGISTER = `Register a public client there, with the redirect URI http://localhost:${CALLBACK_PORT}/callback, and pass --client-id ID.`

const register = Effect.fnUntraced(function* (
  server: string,
  metadata: AuthorizationServerMetadata,
  redirectUri: string,
  scopes: ReadonlyArray<string>
): Effect.fn.Return<Grant.Grant["client"], UserError> {
  if (!metadata.registration_endpoint) {
    return yield* new UserError({
      message: `The issuer ${quoted(metadata.issuer)} does not let clients register themselves.`,
      fix: REGISTER
    })
  }
  // Some issuers grant only the scopes that were registered, and some refuse to register an API's.
  const scope = Arr.intersection(scopes, metadata.scopes_supported ?? scopes).join(" ")
  const clientMetadata = {
    client_name: "create-effect-mcp",
    application_type: "native",
    redirect_uris: [redirectUri],
    grant_types: Arr.intersection(
      ["authorization_code", "refresh_token"],
      metadata.grant_types_supported ?? ["authorization_code", "refresh_token"]
    ),
    response_types: ["code"],
    token_endpoint_auth_method: "none",
    ...(scope && { scope })
  }
  const client = yield* request(
    server,
    "register with the issuer",
    (fetchFn) => registerClient(metadata.issuer, { metadata, clientMetadata, fetchFn }),
    REGISTER
  )
  return Struct.pick(client, [
    "client_id",
    "client_secret",
    "token_endpoint_auth_method"
  ]) as Grant.Grant["client"]
})

/** Many issuers refuse a request without a scope, and give no refresh token unless asked. */
const withHousekeeping = (scopes: ReadonlyArray<string>, supported: ReadonlyArray<string> = []) =>
  Arr.union(
    scopes,
    Arr.intersection([...(scopes.length === 0 ? ["openid"] : []), "offline_access"], supported)
  )

/** Signs the user in through the browser, and stores the grant. */
export const authorize = Effect.fnUntraced(function* (
  url: string,
  { metadata, resource }: Issuer,
  scopes: ReadonlyArray<string>,
  options: SignInOptions
): Effect.fn.Return<Grant.Grant, UserError, Scope.Scope> {
  const server = Grant.serverOf(url)
  const { issuer } = metadata
  if (!isSecure(metadata.authorization_endpoint, server)) {
    return yield* new UserError({
      message: `The issuer's sign-in page, ${quoted(metadata.authorization_endpoint)}, is not an https address.`
    })
  }
  const stored = yield* Grant.load(url)
  const remembered = stored?.issuer === issuer && stored.callbackPort ? stored : undefined
  const clientId = options.clientId ?? remembered?.client.client_id
  const callback = yield* openCallback(
    options.callbackPort ?? remembered?.callbackPort ?? (clientId ? CALLBACK_PORT : 0)
  )
  // The forms of Entra and Cognito take plain http for localhost.
  const redirectUri = `http://${clientId ? "localhost" : "127.0.0.1"}:${callback.port}/callback`
  const asked = withHousekeeping(scopes, metadata.scopes_supported)
  // Anew each time: an issuer that has forgotten a client says so only in the browser.
  const client = clientId
    ? { client_id: clientId }
    : yield* register(server, metadata, redirectUri, asked)

  const common = { metadata, clientInformation: client, resource }
  const { authorizationUrl, codeVerifier } = yield* request(server, "start the sign-in", () =>
    startAuthorization(issuer, {
      ...common,
      redirectUrl: redirectUri,
      scope: asked.join(" "),
      state: callback.state,
      // An administrator may have consented for a registered client, where users cannot.
      skipOfflineAccessConsentPrompt: clientId !== undefined
    })
  )
  const purpose = scopes.length > 0 ? `, for the scope ${quoted(scopes.join(" and "))}` : ""
  yield* notice(`Sign in to ${server} in your browser${purpose}:\n${authorizationUrl.href}`)
  yield* openBrowser(authorizationUrl.href)

  const answer = yield* callback.answer
  const authorizationCode = answer.get("code")
  if (!authorizationCode) {
    const reason = [answer.get("error") ?? "it sent no code", answer.get("error_description")]
    return yield* new UserError({
      message: `The issuer refused the sign-in: ${quoted(reason.filter(Boolean).join(", "))}`,
      fix: `Unless you declined, check that the issuer knows the resource ${quoted(resource)} and its scopes.`
    })
  }
  const iss = answer.get("iss")
  const tokens = yield* request(server, "get a token from the issuer", (fetchFn) =>
    exchangeAuthorization(issuer, {
      ...common,
      ...(iss !== null && { iss }),
      authorizationCode,
      codeVerifier,
      redirectUri,
      fetchFn
    })
  )
  const grant = yield* Grant.update(url, () =>
    Effect.succeed<Grant.Grant>({
      format: 1,
      server,
      resource,
      issuer,
      tokenEndpoint: metadata.token_endpoint,
      client,
      callbackPort: clientId ? callback.port : undefined,
      scopes,
      accessToken: tokens.access_token,
      refreshToken: tokens.refresh_token
    })
  )
  yield* notice(`Signed in. To sign out, delete ${yield* Grant.fileOf(url)}`)
  return grant
}, Effect.scoped)

/** An issuer that is only out of order may take the same refresh token later. */
const isFinal = (error: unknown): boolean =>
  error instanceof OAuthError &&
  !/^(server_error|temporarily_unavailable|too_many)/.test(error.code)

/** Gives nothing if there is no refresh token, or the issuer has ended the sign-in. */
export const refresh = (refused: Grant.Grant): Effect.Effect<Grant.Grant | undefined, UserError> =>
  Grant.update(
    refused.server,
    Effect.fnUntraced(function* (grant) {
      // Another command has refreshed it meanwhile.
      if (grant?.accessToken !== refused.accessToken) return grant
      const { client, issuer, refreshToken, resource, server, tokenEndpoint } = grant
      if (refreshToken === undefined) return undefined
      const tokens = yield* request(
        server,
        "refresh the sign-in",
        (fetchFn) =>
          refreshAuthorization(issuer, {
            metadata: { issuer, token_endpoint: tokenEndpoint } as AuthorizationServerMetadata,
            clientInformation: client,
            refreshToken,
            resource,
            fetchFn
          }).catch((error) => (isFinal(error) ? undefined : Promise.reject(error))),
        "Try again, or sign in anew with --login."
      )
      return (
        tokens && { ...grant, accessToken: tokens.access_token, refreshToken: tokens.refresh_token }
      )
    })
  )
