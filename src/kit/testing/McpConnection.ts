import { type Duration, Effect, Predicate, Stream } from "effect"
import type { McpProtocol } from "effect/ai"
import { type JsonObject, record } from "../internal/json.ts"
import { EVENTS_EXTENSION } from "../internal/seams.ts"
import {
  type Fields,
  flood,
  type JsonRpcPeer,
  makePeer,
  McpTestError,
  type Receiver
} from "./JsonRpcPeer.ts"

export type { Fields, Message } from "./JsonRpcPeer.ts"

/** A protocol version, such as `"2025-11-25"`. */
export type Revision = McpProtocol.ProtocolVersion

/** Every protocol version that the kit serves, newest first. Pass it to `it.live.each`. */
export const revisions: ReadonlyArray<Revision> = [
  "2026-07-28",
  "2025-11-25",
  "2025-06-18",
  "2025-03-26",
  "2024-11-05"
]

/** One of the lists in which a server shows what it serves. */
export interface List {
  readonly noun: string
  readonly method: string
  /** The capability or extension by which a server announces it. */
  readonly capability: string
  /** The field that identifies an entry. */
  readonly id: string
  /** Only the stateless revision, 2026-07-28, has it. */
  readonly statelessOnly?: true
}

const table = {
  tools: { noun: "tool", method: "tools/list", capability: "tools", id: "name" },
  resources: { noun: "resource", method: "resources/list", capability: "resources", id: "uri" },
  resourceTemplates: {
    noun: "resource template",
    method: "resources/templates/list",
    capability: "resources",
    id: "uriTemplate"
  },
  prompts: { noun: "prompt", method: "prompts/list", capability: "prompts", id: "name" },
  skills: {
    noun: "skill",
    method: "skills/list",
    capability: "io.modelcontextprotocol/skills",
    id: "uri"
  },
  events: {
    noun: "event",
    method: "events/list",
    capability: EVENTS_EXTENSION,
    id: "name",
    statelessOnly: true
  }
} satisfies Record<string, List>

/** A list is named by its key in the result. */
export type ListName = keyof typeof table

/** Every list, by its name. */
export const lists: Readonly<Record<ListName, List>> = table

/** The names of the lists. */
export const listNames = Object.keys(lists) as ReadonlyArray<ListName>

/** Whether a server with these capabilities has the list. */
export const offers = (capabilities: JsonObject, name: ListName): boolean =>
  Boolean({ ...record(capabilities["extensions"]), ...capabilities }[lists[name].capability])

/** What a test client tells the server, and how long it waits. */
export interface Options {
  /** Default `"2025-11-25"`. */
  readonly protocol?: Revision | undefined
  readonly clientInfo?: { readonly name: string; readonly version: string } | undefined
  readonly capabilities?: Fields | undefined
  /** The longest that any one wait takes, in real time. Default 20 seconds. */
  readonly timeout?: Duration.Input | undefined
  /** Takes each line that is not JSON-RPC, which otherwise fails every wait. */
  readonly onStray?: ((text: string) => void) | undefined
  /**
   * The most bytes that the server may send in all, since every message is kept. Default 256 MiB.
   */
  readonly maxOutput?: number | undefined
}

/** What the server said about itself when the client connected. */
export interface Handshake {
  /** The revision in use, which an older server may choose itself. */
  readonly protocol: string
  readonly serverInfo: { readonly name?: string; readonly version?: string }
  readonly capabilities: Fields
  readonly instructions: string | undefined
}

/** An entry of a list, as the server sent it. */
export interface Listed extends Fields {
  readonly name: string
  readonly description?: string
}

/** What `callTool` returns. */
export interface ToolResult extends Fields {
  readonly isError: boolean
  readonly content: ReadonlyArray<Fields>
  readonly structuredContent?: unknown
  /** The text blocks, joined. */
  readonly text: string
}

type Reply<A> = Effect.Effect<A, McpTestError>

/**
 * An MCP client for tests: it shows what the server really sent, and none of its waits can hang.
 */
export interface McpConnection extends JsonRpcPeer {
  readonly protocol: Revision
  /** `server/discover` on 2026-07-28, `initialize` before. */
  readonly handshake: Reply<Handshake>
  /** Every page of a list, whose entries are under `key`. */
  readonly listAll: (method: string, key: string) => Reply<ReadonlyArray<Listed>>
  readonly listTools: Reply<ReadonlyArray<Listed>>
  readonly listResources: Reply<ReadonlyArray<Listed>>
  readonly listResourceTemplates: Reply<ReadonlyArray<Listed>>
  readonly listPrompts: Reply<ReadonlyArray<Listed>>
  /**
   * Refused arguments give `isError` on every revision, although older ones send a JSON-RPC error.
   */
  readonly callTool: (name: string, args?: Fields) => Reply<ToolResult>
  /** The contents of a resource. */
  readonly readResource: (uri: string) => Reply<ReadonlyArray<Fields>>
  readonly getPrompt: (
    name: string,
    args?: Readonly<Record<string, string>>
  ) => Reply<{ readonly messages: ReadonlyArray<Fields>; readonly text: string }>
  readonly complete: (
    target: { readonly prompt: string } | { readonly uriTemplate: string },
    argument: string,
    value: string
  ) => Reply<ReadonlyArray<string>>
}

