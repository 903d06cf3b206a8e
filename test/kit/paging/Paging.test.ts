// oxlint-disable typescript/no-explicit-any -- pages are JSON of many shapes
import { expect, it } from "@effect/vitest"
import { Ajv2020 } from "ajv/dist/2020.js"
import { ConfigProvider, Effect, Option, Schema } from "effect"
import { McpApps, McpSchema, Tool } from "effect/ai"
import { TestClock } from "effect/testing"
import { McpToolkit, ToolClient } from "#kit"
import { McpHttp } from "#kit/http"
import { HttpHarness } from "#kit/http/testing"
import { compactWithoutFields } from "#kit/openapi"
import { PageStore, Paging, readMore } from "#kit/paging"
import { McpConnection, McpHarness } from "#kit/testing"
import { APPS_CAPABILITY } from "../../../src/kit/internal/seams.ts"
import { merge } from "../../../src/kit/paging/split.ts"
import { serverOf } from "../serve.ts"

const LIMIT = 2000
const items = Array.from({ length: 300 }, (_, id) => ({ id, name: `Item "${id}"` }))
const lines = items.map(({ name }) => `${name}\r\n`).join("")
const Item = Schema.Struct({ id: Schema.Int, name: Schema.String })

const paged = (tool: Tool.Any, result: unknown, store: object = PageStore) =>
  serverOf({
    tools: {
      tool: McpToolkit.handler(tool, () => Effect.sync(() => (calls++, result)) as never),
      readMore
    },
    services: { store: store as typeof PageStore },
    extensions: { paging: Paging.extension() }
  })
let calls = 0

const withLimit = (MCP_RESULT_LIMIT: string) =>
  Effect.provideService(
    ConfigProvider.ConfigProvider,
    ConfigProvider.fromUnknown({ MCP_RESULT_LIMIT })
  )
const connect = (...args: Parameters<typeof paged>) =>
  withLimit(`${LIMIT}`)(McpHarness.make(paged(...args)))

const typed = (success: Schema.Top) => Tool.make("tool", { success })
const own = typed(McpSchema.CallToolResult).annotate(Tool.Readonly, true)
const content = (texts: Array<string>, rest?: object) =>
  new McpSchema.CallToolResult({ content: texts.map((text) => ({ type: "text", text })), ...rest })
/** As an imported tool gives a JSON reply. */
const reply = (json: object) =>
  content([JSON.stringify(json, null, 2)], {
    structuredContent: Array.isArray(json) ? { result: json } : json
  })

/** Follows the notices in the text, as a model does, and checks each page on the way. */
const readAll = Effect.fn(function* (
  client: McpConnection.McpConnection,
  first: object = {},
  more: object = {}
) {
  calls = 0
  const pages = [yield* client.callTool("tool", { ...first })]
  for (const page of pages) {
    expect(page.text.length).toBeLessThanOrEqual(LIMIT)
    expect(JSON.stringify(page.structuredContent ?? {}).length).toBeLessThanOrEqual(LIMIT)
    const cursor = /read_more with cursor \\?"([\w.]+)/.exec(page.text)?.[1]
    if (cursor) pages.push(yield* client.callTool("read_more", { cursor, ...more }))
  }
  expect(calls).toBe(1)
  const parts = pages.map(
    ({ structuredContent }) => structuredClone(structuredContent ?? {}) as any
  )
  const whole = parts.reduce(
    (all, { _page, ...part }) => merge(all, part, _page?.continues ?? []),
    {}
  )
  return { pages, parts: pages.map((it) => it.structuredContent as any), whole }
})

const Tree = Schema.Struct({
  name: Schema.NonEmptyString,
  children: Schema.Array(Schema.suspend((): Schema.Codec<any> => Tree))
})

it.live.each<[string, Schema.Top, object]>([
  [
    "lists",
    Schema.Struct({ a: Schema.Array(Item), b: Schema.Array(Item), total: Schema.Int }),
    { a: items, b: items, total: 1 }
  ],
  [
    "a long minimum",
    Schema.Struct({ a: Schema.Array(Item).check(Schema.isMinLength(300)) }),
    { a: items }
  ],
  [
    "a record",
    Schema.Record(Schema.String, Schema.Int),
    Object.fromEntries(items.map((it) => [it.name, it.id]))
  ],
  ["a union", Schema.Union([Item, Schema.Struct({ log: Schema.String })]), { log: lines }],
  [
    "one huge item",
    Schema.Struct({ a: Schema.Array(Item) }),
    { a: [{ id: 1, name: "😀".repeat(3000) }, items[0]] }
  ],
  [
    "a tree",
    Tree,
    {
      name: "root",
      children: [{ name: lines, children: items.map(({ name }) => ({ name, children: [] })) }]
    }
  ]
])("pages %s within the served output schema", ([, success, value]) =>
  Effect.gen(function* () {
    const client = yield* connect(typed(success), value)
    const { outputSchema } = (yield* client.listTools).find(({ name }) => name === "tool")!
    const { pages, parts, whole } = yield* readAll(client)

    expect(new Ajv2020({ strict: false }).validate(outputSchema as object, parts[0])).toBe(true)
    expect(whole).toEqual(value)
    for (const page of pages)
      expect(page).toMatchObject({ isError: false, structuredContent: JSON.parse(page.text) })
    expect(parts.at(-1)._page.note).toContain("Nothing is left")
  })
)

