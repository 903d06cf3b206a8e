/** A server with one item of each kind, and every way to reach each of them. */
import { ConfigProvider, Effect, Layer, Logger, Schema, type Scope, Stream } from "effect"
import { Tool } from "effect/ai"
import {
  Caller,
  McpNotify,
  McpPrompt,
  McpResource,
  McpToolkit,
  type Policy,
  type Server,
  ToolCall,
  ToolClient
} from "#kit"
import { CliHarness } from "#kit/cli/testing"
import { EventHub, McpEvent, McpEvents } from "#kit/events"
import { HttpHarness } from "#kit/http/testing"
import { Rest } from "#kit/rest"
import { RpcTools } from "#kit/rpc"
import { type McpConnection, McpHarness } from "#kit/testing"
import { McpHttpClient } from "#kit/testing/http"
import { Webhooks } from "#kit/webhooks"
import { WebhookOperations } from "#kit/webhooks/operations"
import { FakeCallback } from "#kit/webhooks/testing"
import * as Catalog from "../../../src/kit/events/Catalog.ts"
import { serverOf } from "../serve.ts"

export interface Setup {
  /** Given to every item. */
  readonly rules?: Policy.Rules<never, Caller, never>
  readonly toolScopes?: ReadonlyArray<string>
  readonly server?: Partial<Server.Server>
  readonly layer?: Layer.Layer<never, unknown, unknown>
  readonly env?: Record<string, string>
  readonly query?: string
}

export interface Way {
  readonly name: string
  readonly kind: "tool" | "resource" | "prompt" | "event"
  readonly surface: "stdio" | "http" | "rest" | "rpc" | "cli" | "process"
  readonly isList?: boolean
  /** A refusal looks like there being nothing. */
  readonly isSilent?: boolean
}

/** "unknown" is the very reply of a server that has no such item. */
export type Outcome = "allowed" | "refused" | "unknown" | `other: ${string}`

const SECRET = "s3cret"
const secret = Effect.succeed(SECRET)

const makeServer = (
  { layer, rules = {}, server, toolScopes = rules.scopes }: Setup,
  bare = false
) => {
  const { scopes: _, ...toolRules } = rules
  const about = { description: SECRET, ...(rules as {}) }
  const Target = Tool.make("target", { description: SECRET, success: Schema.String }).annotate(
    McpToolkit.Toolsets,
    ["a"]
  )
  const Other = Tool.make("spare")
    .annotate(McpToolkit.Scopes, [])
    .annotate(Tool.Readonly, true)
    .annotate(McpToolkit.Toolsets, ["b"])
  const completion = { id: () => Effect.succeed([SECRET]) }
  const ping = McpEvent.make("ping", about)
  // No control stops these. They keep each capability and route, and mark the end of updates.
  const others = {
    tools: { spare: McpToolkit.handler(Other, () => Effect.void) },
    resources: {
      spare: McpResource.template({
        name: "spare",
        scopes: [],
        uriTemplate: "spare://{id}",
        content: () => Effect.succeed("")
      })
    },
    prompts: { spare: McpPrompt.make({ name: "spare", content: () => Effect.succeed("") }) },
    events: { spare: McpEvent.make("spare", { description: "" }) }
  }
  const { events, ...items } = bare
    ? others
    : {
        tools: {
          ...others.tools,
          target: McpToolkit.handler(
            toolScopes ? Target.annotate(McpToolkit.Scopes, toolScopes) : Target,
            () => secret,
            toolRules as {}
          )
        },
        resources: {
          ...others.resources,
          fixed: McpResource.make({ ...about, name: "fixed", uri: "x://fixed", content: secret }),
          item: McpResource.template({
            ...about,
            name: "item",
            uriTemplate: "x://item/{id}",
            completion,
            list: () => Effect.succeed([{ uri: "x://item/1", name: "listed" }]),
            content: () => secret
          })
        },
        prompts: {
          ...others.prompts,
          ask: McpPrompt.make({
            ...about,
            name: "ask",
            parameters: Schema.Struct({ id: Schema.optionalKey(Schema.String) }),
            completion,
            content: () => secret
          })
        },
        events: { ...others.events, ping }
      }
  // The server's own notification, sent from outside any request.
  let notify: (uri: string) => Effect.Effect<void> = () => Effect.void
  const notifier = Layer.effectDiscard(
    Effect.map(Effect.context<never>(), (context) => {
      notify = (uri) => Effect.provideContext(McpNotify.resourceUpdated(uri), context)
    })
  )
  return {
    events,
    notify: (uri: string) => notify(uri),
    server: serverOf({
      ...items,
      services: { EventHub },
      extensions: {
        events: McpEvents.extension(events),
        webhooks: WebhookOperations.extension(events),
        notifier: { layer: notifier },
        own: layer ? { layer } : {}
      },
      ...server
    })
  }
}

