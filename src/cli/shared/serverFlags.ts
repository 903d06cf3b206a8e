/** The flags with which `verify` and `call` name a server. */
import { Option } from "effect"
import { Flag } from "effect/cli"
import { optional, port, text, texts, toggle } from "./flags.ts"

export const serverFlags = {
  url: text("url", "Use the Streamable HTTP server at this URL instead of the project"),
  header: texts("header", 'For --url, such as "Authorization: Bearer TOKEN"'),
  login: toggle(
    "login",
    "Sign in again to the server at --url, in the browser, even without a terminal"
  ),
  clientId: text(
    "client-id",
    "Sign in with this OAuth client id, which you registered with the issuer"
  ),
  callbackPort: port(
    "callback-port",
    "The local port that the browser returns to after you sign in"
  ),
  env: texts("env", "Pass an environment variable to the server, as NAME or NAME=VALUE")
}

export interface ServerFlags {
  readonly url: string | undefined
  readonly header: ReadonlyArray<string>
  readonly login: boolean
  readonly clientId: string | undefined
  readonly callbackPort: number | undefined
  readonly env: ReadonlyArray<string>
  readonly json: boolean
}

/** Given in seconds, and read as milliseconds. */
export const timeoutFlag = (defaults: string): Flag.Flag<number | undefined> =>
  Flag.String("timeout").pipe(
    Flag.withMetavar("seconds"),
    Flag.filterMap(
      (typed) =>
        Option.liftPredicate(
          Number(typed.replace(/s$/i, "")),
          (value) => value > 0 && value <= 86_400
        ),
      () => "a number of seconds above 0, up to 86400"
    ),
    Flag.withDescription(`How long to wait for the server (default: ${defaults})`),
    Flag.map((seconds) => Math.ceil(seconds * 1000)),
    optional
  )
