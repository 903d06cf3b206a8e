/** Reads the flags with which `verify` and `call` name a server. */
import { Effect } from "effect"
import type { SignInOptions } from "../../signIn/SignInOptions.ts"
import { UserError } from "../../UserError.ts"
import type { Target } from "../../verify/Target.ts"
import { canAsk } from "../terminal/questions.ts"
import { TrailingArguments } from "./flags.ts"
import type { ServerFlags } from "./serverFlags.ts"

const signInOptions = (flags: ServerFlags): SignInOptions => ({
  login: flags.login,
  isAttended: canAsk(flags),
  clientId: flags.clientId?.trim() || undefined,
  callbackPort: flags.callbackPort
})

const signInFlag = ({ callbackPort, clientId, login }: ServerFlags): string | undefined => {
  if (login) return "--login"
  if (clientId !== undefined) return "--client-id"
  return callbackPort === undefined ? undefined : "--callback-port"
}

const refuse = (message: string, fix: string) => Effect.fail(new UserError({ message, fix }))

const variable = (typed: string) => {
  const [, name = "", value = process.env[name]] = /^([^=]*)(?:=(.*))?$/s.exec(typed) ?? []
  return name !== "" && value !== undefined
    ? Effect.succeed([name, value] as const)
    : refuse(`--env "${name}" names no variable that is set.`, "Set it, or pass --env NAME=VALUE.")
}

// The message leaves the header out, since it is usually a secret.
export const parseHeader = (typed: string): Effect.Effect<readonly [string, string], UserError> =>
  Effect.try({
    try: () => {
      const [, name = "", value = ""] = /^\s*([^:=\s]+)\s*[:=](.*)$/s.exec(typed) ?? []
      // The constructor throws on what fetch would refuse.
      const [entry] = new Headers([[name, value]])
      return entry!
    },
    catch: () =>
      new UserError({
        message: "A --header is not valid.",
        fix: 'Write it as --header "Name: value".'
      })
  })

/**
 * The server that the flags name, if it is not the project, and the variables to start one with.
 */
export const namedServer = Effect.fnUntraced(function* (
  flags: ServerFlags
): Effect.fn.Return<{ readonly target?: Target; readonly env: Record<string, string> }, UserError> {
  const [command, ...args] = yield* TrailingArguments
  const env = Object.fromEntries(yield* Effect.forEach(flags.env, variable))
  if (flags.url === undefined) {
    const forUrl = flags.header.length > 0 ? "--header" : signInFlag(flags)
    if (forUrl) return yield* refuse(`${forUrl} needs --url.`, "Name the HTTP server with --url.")
    if (command)
      return { env, target: { transport: "stdio", command: { command, args, env }, ours: false } }
    return process.argv.includes("--")
      ? yield* refuse("No command follows --.", "For example: -- node server.js")
      : { env }
  }
  if (command !== undefined || flags.env.length > 0)
    return yield* refuse(
      "--url names a running server, so it takes no command and no --env.",
      "Leave one of them out."
    )
  const url = URL.canParse(flags.url) ? new URL(flags.url) : undefined
  if (!url || !/^https?:$/.test(url.protocol))
    return yield* refuse(
      "--url is not an http or https URL.",
      "For example: --url http://127.0.0.1:3000/mcp"
    )
  if (url.username || url.password)
    return yield* refuse(
      "--url holds credentials.",
      'Pass them with --header "Authorization: ...".'
    )
  const headers = Object.fromEntries(yield* Effect.forEach(flags.header, parseHeader))
  if ("authorization" in headers && signInFlag(flags))
    return yield* refuse(
      `${signInFlag(flags)} is for signing in, but --header already gives a token.`,
      "Leave one of them out."
    )
  const signIn = "authorization" in headers ? undefined : signInOptions(flags)
  return { env, target: { transport: "http", url: url.href, headers, signIn, ours: false } }
})
