/** An API's security schemes. Each names the variables that hold its secrets. */
import type { Effect, Redacted } from "effect"
import { Base64 } from "effect/encoding"

/** One way to prove who is calling. */
export interface Credential {
  readonly in: "header" | "query" | "cookie"
  readonly name: string
  readonly variables: ReadonlyArray<string>
  /** What is sent, and the texts that must not come back in a reply, from the variables' values. */
  readonly present: (...values: Array<string>) => { value: string; secrets: Array<string> }
  readonly oauth?: OAuthOptions
}

/** Scheme names. Any one inner list is enough, and all of its schemes are sent. */
export type Security = ReadonlyArray<ReadonlyArray<string>>

/** A key that is sent as it is, in a header, the query or a cookie. */
export const apiKey = (variable: string, place: Pick<Credential, "in" | "name">): Credential => ({
  ...place,
  variables: [variable],
  // An Authorization value has a scheme in front, which a reply may leave out.
  present: (key) => ({ value: key, secrets: [key, key.slice(key.lastIndexOf(" ") + 1)] })
})

/** A token that is sent as `Authorization: Bearer <token>`. */
export const bearer = (variable: string, scheme = "Bearer"): Credential => ({
  in: "header",
  name: "Authorization",
  variables: [variable],
  present: (token) => ({ value: `${scheme} ${token}`, secrets: [token] })
})

/** One of the two may stay unset: some APIs take a key as the user name, or as the password. */
export const basic = (usernameVariable: string, passwordVariable: string): Credential => ({
  in: "header",
  name: "Authorization",
  variables: [usernameVariable, passwordVariable],
  present: (username, password) => {
    const token = Base64.encode(`${username}:${password}`)
    return { value: `Basic ${token}`, secrets: [token, password || username] }
  }
})

/** Where and how `oauth` gets its tokens. */
export interface OAuthOptions {
  /** A relative one starts at the API's address. */
  readonly tokenUrl: string
  /** Where a refresh token is sent, if that is another address. */
  readonly refreshUrl?: string
  /** What the client asks for with its own credentials. */
  readonly scopes?: ReadonlyArray<string>
  /** Stores a refresh token that has replaced the previous one, in place of the kit's own store. */
  readonly onRefreshToken?: (change: {
    readonly previous: Redacted.Redacted<string>
    readonly next: Redacted.Redacted<string>
  }) => Effect.Effect<void>
}

/**
 * A bearer token that the server fetches and renews. It does so when `<variable>_REFRESH_TOKEN` is
 * set, or `<variable>_CLIENT_ID` with `<variable>_CLIENT_SECRET`. Otherwise `variable` holds a token.
 *
 * @example
 * Credential.oauth("PETS_OAUTH", { tokenUrl: "https://id.example/token", scopes: ["pets:read"] })
 */
export const oauth = (variable: string, options: OAuthOptions): Credential => ({
  ...bearer(variable),
  oauth: options
})
