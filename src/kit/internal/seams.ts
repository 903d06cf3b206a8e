/** Where features meet the core and each other. Neither side imports the other. */
import { Context, Effect, Queue, type Schema, Stream } from "effect"
import type { McpClient, McpSchema, Tool } from "effect/ai"
import type { HttpClient } from "effect/http"
import type { Success } from "../ToolCall.ts"
import { type Node, record } from "./json.ts"

// The place where the server runs

/** True where no process lasts from one request to the next, as on Cloudflare Workers. */
export const Serverless = Context.Reference<boolean>("kit/Serverless", {
  defaultValue: () => false
})

/** Completes when an HTTP server begins to stop, while it can still answer the calls in flight. */
export const Stopping = Context.Reference<Effect.Effect<void>>("kit/Stopping", {
  defaultValue: () => Effect.never
})

/** Tells of an updated resource in every process of the server, this one included. */
export class UpdateRelay extends Context.Service<
  UpdateRelay,
  (uri: string) => Effect.Effect<void>
>()("kit/UpdateRelay") {}

// Names on the wire

/** The capability under which a server offers events. */
export const EVENTS_EXTENSION = "io.modelcontextprotocol/events"

export const VIEW_MIME_TYPE = "text/html;profile=mcp-app"

/** What a client or a server puts under `capabilities.extensions` to say that it supports Apps. */
export const APPS_CAPABILITY = { "io.modelcontextprotocol/ui": { mimeTypes: [VIEW_MIME_TYPE] } }

/** With `"full"` under this key of its `_meta`, `tools/list` gives what the search feature leaves out. */
export const TOOL_LIST_KEY = "create-effect-mcp/tools"

/** In the `_meta` of a tool whose listed schema says less than the one that checks its calls. */
export const ABRIDGED_KEY = "create-effect-mcp/abridged"

/** With `"whole"` under this key of its `_meta`, `tools/list` gives the schemas that check the calls. */
export const SCHEMAS_KEY = "create-effect-mcp/schemas"

/** With `"whole"` under this key of its `_meta`, `tools/call` gives a long result without pages. */
export const RESULT_KEY = "create-effect-mcp/result"

/** Whether a list has the tools of the search feature. */
export const hasSearch = (tools: ReadonlyArray<unknown>): boolean =>
  ["search_tools", "describe_tool"].every((name) => tools.some((it) => record(it)["name"] === name))

// Events in typed clients

type Address = { readonly path: `/api/${string}`; readonly tag: string }

/** How a client reaches its server. */
export type Link =
  | { readonly _tag: "InProcess"; readonly services: Context.Context<never> }
  | { readonly _tag: "McpHttp"; readonly http: HttpClient.HttpClient; readonly url: string }
  | { readonly _tag: "McpStdio"; readonly transport: McpClient.Transport }
  | {
      readonly _tag: "Operations"
      readonly call: (address: Address, json: unknown) => Effect.Effect<unknown, object>
      readonly stream: (address: Address, json: unknown) => Stream.Stream<unknown, object>
    }

/** An event brings the code that watches it. */
export interface Watchable {
  readonly "~watch": (link: Link, ...rest: Array<never>) => unknown
}

/** The events feature declares `watch` here, so a project without it is offered none. */
export interface EventClient {}

/** A tool that is exported as `watch` keeps that name. */
export type WithEvents<Methods> = Methods & Omit<EventClient, keyof Methods>

export const withEvents = <Methods extends object>(
  methods: Methods,
  link: Link
): WithEvents<Methods> => {
  const watch = (event: Watchable, ...rest: Array<never>) =>
    event["~watch"](link, event as never, ...rest)
  // Not enumerable, so that the client's keys are its tools.
  if (!("watch" in methods)) Object.defineProperty(methods, "watch", { value: watch })
  return methods as WithEvents<Methods>
}

// Tasks

