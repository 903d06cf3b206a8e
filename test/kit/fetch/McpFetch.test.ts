import {
  ConfigProvider,
  Config,
  Context,
  Effect,
  Layer,
  Logger,
  Redacted,
  References,
  Schedule,
  Schema,
  Tracer
} from "effect"
import { Tool } from "effect/ai"
import { HttpRouter, HttpServerResponse } from "effect/http"
import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { inspect } from "node:util"
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest"
import { McpProgress, McpToolkit, type Server } from "#kit"
import { McpEvent, McpEvents, EventHub } from "#kit/events"
import { McpFetch } from "#kit/fetch"
import { McpHttp, Routes } from "#kit/http"
import { stateless } from "../../../bench/httpClient.ts"
import { listenOnLoopback } from "../../support/loopback.ts"
import { ERAS, officialClient, transportTo } from "../../support/http.ts"
import { initialize, JSON_HEADERS } from "../http/app.ts"
import { serverOf } from "../serve.ts"

const token = "the-shared-token"
const ENV = { MCP_AUTH_TOKEN: token, MCP_LOG_LEVEL: "error" }

const greet = McpToolkit.handler(Tool.make("greet", { success: Schema.String }), () =>
  Effect.andThen(
    McpProgress.report({ progress: 1 }),
    Effect.orDie(Config.withDefault(Config.String("GREETING"), "hello"))
  )
)
const leak = McpToolkit.handler(Tool.make("leak"), () => Effect.die(`It was ${token}.`))

const appWith = (items: Partial<Server.Server> = {}) =>
  McpHttp.make({ server: serverOf({ tools: { greet, leak }, ...items }) })

/** A service that counts its starts and stops, and may run a job in the background. */
const counted = (job?: (count: () => void) => Effect.Effect<unknown>) => {
  const counts = { starts: 0, stops: 0, jobs: 0 }
  const layer = Layer.effectDiscard(
    Effect.gen(function* () {
      counts.starts++
      yield* Effect.addFinalizer(() => Effect.sync(() => counts.stops++))
      if (job) yield* Effect.forkScoped(job(() => counts.jobs++))
    })
  )
  return { counts, handler: McpFetch.make(appWith({ services: { own: { key: "own", layer } } })) }
}

const post = (headers: Record<string, string> = {}, url = "http://localhost/mcp") =>
  new Request(url, {
    method: "POST",
    headers: { ...JSON_HEADERS, authorization: `Bearer ${token}`, ...headers },
    body: JSON.stringify(initialize())
  })

const connect = async (
  handler: Pick<McpFetch.FetchHandler, "fetch">,
  env: object,
  era: (typeof ERAS)[number] = "2026-07-28"
) => {
  const client = officialClient(era)
  const fetch = (url: string | URL, init?: RequestInit) =>
    handler.fetch(new Request(url, init), env)
  await client.connect(transportTo("http://localhost/mcp", token, { fetch }))
  onTestFinished(() => client.close())
  return client
}

const errorLog = () => {
  const spy = vi.spyOn(console, "error").mockImplementation(() => {})
  return () => spy.mock.calls.join("\n")
}

afterEach(() => {
  vi.restoreAllMocks()
  vi.unstubAllEnvs()
})