/** How long a test client waits for any one thing, unless you give it a `timeout`. */
export const DEFAULT_TIMEOUT: Duration.Input = "20 seconds"
const INVALID_PARAMS = -32602
const MAX_PAGES = 1000

const items = <A = Fields>(value: unknown): ReadonlyArray<A> => (Array.isArray(value) ? value : [])
const textOf = (blocks: ReadonlyArray<unknown>): string =>
  blocks
    .map((block) => record(block)["text"])
    .filter(Predicate.isString)
    .join("\n")

/** Turns the raw result of `tools/call` into a `ToolResult`. */
export const toToolResult = (result: Fields): ToolResult => {
  const content = items(result["content"])
  return { ...result, isError: result["isError"] === true, content, text: textOf(content) }
}

/**
 * Counts the bytes of each stream that it is given, and fails once their sum passes `maxOutput`.
 */
export const limitOutput = ({
  maxOutput = 256 * 2 ** 20
}: Options): (<E>(
  bytes: Stream.Stream<Uint8Array, E>
) => Stream.Stream<Uint8Array, E | McpTestError>) => {
  let total = 0
  return Stream.tap(({ length }: Uint8Array) =>
    (total += length) > maxOutput ? Effect.fail(flood(`${maxOutput} bytes`)) : Effect.void
  )
}

/** A connection over `write`; the transport hands what the server sends to `receiver`. */
export const make = (
  write: JsonRpcPeer["sendRaw"],
  options: Options = {}
): { readonly connection: McpConnection; readonly receiver: Receiver } => {
  const { capabilities = {}, protocol = "2025-11-25", timeout = DEFAULT_TIMEOUT } = options
  const clientInfo = options.clientInfo ?? { name: "test-client", version: "1.0.0" }
  const isStateless = protocol >= "2026-07-28"
  const meta = {
    "io.modelcontextprotocol/protocolVersion": protocol,
    "io.modelcontextprotocol/clientCapabilities": capabilities,
    "io.modelcontextprotocol/clientInfo": clientInfo
  }
  const { peer, receiver } = makePeer({
    write,
    timeout,
    onStray: options.onStray,
    meta: isStateless ? meta : undefined
  })

  const opening = isStateless
    ? peer.request("server/discover")
    : peer
        .request("initialize", { protocolVersion: protocol, capabilities, clientInfo })
        .pipe(Effect.tap(() => peer.notify("notifications/initialized")))

  const listAll = Effect.fnUntraced(function* (method: string, key: string) {
    const endless = (what: string) =>
      new McpTestError({ reason: "EndlessList", message: `${method} ${what}` })
    const pages: Array<ReadonlyArray<Listed>> = []
    const cursors = new Set<string>()
    let params: Fields = {}
    while (pages.length < MAX_PAGES) {
      const { [key]: entries, nextCursor: cursor }: Fields = yield* peer.request(method, params)
      if (!Array.isArray(entries)) {
        const message = `${method} gave no \`${key}\` array`
        return yield* new McpTestError({ reason: "BadList", message })
      }
      pages.push(entries)
      if (!Predicate.isString(cursor)) return pages.flat()
      if (cursors.has(cursor)) return yield* endless("gave the same cursor twice")
      cursors.add(cursor)
      params = { cursor }
    }
    return yield* endless(`had not ended after ${MAX_PAGES} pages`)
  })

  const connection: McpConnection = {
    ...peer,
    protocol,
    handshake: Effect.map(opening, (result) => ({
      protocol: String(result["protocolVersion"] ?? protocol),
      serverInfo: record(
        result["serverInfo"] ?? record(result["_meta"])["io.modelcontextprotocol/serverInfo"]
      ),
      capabilities: record(result["capabilities"]),
      instructions: Predicate.isString(result["instructions"]) ? result["instructions"] : undefined
    })),
    listAll,
    listTools: listAll("tools/list", "tools"),
    listResources: listAll("resources/list", "resources"),
    listResourceTemplates: listAll("resources/templates/list", "resourceTemplates"),
    listPrompts: listAll("prompts/list", "prompts"),
    callTool: (name, args = {}) =>
      peer.request("tools/call", { name, arguments: args }).pipe(
        Effect.catchIf(
          ({ error }) => error?.code === INVALID_PARAMS,
          ({ error }) =>
            Effect.succeed({ isError: true, content: [{ type: "text", text: error?.message }] })
        ),
        Effect.map(toToolResult)
      ),
    readResource: (uri) =>
      Effect.map(peer.request("resources/read", { uri }), (result) => items(result["contents"])),
    getPrompt: (name, args = {}) =>
      Effect.map(peer.request("prompts/get", { name, arguments: args }), (result) => {
        const messages = items(result["messages"])
        return { messages, text: textOf(messages.map((message) => message["content"])) }
      }),
    complete: (target, name, value) => {
      const ref =
        "prompt" in target
          ? { type: "ref/prompt", name: target.prompt }
          : { type: "ref/resource", uri: target.uriTemplate }
      return Effect.map(
        peer.request("completion/complete", { ref, argument: { name, value } }),
        (result) => items<string>(record(result["completion"])["values"])
      )
    }
  }
  return { connection, receiver }
}
