import { Effect, Predicate, Record } from "effect"
import { record } from "../internal/json.ts"
import { hasSearch, TOOL_LIST_KEY } from "../internal/seams.ts"
import { McpTestError } from "./JsonRpcPeer.ts"
import {
  type Handshake,
  type Listed,
  type ListName,
  lists,
  type McpConnection,
  offers,
  type Options
} from "./McpConnection.ts"
import * as McpProcess from "./McpProcess.ts"

/** What a server lists. Only revision 2026-07-28 has events. */
export type Served = Readonly<Record<ListName, ReadonlyArray<Listed>>>

/** What a server answered, listed and logged, and how its process exited. */
export interface Probe extends Served {
  readonly response: Handshake
  readonly stderr: string
  readonly exitCode: number | string
}

const METHOD_NOT_FOUND = -32601

const named = (entries: unknown, name: ListName) => {
  const { id, method } = lists[name]
  const missing = ["name", id].find(
    (key) => !Array.isArray(entries) || !entries.every((it) => Predicate.isString(record(it)[key]))
  )
  if (missing === undefined) return Effect.succeed(entries as ReadonlyArray<Listed>)
  const message = `${method} gave an item with no \`${missing}\``
  return Effect.fail(new McpTestError({ reason: "BadList", message }))
}

/** A skill's name and description are in its frontmatter. */
const withFrontmatter = (skill: unknown) => {
  const { description, name } = record(record(skill)["frontmatter"])
  return { name, description, ...record(skill) }
}

/** One list as a client gets it, to its last page. It is empty if the server does not announce it. */
export const listed = Effect.fnUntraced(function* (
  connection: McpConnection,
  { capabilities }: Handshake,
  name: ListName
): Effect.fn.Return<ReadonlyArray<Listed>, McpTestError> {
  if (!offers(capabilities, name)) return []
  const entries = yield* Effect.catchIf(
    connection.listAll(lists[name].method, name),
    // The `resources` capability does not promise templates.
    ({ error }) => name === "resourceTemplates" && error?.code === METHOD_NOT_FOUND,
    () => Effect.succeed([])
  )
  return yield* named(name === "skills" ? entries.map(withFrontmatter) : entries, name)
})

/** Adds the tools that a server with the search feature leaves out of its list. */
export const withUnlisted = Effect.fnUntraced(function* (
  connection: McpConnection,
  entries: ReadonlyArray<Listed>
): Effect.fn.Return<ReadonlyArray<Listed>, McpTestError> {
  if (!hasSearch(entries)) return entries
  const { tools } = yield* connection.request("tools/list", { _meta: { [TOOL_LIST_KEY]: "full" } })
  const names = new Set(entries.map(({ name }) => name))
  return [...entries, ...(yield* named(tools, "tools")).filter(({ name }) => !names.has(name))]
})

/** One list, with all that the server serves of its kind. */
export const list = (
  connection: McpConnection,
  handshake: Handshake,
  name: ListName
): Effect.Effect<ReadonlyArray<Listed>, McpTestError> =>
  Effect.flatMap(listed(connection, handshake, name), (it) => withUnlisted(connection, it))

/** Every list that the server announces. */
export const served = (
  connection: McpConnection,
  handshake: Handshake
): Effect.Effect<Served, McpTestError> =>
  Effect.all(Record.map(lists, (_, name) => list(connection, handshake, name)))

/**
 * Starts a server, shakes hands, reads its lists, ends its input and waits for its exit.
 * It calls no tool. Anything but JSON-RPC on stdout fails it, also during the shutdown.
 */
export const initialize = Effect.fnUntraced(function* (
  command: McpProcess.Command,
  options?: Options
) {
  const server = yield* McpProcess.spawn(command, options)
  const response = yield* server.handshake
  const items = yield* served(server, response)
  yield* server.closeStdin
  const exitCode = yield* server.exitCode
  const ending = yield* Effect.flip(server.awaitMessage("the end of output", () => false)).pipe(
    Effect.orDie
  )
  if (ending.reason === "NotJsonRpc") return yield* ending
  return {
    response,
    ...items,
    stderr: yield* server.stderrSoFar,
    exitCode
  } satisfies Probe as Probe
}, Effect.scoped)