describe.each([false, true])("with MCP_SERVERLESS=%s", (MCP_SERVERLESS) => {
  const env = { ...ENV, MCP_SERVERLESS }

  it.each(ERAS)("a client on %s gets progress and a result", async (era) => {
    const client = await connect(McpFetch.make(appWith()), { ...env, GREETING: "hi" }, era)
    const onprogress = vi.fn()

    expect((await client.callTool({ name: "greet" }, { onprogress })).content).toMatchObject([
      { text: "hi" }
    ])
    expect(onprogress).toHaveBeenCalledOnce()
  })

  it("the gate checks the token, the URL's host, the origin, the size and the rate", async () => {
    const { fetch } = McpFetch.make(appWith())
    const statusOf = async (request: Request, more = {}) =>
      (await fetch(request, { ...env, ...more })).status
    const burst = Array.from({ length: 8 }, () => statusOf(post(), { MCP_RATE_LIMIT: 3 }))

    expect((await Promise.all(burst)).filter((status) => status === 429)).toHaveLength(5)
    expect(await statusOf(post({ authorization: "" }))).toBe(401)
    expect(await statusOf(post({}, "http://other.test/mcp"))).toBe(403)
    expect(await statusOf(post({}, "http://a.test/mcp"), { MCP_ALLOWED_HOSTS: "a.test" })).toBe(200)
    expect(await statusOf(post({ origin: "https://other.test" }))).toBe(403)
    expect(await statusOf(post(), { MCP_MAX_BODY_SIZE: 10 })).toBe(413)
  })

  const from = (address: string) => ({
    "@hono/node-server": [{}, { incoming: { socket: { remoteAddress: address } } }],
    Bun: [{}, { requestIP: () => ({ address }) }],
    Deno: [{}, { remoteAddr: { hostname: address } }],
    "Next.js": [{ "x-forwarded-for": address }, {}]
  })
  const open = { MCP_AUTH: "none", MCP_LOG_LEVEL: "error", MCP_RATE_LIMIT: 1, MCP_SERVERLESS }

  it.each(["@hono/node-server", "Bun", "Deno", "Next.js"] as const)(
    "under %s, a client without a token uses up only its own rate",
    async (host) => {
      const { fetch } = McpFetch.make(appWith())
      const statuses = []
      for (const address of ["192.0.2.1", "192.0.2.1", "192.0.2.2"]) {
        const [headers, extra] = from(address)[host]
        statuses.push((await fetch(post(headers as {}), { ...open, ...extra })).status)
      }

      expect(statuses).toEqual([200, 429, 200])
    }
  )

  it("clients that cannot be told apart do not lock each other out", async () => {
    const { fetch } = McpFetch.make(appWith())

    for (let n = 0; n < 3; n++) expect((await fetch(post(), open)).status).toBe(200)
  })

  it("a service that failed to start is tried again, and only the log names the cause", async () => {
    const log = errorLog()
    const tries = [Effect.die("The disk is full."), Effect.void]
    const layer = Layer.effectDiscard(Effect.suspend(() => tries.shift()!))
    const { fetch } = McpFetch.make(appWith({ services: { own: { key: "own", layer } } }))
    const failed = await fetch(post(), env)

    expect([failed.status, (await fetch(post(), env)).status]).toEqual([500, 200])
    expect(await failed.text()).not.toContain("disk")
    expect(log()).toContain("The disk is full.")
  })
})

it("serves nobody without authentication", async () => {
  const log = errorLog()

  expect((await McpFetch.make(appWith()).fetch(post())).status).toBe(500)
  expect(log()).toContain("No authentication is set.")
})

it("takes from the process what env lacks, whatever else a host passes", async () => {
  for (const [name, value] of Object.entries({ ...ENV, HOST: "my app", PORT: "a pipe" }))
    vi.stubEnv(name, value)
  const { fetch } = McpFetch.make(appWith())

  for (const env of [undefined, null, { params: Promise.resolve({}) }, { MCP_RATE_LIMIT: 9 }])
    expect((await fetch(post(), env)).status).toBe(200)
  expect((await fetch(post(), { MCP_AUTH_TOKEN: "another" })).status).toBe(401)
})

it("masks a secret from env in the log", async () => {
  const log = errorLog()
  await (await connect(McpFetch.make(appWith()), ENV)).callTool({ name: "leak" })

  expect(log()).toContain("It was <redacted>.")
})

it("`layer` masks secrets in what the host's logger and tracer get", async () => {
  const [lines, spans] = [[] as Array<string>, [] as Array<Tracer.Span>]
  const tell = McpToolkit.handler(
    Tool.make("tell"),
    Effect.fn("tell")(function* () {
      const key = Redacted.value(yield* Effect.orDie(Config.Redacted("SHOP_API_KEY")))
      yield* Effect.annotateCurrentSpan({ key })
      yield* Effect.annotateLogs(Effect.logError("Sent", { key }, { count: 1 }), { key, tries: 2 })
      return yield* Effect.die(new Error(`It was ${key}.`))
    })
  )
  const tracer = Tracer.make({
    span: (options) => spans[spans.push(new Tracer.NativeSpan(options)) - 1]!
  })
  const logger = Logger.map(Logger.formatJson, (line) => lines.push(line))
  const { dispose, handler } = HttpRouter.toWebHandler(
    McpFetch.layer(appWith({ tools: { tell, leak } })).pipe(
      Layer.provideMerge([
        ConfigProvider.layer(ConfigProvider.fromUnknown({ ...ENV, SHOP_API_KEY: "the-shop-key" })),
        Logger.layer([logger, Logger.tracerLogger]),
        Layer.succeed(Tracer.Tracer, tracer)
      ])
    )
  )
  onTestFinished(dispose)
  for (const era of ERAS) {
    const client = await connect({ fetch: (request) => handler(request, Context.empty()) }, {}, era)
    for (const name of ["tell", "leak"]) await client.callTool({ name })
  }
  const log = lines.join("\n")
  const traces = inspect(
    spans.map((span) => [span.status, span.attributes, Object(span).events]),
    { depth: 9, maxArrayLength: null }
  )

  expect(log + traces).not.toMatch(/the-shop-key|the-shared-token/)
  for (const text of [log, traces]) expect(text).toContain("It was <redacted>.")
  expect(log).toMatch(/{"count":1}.*"key":"<redacted>","tries":2/)
})