it.live("says how much is left, and leaves an ordinary schema and a short result alone", () =>
  Effect.gen(function* () {
    const tool = typed(Schema.Struct({ items: Schema.Array(Item) }))
    const client = yield* connect(tool, { items })
    const { parts } = yield* readAll(client)
    const short = yield* (yield* connect(tool, { items: [] })).callTool("tool")

    expect(parts[0]._page.note).toMatch(
      `Page 1 of ${parts.length} of a long result. Left: ${300 - parts[0].items.length} items, `
    )
    expect((yield* client.listTools)[1]).toMatchObject({ outputSchema: { required: ["items"] } })
    expect(short.text).toBe('{"items":[]}')
  })
)

it.live.each(McpConnection.revisions)("cuts a text at its lines on %s", (protocol) =>
  Effect.gen(function* () {
    const client = yield* withLimit(" 2,000 ")(
      McpHarness.make(paged(typed(Schema.String), lines), { protocol })
    )
    const texts = (yield* readAll(client)).pages.map((page) => String(page.content[0]!["text"]))

    expect(texts.join("")).toBe(lines)
    expect(texts.filter((text) => !text.endsWith("\n"))).toEqual([])
  })
)

it.live("loses nothing of content that a handler built", () =>
  Effect.gen(function* () {
    const image = { type: "image" as const, mimeType: "image/png", data: new Uint8Array(9000) }
    const all = (result: McpSchema.CallToolResult) => Effect.flatMap(connect(own, result), readAll)
    const differing = yield* all(content([lines], { structuredContent: { count: 300 } }))
    const failed = yield* all(content([lines], { isError: true }))
    const pictured = yield* all(
      new McpSchema.CallToolResult({ content: [{ type: "text", text: lines }, image] })
    )
    const headers = yield* all(
      content([JSON.stringify(items), "link: next"], {
        structuredContent: { result: items, _headers: { link: "next" } }
      })
    )
    const exact = yield* all(
      content([`{"id":12345678901234567891,"items":${JSON.stringify(items)}}`])
    )
    const clashing = yield* Effect.flatMap(connect(own, reply({ _page: 7, items })), (it) =>
      it.callTool("tool")
    )

    expect(differing.whole).toEqual({ count: 300, _text: lines })
    expect(failed.pages.map(({ isError }) => isError).slice(0, 2)).toEqual([true, false])
    expect(failed.whole).toEqual({ result: lines })
    expect(pictured.pages[0]!.content.at(-1)).toMatchObject({ type: "image" })
    expect(pictured.pages[0]!.structuredContent).toBeUndefined()
    expect(headers.whole).toEqual({ result: items, _headers: { link: "next" } })
    expect(exact.whole).toEqual({ id: "12345678901234567891", items })
    expect(clashing.structuredContent).toMatchObject({
      _page: 7,
      __page: { cursor: expect.any(String) }
    })
  })
)

it.live("keeps only the fields that are asked for, and names those that are not there", () =>
  Effect.gen(function* () {
    const client = yield* connect(own, reply(items))
    const plain = yield* readAll(client)
    const ids = yield* readAll(client, { fields: '["id"]' })
    const later = yield* readAll(client, { fields: null }, { fields: ["id"] })
    const misspelt = yield* client.callTool("tool", { fields: "nmae" })

    expect(ids.whole).toEqual({ result: items.map(({ id }) => ({ id })) })
    expect(later.whole.result.map(({ id }: { id: number }) => id)).toEqual(
      items.map(({ id }) => id)
    )
    expect(later.whole.result.at(-1)).toEqual({ id: 299 })
    expect(later.pages.length).toBeLessThan(plain.pages.length - 1)
    expect(misspelt.text).toContain("Nothing is at nmae. The result has result.id, result.name.")
    expect(yield* client.callTool("tool", { fields: [1] })).toMatchObject({ isError: true })
  })
)

