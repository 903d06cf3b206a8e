/** One call to a server: of a tool, a resource, a prompt or an event. */
import { Effect, Record, Result, type Scope } from "effect"
import { record } from "../kit/internal/json.ts"
import type { Fields, Message } from "../kit/testing/McpConnection.ts"
import { printable } from "../printable.ts"
import { UserError } from "../UserError.ts"
import { STATELESS } from "../verify/checks/handshake.ts"
import { summary } from "../verify/checks/run.ts"
import { settingFix } from "../verify/environment.ts"
import { inputOf } from "../verify/servedChanges.ts"
import type { Target } from "../verify/Target.ts"
import { joinRepeats, parseArguments } from "./arguments.ts"
import { httpRefusal } from "./httpRefusal.ts"
import { ask, callTool, find, watch, type Watcher } from "./requests.ts"
import { type Server, serverAt } from "./session.ts"

export interface Call {
  readonly kind: "tool" | "resource" | "prompt" | "event"
  /** For a resource, its URI. */
  readonly name: string
  /** The arguments as `key=value`, and as a JSON object. */
  readonly pairs: ReadonlyArray<string>
  readonly json: string | undefined
}

export interface Listener extends Watcher {
  readonly onNotification: (message: Message) => void
  /** Takes each line on the server's stdout that is not JSON-RPC. */
  readonly onStray: (line: string) => void
}

export interface Outcome {
  /** Empty for an event, whose occurrences go to the listener. */
  readonly result: Fields
  /** The end of the server's stderr, which may explain a tool's error. */
  readonly stderr: string
}

const perform = Effect.fnUntraced(function* (
  server: Server,
  { json, kind, name, pairs }: Call,
  listener: Listener
): Effect.fn.Return<Fields, { readonly message: string }, Scope.Scope> {
  const session = yield* server.session(kind === "event" ? STATELESS : undefined)
  const send = (method: string, params: Fields) =>
    ask(session.connection, method, params, listener.onNotification)
  if (kind === "resource") return yield* send("resources/read", { uri: name })
  const item = yield* find(session, `${kind}s`, name)
  const args = yield* parseArguments(
    kind === "prompt" ? joinRepeats(pairs) : pairs,
    json,
    inputOf(item)
  )
  if (kind === "tool")
    return yield* callTool(session.connection, name, args, listener.onNotification)
  if (kind === "event") return yield* Effect.as(watch(session.connection, item, args, listener), {})
  // The protocol carries a prompt's arguments as strings.
  const strings = Record.map(args, (value) =>
    typeof value === "string" ? value : JSON.stringify(value)
  )
  return yield* send("prompts/get", { name, arguments: strings })
})

const explain = (
  error: { readonly message: string },
  target: Target,
  stderr: string
): UserError => {
  const failure = httpRefusal(record(error)["error"]) ?? error
  // A mistake in the command comes with its fix; a server's refusal may be explained in its log.
  if (failure instanceof UserError) {
    const { fix, message } = failure
    const output = fix ? undefined : stderr
    return new UserError({ message: printable(message), fix: fix && printable(fix), output })
  }
  const command = target.transport === "stdio" ? target.command : undefined
  return new UserError({
    message: printable(summary(failure)),
    output: stderr,
    fix:
      settingFix(stderr, target.ours, command) ??
      "create-effect-mcp verify, with the same server, looks for the cause."
  })
}

export const call = Effect.fnUntraced(function* (
  target: Target,
  what: Call,
  timeout: number,
  listener: Listener
): Effect.fn.Return<Outcome, UserError> {
  const server = serverAt(target, timeout, listener.onStray)
  const outcome = yield* Effect.result(Effect.scoped(perform(server, what, listener)))
  const stderr = printable(yield* server.stderr)
  return Result.isSuccess(outcome)
    ? { result: outcome.success, stderr }
    : yield* explain(outcome.failure, target, stderr)
})