type Reply = Effect.Effect<unknown, unknown, Scope.Scope>
/** `granted` is in the reply if, and only if, the caller got what they asked for. */
type Attempt = readonly [way: Way, reply: Reply, granted?: string]
type Notify = (uri: string) => Effect.Effect<void>

const delivery = {
  mode: "webhook",
  url: "https://hooks.example.com/a",
  secret: `whsec_${"A".repeat(32)}`
}
const list = { isList: true }
const silent = { isSilent: true }
const only = (name: string) =>
  Effect.map((all: ReadonlyArray<McpConnection.Listed>) => all.filter((it) => it.name === name))

const updatesOf = Effect.fnUntraced(function* (
  client: McpConnection.McpConnection,
  notify: Notify,
  uri: string
) {
  const uris = [uri, `spare://${encodeURIComponent(uri).replace(/%/g, "")}`]
  if (client.protocol === "2026-07-28") {
    const { id } = yield* client.startRequest("subscriptions/listen", {
      notifications: { resourceSubscriptions: uris }
    })
    yield* client.awaitMessage(
      "the acknowledgement",
      ({ params }) => Object(params?.["_meta"])["io.modelcontextprotocol/subscriptionId"] === id
    )
  } else yield* Effect.forEach(uris, (uri) => client.request("resources/subscribe", { uri }))
  yield* Effect.forEach(uris, notify)
  yield* client.awaitMessage("the last update", ({ params }) => params?.["uri"] === uris[1])
  return (yield* client.sentSoFar).some(({ params }) => params?.["uri"] === uri) ? SECRET : ""
})

/** The notification that a stream has begun, or else its refusal. */
const firstFrameOf = Effect.fnUntraced(function* (client: McpConnection.McpConnection) {
  const { id } = yield* client.startRequest("events/stream", { name: "ping" })
  const { error, method } = yield* client.awaitMessage(
    "the stream's start",
    (it) => (it.id ?? Object(it.params?.["_meta"])["io.modelcontextprotocol/subscriptionId"]) === id
  )
  return error ?? method
})