it.live("offers fields on read tools that build their content, beside an API's own", () =>
  Effect.gen(function* () {
    const keysOf = (tool: Tool.Any) =>
      Effect.map(
        Effect.flatMap(connect(tool, reply([])), (it) => it.listTools),
        ([, listed]: any) => Object.keys(listed.inputSchema.properties ?? {})
      )

    expect(yield* keysOf(own)).toEqual(["fields"])
    expect(yield* keysOf(own.setParameters(Schema.Struct({ fields: Schema.String })))).toEqual([
      "fields",
      "result_fields"
    ])
    expect(yield* keysOf(own.annotate(Paging.Fields, false))).toEqual([])
    expect(yield* keysOf(own.annotate(Tool.Readonly, false))).toEqual([])

    const tiny = own.annotate(McpToolkit.Listing, compactWithoutFields)
    const client = yield* connect(tiny, reply({ a: 1, b: 2 }))
    expect(yield* keysOf(tiny)).toEqual([])
    expect((yield* client.callTool("tool", { fields: ["a"] })).structuredContent).toEqual({ a: 1 })
  })
)

it.live("leaves a result whole for its own limit, without read_more, and outside MCP", () =>
  Effect.gen(function* () {
    const tool = Tool.make("tool", { success: Schema.String })
    const server = paged(tool, lines)
    const unlimited = yield* connect(tool.annotate(Paging.Limit, Infinity), lines)
    const alone = yield* withLimit("500")(
      McpHarness.make({ ...server, tools: { tool: server.tools["tool"]! } })
    )
    const inProcess: any = yield* withLimit("500")(ToolClient.make(server))

    expect((yield* unlimited.callTool("tool")).text).toBe(lines)
    expect((yield* alone.callTool("tool")).text).toBe(lines)
    expect(yield* inProcess.tool() as Effect.Effect<string>).toBe(lines)
  })
)

it.live.each(["0", "499", "many", "1e99x"])("does not start with the limit %s", (limit) =>
  Effect.gen(function* () {
    const { message } = yield* Effect.flip(withLimit(limit)(McpHarness.make(paged(own, reply([])))))
    expect(message).toContain("The setting MCP_RESULT_LIMIT is not valid")
  })
)

it.live("gives pages only to their caller, who still needs the tool's scopes", () =>
  Effect.gen(function* () {
    const server = {
      ...paged(own.annotate(McpToolkit.Scopes, ["read"]), reply(items)),
      defaultScopes: ["other"]
    }
    const http = yield* HttpHarness.make(McpHttp.make({ server: server as never }), {
      env: { MCP_RESULT_LIMIT: "2000" }
    })
    const as = (id: string, scopes: Array<string>) =>
      http.connect({ token: http.signIn({ id, scopes }) })
    const { cursor } = JSON.parse((yield* (yield* as("ann", ["read"])).callTool("tool")).text)._page
    const more = (id: string, scopes: Array<string>, at = cursor) =>
      Effect.flatMap(as(id, scopes), (client) => client.callTool("read_more", { cursor: at }))

    expect((yield* more("ann", ["read"])).isError).toBe(false)
    expect(yield* more("bob", ["read"])).toEqual(yield* more("bob", ["read"], "nothing"))
    expect((yield* more("bob", ["read"])).isError).toBe(true)
    expect((yield* Effect.flip(more("ann", []))).error?.code).toBe(403)
  })
)

it.live("says so when the rest cannot be kept", () =>
  Effect.gen(function* () {
    const client = yield* connect(own, reply(items), PageStore.inMemory({ capacity: 3000 }))
    const { pages } = yield* readAll(client)

    expect(pages).toMatchObject([
      { isError: false, text: expect.stringContaining("could not keep") }
    ])
  })
)

it.effect("the store forgets in time, and evicts from the caller who holds the most", () =>
  Effect.gen(function* () {
    const store = yield* PageStore
    const keys = ["ann 1", "bob 2", "bob 3", "bob 4"].map((it) => ({
      owner: it.slice(0, 3),
      id: it
    }))
    const kept = Effect.forEach(keys, (key) => Effect.map(store.get(key, 0), Option.isSome))
    for (const key of keys) yield* store.put(key, ["0123456789"])

    expect(yield* kept).toEqual([true, false, true, true])
    yield* TestClock.adjust("30 minutes")
    expect(yield* kept).toEqual([false, false, false, false])
  }).pipe(Effect.provide(PageStore.inMemory({ capacity: 30 }).layer))
)

it.live("gives a view the whole result, and a client without Apps a page", () =>
  Effect.gen(function* () {
    const tool = typed(Schema.Struct({ items: Schema.Array(Item) }))
    const linked = tool.annotate(McpApps.ToolUi, { resourceUri: "ui://items/view.html" })
    const capabilities = { extensions: APPS_CAPABILITY }
    const host = yield* withLimit(`${LIMIT}`)(
      McpHarness.make(paged(linked, { items }), { capabilities })
    )
    const plain = yield* connect(linked, { items })

    expect((yield* host.callTool("tool")).structuredContent).toEqual({ items })
    expect((yield* plain.callTool("tool")).structuredContent).toHaveProperty("_page")
  })
)