/** Annotates a tool whose result comes later than its first answer. */
export interface Deferral {
  /** What REST answers with status 202. */
  readonly accepted: Schema.Codec<{ readonly statusUrl: string }, unknown>
  /** How a typed client gets from that answer to the result. `send` calls an operation. */
  readonly follow: <E>(
    accepted: unknown,
    send: (path: string, json: unknown) => Effect.Effect<unknown, E>
  ) => Effect.Effect<unknown, unknown>
}

export const Deferral = /* @__PURE__ */ Context.Reference<Deferral | undefined>("kit/Deferral", {
  defaultValue: () => undefined
})

/** With this header of RFC 7240, an RPC request gets that answer too, in place of waiting. */
export const RESPOND_ASYNC = { prefer: "respond-async" } as const

export const RespondsAsync = /* @__PURE__ */ Context.Reference<boolean>("kit/RespondsAsync", {
  defaultValue: () => false
})

/**
 * Takes the questions of `McpAsk` where no request is open, and gives each answer as JSON.
 * `key` is the name that the author gave to the question, if any.
 */
export const Relay = /* @__PURE__ */ Context.Reference<
  ((request: McpSchema.McpInputRequest, key?: string) => Effect.Effect<unknown>) | undefined
>("kit/Relay", { defaultValue: () => undefined })

/** A `requestState` that names a task. It needs no secret, since only its caller can read a task. */
export const TASK_STATE_PREFIX = "kit/task:"

/**
 * In a request's `_meta`, `{ waitMs }` under this key asks for a shorter wait than `MCP_TASK_WAIT`.
 * A result that is not yet the tool's own has `{ taskId, progress }` there.
 */
export const TASK_META_KEY = "create-effect-mcp/task"

// Streams

/** The success schema of a tool that streams. It describes what MCP collects. */
export interface Streamed<Element extends Schema.Constraint = Schema.Top> {
  readonly "~element": Element
}

/** The schema of one element, if the tool streams. */
export const elementOf = (tool: Tool.Any): Schema.Top | undefined =>
  isDeferred(tool) ? undefined : (tool.successSchema as Partial<Streamed>)["~element"]

/** What a client's method gives: a stream if the tool streams, and otherwise an effect. */
export type Reply<T extends Tool.Any, E> =
  T["successSchema"] extends Streamed<infer Element>
    ? Stream.Stream<Element["Type"], E>
    : Effect.Effect<Tool.Success<T>, E>

/** Takes each element as it comes. Where nothing does, the handler collects them. */
export const Deliver = /* @__PURE__ */ Context.Reference<
  ((element: Success) => Effect.Effect<unknown>) | undefined
>("kit/Deliver", { defaultValue: () => undefined })

/** The whole stream runs inside the call, so the hook, its services and the scrubbing cover it. */
export const elementsOf = <E, R>(
  call: Effect.Effect<unknown, E, R>
): Stream.Stream<Success, E, R> =>
  Stream.callback<Success, E, R>(
    (queue) =>
      call.pipe(
        Effect.provideService(Deliver, (element) => Queue.offer(queue, element)),
        Queue.into(queue)
      ),
    { bufferSize: 16 }
  )

// Large servers, whose build puts a stand-in in place of each tool

/** The JSON Schemas of a tool's parameters and of its result. */
export interface Prebuilt {
  readonly input: Node
  readonly output?: Node | undefined
  /** Whether its `success` is `McpSchema.CallToolResult`. */
  readonly returnsContent: boolean
}

export const WHOLE = Symbol.for("kit/deferredTool")

/** By the tool itself, since a changed copy of it may have other schemas. */
export const prebuilt = new WeakMap<Tool.Any, string | Prebuilt>()

export const isDeferred = (tool: Tool.Any): boolean =>
  WHOLE in tool && !Object.hasOwn(tool, "parametersSchema")

export const prebuiltSchemas = (tool: Tool.Any): Prebuilt | undefined => {
  const found = prebuilt.get(tool)
  if (typeof found !== "string") return found
  const parsed: Prebuilt = JSON.parse(found)
  prebuilt.set(tool, parsed)
  return parsed
}