const overMcp = (
  surface: "stdio" | "http",
  client: McpConnection.McpConnection,
  notify: Notify
): Array<Attempt> => {
  const way = (kind: Way["kind"], name: string, more?: Partial<Way>): Way => ({
    name: `${name} over ${surface} on ${client.protocol}`,
    kind,
    surface,
    ...more
  })
  const template = { uriTemplate: "x://item/{id}" }
  const core: Array<Attempt> = [
    [way("tool", "tools/list", list), only("target")(client.listTools)],
    [way("tool", "tools/call"), client.request("tools/call", { name: "target" })],
    [way("resource", "resources/list", list), only("fixed")(client.listResources)],
    [way("resource", "resources/read"), client.readResource("x://fixed")],
    [way("resource", "templates/list", list), only("item")(client.listResourceTemplates)],
    [way("resource", "a template's list", silent), only("listed")(client.listResources), "listed"],
    [way("resource", "a template's read"), client.readResource("x://item/1")],
    [way("resource", "a template's completion"), client.complete(template, "id", "")],
    [way("prompt", "prompts/list", list), only("ask")(client.listPrompts)],
    [way("prompt", "prompts/get"), client.getPrompt("ask")],
    [way("prompt", "a prompt's completion"), client.complete({ prompt: "ask" }, "id", "")]
  ]
  const updates = ["x://fixed", "x://item/1"].map((uri): Attempt => [
    way("resource", `updates of ${uri}`, silent),
    updatesOf(client, notify, uri)
  ])
  const events: Array<Attempt> = [
    [way("event", "events/list", list), only("ping")(client.listAll("events/list", "events"))],
    [way("event", "events/poll"), client.request("events/poll", { name: "ping" }), "nextPollMs"],
    [way("event", "events/stream"), firstFrameOf(client), "events/active"]
  ]
  if (surface === "http") {
    const subscribe = client.request("events/subscribe", { name: "ping", delivery })
    events.push([way("event", "events/subscribe"), subscribe, "refreshBefore"])
  }
  return [...core, ...updates, ...(client.protocol === "2026-07-28" ? events : [])]
}

const overRoutes = (
  http: HttpHarness.HttpHarness,
  token: string,
  query: string
): Array<Attempt> => {
  const send = (path: string, body?: string) =>
    Effect.promise(async () => {
      const headers = { authorization: `Bearer ${token}` }
      const init = body === undefined ? { headers } : { headers, body, method: "POST" }
      const response = await http.fetch(`${http.url}${path}${query}`, init)
      if (response.headers.get("content-type") === "text/event-stream") {
        await response.body?.cancel()
        return "streaming"
      }
      return `${response.status} ${await response.text()}`
    })
  const rpc = (tag: string, payload = {}) =>
    send("/rpc", JSON.stringify({ _tag: "Request", id: "1", tag, payload, headers: [] }))
  const mentions = (word: string) =>
    Effect.map((text: string) => (text.includes(word) ? SECRET : ""))
  const way = (surface: "rest" | "rpc", kind: Way["kind"], name: string, more?: Partial<Way>) => ({
    name: `${name} over ${surface}`,
    kind,
    surface,
    ...more
  })
  return [
    [way("rest", "tool", "a tool"), send("/api/tools/target", "{}")],
    [way("rest", "tool", "a tool by GET", list), send("/api/tools/target"), "405"],
    [way("rest", "tool", "a broken body", list), send("/api/tools/target", "{"), "not valid JSON"],
    [way("rest", "tool", "a tool's document", list), mentions("target")(send("/openapi.json"))],
    [way("rest", "event", "an event's document", list), mentions("ping/")(send("/openapi.json"))],
    [way("rest", "tool", "a tool in /docs", list), mentions("tools/target")(send("/docs"))],
    [way("rest", "event", "an event in /docs", list), mentions("events/ping/")(send("/docs"))],
    [way("rest", "event", "the events", list), mentions("ping")(send("/api/events/list", "{}"))],
    [way("rest", "event", "a poll"), send("/api/events/ping/poll", "{}"), "nextPollMs"],
    [way("rest", "event", "a stream"), send("/api/events/ping/stream", "{}"), "streaming"],
    [
      way("rest", "event", "a webhook"),
      send("/api/events/ping/subscribe", JSON.stringify({ delivery })),
      "refreshBefore"
    ],
    [way("rpc", "event", "a webhook"), rpc("events/ping/subscribe", { delivery }), "refreshBefore"],
    [way("rpc", "tool", "a tool"), rpc("target")],
    [way("rpc", "event", "a poll"), rpc("events/ping/poll"), "nextPollMs"]
  ]
}

