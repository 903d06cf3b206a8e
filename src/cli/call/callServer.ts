import { Effect } from "effect"
import { type Call, call, type Listener } from "../../call/call.ts"
import { currentBuild } from "../../call/currentBuild.ts"
import { hasFeature } from "../../generate/feature.ts"
import { database } from "../../generate/features/database.ts"
import { truncate } from "../../kit/ToolFailure.ts"
import type { Fields } from "../../kit/testing/McpConnection.ts"
import { openProject } from "../../project/Project.ts"
import { withSignIn } from "../../verify/withSignIn.ts"
import { UserError } from "../../UserError.ts"
import { printable } from "../../printable.ts"
import { namedServer } from "../shared/namedServer.ts"
import type { Report } from "../shared/report.ts"
import type { ServerFlags } from "../shared/serverFlags.ts"
import { indent, note } from "../terminal/style.ts"
import { notificationLine, resultLines } from "./resultLines.ts"

export interface CallFlags extends ServerFlags {
  /** The tool's name, if it is a tool that is called, and then the `key=value` pairs. */
  readonly words: ReadonlyArray<string>
  readonly args: string | undefined
  readonly resource: string | undefined
  readonly prompt: string | undefined
  readonly event: string | undefined
  readonly count: number | undefined
  readonly poll: boolean
  readonly timeout: number | undefined
}

/** Stdout holds only the result, so that it can be piped. */
const tell = (text: string | undefined): void => void (text && note(printable(text)))

const forStdout = (text: string) => (process.stdout.isTTY ? printable(text) : text)

const misuse = ({
  args,
  count,
  event,
  json,
  poll,
  prompt,
  resource,
  words
}: CallFlags): string | undefined => {
  const named = [resource, prompt, event].filter((name) => name !== undefined).length
  if (named > 1) return "Only one of --resource, --prompt and --event can be given."
  if (named === 0 && (words[0] ?? "=").includes("=")) return "Nothing to call was named."
  if (resource !== undefined && (words.length > 0 || args !== undefined))
    return "A resource takes no arguments: write them into its URI."
  if (count !== undefined && (event === undefined || count < 1))
    return "--count takes a number above 0, and needs --event."
  if (poll && event === undefined) return "--poll needs --event."
  return event !== undefined && json && count === undefined
    ? "--json prints one result, so with --event it needs --count."
    : undefined
}

const callOf = ({ args: json, event, prompt, resource, words }: CallFlags): Call => {
  if (resource !== undefined) return { kind: "resource", name: resource, pairs: words, json }
  if (prompt !== undefined) return { kind: "prompt", name: prompt, pairs: words, json }
  if (event !== undefined) return { kind: "event", name: event, pairs: words, json }
  const [name = "", ...pairs] = words
  return { kind: "tool", name, pairs, json }
}

const OWN_SERVER =
  "This call started a server of its own, so it will not see what another call causes. For that, give both the --url of one running server."

export const run = Effect.fnUntraced(function* (
  flags: CallFlags
): Effect.fn.Return<Report, UserError> {
  const message = misuse(flags)
  if (message) return yield* new UserError({ message, fix: "See: create-effect-mcp call --help" })
  const { env, target: named } = yield* namedServer(flags)
  const project = named ? undefined : yield* openProject()
  const target = named ?? (yield* currentBuild(project!, env, () => tell("Building.")))

  const what = callOf(flags)
  const events: Array<Fields> = []
  let remaining = flags.count ?? Infinity
  let strays = 0
  // With a database, every process of the project reads the same occurrences.
  const isShared = flags.url !== undefined || hasFeature(project?.manifest, database)
  if (what.kind === "event" && !isShared) tell(OWN_SERVER)
  const listener: Listener = {
    polls: flags.poll,
    onEvent: (event) => {
      if (flags.json) events.push(event)
      else process.stdout.write(`${forStdout(JSON.stringify(event))}\n`)
      return --remaining > 0 && process.stdout.writable
    },
    onNote: tell,
    onNotification: (notification) => tell(notificationLine(notification)),
    onStray: (line) =>
      strays++ === 0 && tell(`The server wrote to stdout, which breaks clients: ${truncate(line)}`)
  }
  const { result, stderr } = yield* withSignIn(target, (server) =>
    call(server, what, flags.timeout ?? 60_000, listener)
  )
  if (what.kind === "event") return { lines: [], data: { events } }
  const ok = result["isError"] !== true
  if (!ok && stderr) tell(`The end of the server's stderr:\n${indent(stderr)}`)
  return { lines: resultLines(result).map(forStdout), data: { result }, ok }
})