it("close stops the services, and a later request does not start them again", async () => {
  const { counts, handler } = counted(() => Effect.never)
  await (await handler.fetch(post(), ENV)).text()
  await handler.close()
  expect(counts).toMatchObject({ starts: 1, stops: 1 })

  expect((await handler.fetch(post(), ENV)).status).toBe(503)
  await handler.close()
  expect(counts).toMatchObject({ starts: 1, stops: 1 })
})

it("starts the services once, and stops those of an env that is no longer used", async () => {
  const { counts, handler } = counted()
  await Promise.all([1, 2, 3].map(() => handler.fetch(post(), { ...ENV })))
  expect(counts).toMatchObject({ starts: 1, stops: 0 })

  for (let n = 0; n < 8; n++) await handler.fetch(post(), { ...ENV, n })
  await vi.waitFor(() => expect(counts).toMatchObject({ starts: 9, stops: 1 }))
})

describe("with no lasting process", () => {
  const env = { ...ENV, MCP_SERVERLESS: true }

  it.each(ERAS)("services at rest serve the next request, on %s", async (era) => {
    const { counts, handler } = counted()
    const client = await connect(handler, env, era)
    await client.callTool({ name: "greet" })
    const { starts } = counts
    for (let n = 0; n < 5; n++) await client.callTool({ name: "greet" })

    expect(counts).toMatchObject({ starts, stops: 0 })
  })

  it("a background job is stopped before the response ends", async () => {
    const { counts, handler } = counted((count) =>
      Effect.repeat(Effect.sync(count), Schedule.spaced("1 hour"))
    )
    await handler.fetch(post(), env)
    expect(counts).toEqual({ starts: 1, stops: 1, jobs: 1 })
    await handler.fetch(post(), env)
    expect(counts).toEqual({ starts: 2, stops: 2, jobs: 2 })
  })

  it("traces are sent before the response ends", async () => {
    const spans: Array<string> = []
    const collector = createServer(async (request, response) => {
      spans.push(await text(request))
      response.end("{}")
    })
    const OTEL_EXPORTER_OTLP_ENDPOINT = `http://127.0.0.1:${await listenOnLoopback(collector)}`
    onTestFinished(() => collector.close().closeAllConnections())
    await McpFetch.make(appWith()).fetch(post(), { ...env, OTEL_EXPORTER_OTLP_ENDPOINT })

    expect(spans.join()).toContain("initialize")
    expect(spans.join()).toContain("http.response.status_code")
  })

  it("subscriptions and published events are refused, and not left silent", async () => {
    const placed = McpEvent.make("order.placed", { description: "An order was placed." })
    const extensions = { events: McpEvents.extension({ placed }) }
    const handler = McpFetch.make(appWith({ extensions, services: { EventHub } }))
    const client = await connect(handler, env)
    const request = (method: string, params: Record<string, unknown>) =>
      client.request({ method, params }, Schema.toStandardSchemaV1(Schema.Any))

    expect(client.getServerCapabilities()?.tools?.listChanged).not.toBe(true)
    await expect(client.listen({ toolsListChanged: true })).rejects.toThrow("not found")
    expect(await request("events/list", {})).toMatchObject({ events: [] })
    const { body, headers } = stateless("events/poll", { name: "order.placed" })
    const poll = new Request(post(headers), { method: "POST", body: JSON.stringify(body) })
    expect(await (await handler.fetch(poll, env)).text()).toContain("reads a source")
  })
})

it("the layer adds the app's routes to an Effect router, and leaves it the rest", async () => {
  const seen: Array<string> = []
  const outer = HttpRouter.middleware((next) =>
    Effect.tap(next, () => Effect.sync(() => seen.push("outer")))
  )
  const page = (path: `/${string}`, body: string) =>
    HttpRouter.add("GET", path, HttpServerResponse.text(body))
  const routes = { me: Routes.make({ guarded: () => page("/me/:part", "me") }) }
  const { dispose, handler } = HttpRouter.toWebHandler(
    Layer.mergeAll(
      page("/healthz", "host"),
      page("/*", "page"),
      Layer.provide(McpFetch.layer({ ...appWith(), routes }), outer.layer)
    ).pipe(
      Layer.provide(ConfigProvider.layer(ConfigProvider.fromUnknown(ENV))),
      Layer.provideMerge(Layer.succeed(References.MinimumLogLevel, "Error"))
    ),
    { disableLogger: true }
  )
  onTestFinished(dispose)
  const get = (path: string) => handler(new Request(`http://localhost${path}`), Context.empty())

  expect((await handler(post(), Context.empty())).status).toBe(200)
  expect(seen).toEqual(["outer"])
  expect((await get("/me/name")).status).toBe(401)
  expect([await (await get("/healthz")).text(), await (await get("/a")).text()]).toEqual([
    "host",
    "page"
  ])
  for (const era of ERAS) {
    const client = await connect({ fetch: (request) => handler(request, Context.empty()) }, {}, era)
    expect((await client.callTool({ name: "greet" })).content).toMatchObject([{ text: "hello" }])
  }
})