const inProcess = (
  { events, server }: ReturnType<typeof makeServer>,
  caller: Caller["Service"]
): Array<Attempt> => {
  const { ping } = Object(events)
  const as = Effect.provideService(Caller, caller)
  const cli = (...words: Array<string>) => as(CliHarness.run(server, words))
  const call = Effect.flatMap(ToolClient.make(server), ({ target }) =>
    target ? as(target()) : Effect.fail(ToolCall.Unknown.named("target"))
  )
  // An unknown cursor gives a gap at once.
  const watch = Effect.flatMap(ToolClient.make<{}>(server), (client) =>
    as(Stream.runHead(client.watch(ping, {}, { cursor: "unknown" })))
  )
  return [
    [
      { name: "a watch", kind: "event", surface: "process" },
      ping ? watch : Catalog.notFound("ping"),
      "Gap"
    ],
    [{ name: "a command", kind: "tool", surface: "cli" }, cli("target")],
    [{ name: "help", kind: "tool", surface: "cli", ...list }, cli("--help")],
    [{ name: "a command's help", kind: "tool", surface: "cli", ...list }, cli("target", "--help")],
    [{ name: "ToolClient", kind: "tool", surface: "process" }, call]
  ]
}

const PROTOCOLS = ["2026-07-28", "2025-11-25"] as const
const callers = { admin: { id: "admin", scopes: ["secret"] }, guest: { id: "guest", scopes: [] } }

const attemptAll = Effect.fnUntraced(
  function* (setup: Setup, bare: boolean) {
    const { env = {}, query = "" } = setup
    const attempts: Array<readonly ["admin" | "guest", Attempt]> = []
    for (const protocol of PROTOCOLS) {
      const { notify, server } = makeServer(setup, bare)
      const client = yield* McpHarness.make(server, { protocol })
      attempts.push(...overMcp("stdio", client, notify).map((it) => ["guest", it] as const))
    }
    const { events, notify, server } = makeServer(setup, bare)
    const webhooks = Webhooks.routes(events, (yield* FakeCallback.make()).options)
    const routes = { rest: Rest.routes(), rpc: RpcTools.routes(), webhooks }
    const http = yield* HttpHarness.make({ server, routes }, { env })
    for (const who of ["admin", "guest"] as const) {
      const token = http.signIn(callers[who])
      const mine = [
        ...overRoutes(http, token, query),
        ...inProcess(makeServer(setup, bare), callers[who])
      ]
      for (const protocol of PROTOCOLS) {
        const connect = McpHttpClient.connect(`${http.url}/mcp${query}`, {
          protocol
        })
        const client = yield* Effect.provide(connect, http.layerClient(token))
        if (protocol !== "2026-07-28") yield* client.listen
        mine.push(...overMcp("http", client, notify))
      }
      attempts.push(...mine.map((it) => [who, it] as const))
    }
    return yield* Effect.forEach(attempts, ([who, [way, reply, granted = SECRET]]) =>
      Effect.match(reply, {
        onSuccess: (value) => ({ who, way, granted, text: JSON.stringify(value) }),
        onFailure: (error) => ({ who, way, granted, text: `${error} ${JSON.stringify(error)}` })
      })
    )
  },
  (effect, { env = {} }) =>
    effect.pipe(
      Effect.scoped,
      Effect.provide([ConfigProvider.layer(ConfigProvider.fromUnknown(env)), Logger.layer([])])
    )
)

const withoutItems = Effect.runSync(Effect.cached(attemptAll({}, true)))

/** A completion is refused by suggesting nothing, where `authorize` refuses each value. */
const REFUSAL = /requires the scope|You may not use|\bNo\b|^\[\]$/

export const observe = Effect.fnUntraced(function* (setup: Setup) {
  const absent = yield* withoutItems
  return (yield* attemptAll(setup, false)).map(({ granted, text, way, who }, index) => {
    const outcome: Outcome = text.includes(granted)
      ? "allowed"
      : text === absent[index]!.text
        ? "unknown"
        : REFUSAL.test(text)
          ? "refused"
          : `other: ${text}`
    return { who, way, outcome }
  })
})
