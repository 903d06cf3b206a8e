import { expect, it } from "@effect/vitest"
import { ConfigProvider, Effect, Option, Schema, Semaphore } from "effect"
import { McpApps, McpSchema, McpServer, Tool } from "effect/ai"
import { McpAsk, McpProgress, McpToolkit, type Server } from "#kit"
import { McpHttp } from "#kit/http"
import { HttpHarness } from "#kit/http/testing"
import { PageStore, Paging, readMore } from "#kit/paging"
import { ToolSearch } from "#kit/search"
import { McpConnection, McpHarness, McpProbe, McpToolAudit } from "#kit/testing"
import { costOf } from "../../../src/verify/cost.ts"
import { rpc, send } from "../http/app.ts"
import { serverOf } from "../serve.ts"

const FOUR = ["call_read_tool", "call_write_tool", "describe_tool", "search_tools"]

const noteTool = (name: string, description: string) =>
  Tool.make(name, {
    description,
    parameters: Schema.Struct({ id: Schema.Int }),
    success: Schema.Struct({ id: Schema.Int })
  })

const getNote = McpToolkit.handler(
  noteTool("get_note", "Read a note. It has more to say.").annotate(Tool.Readonly, true),
  (input) => Effect.as(McpProgress.report({ progress: 1 }), input)
)
const deleteNote = McpToolkit.handler(
  noteTool("delete_note", "Delete a note.").annotate(McpToolkit.Scopes, ["write"]),
  Effect.succeed
)
const purgeNotes = McpToolkit.handler(
  noteTool("purge_notes", "Delete every note."),
  Effect.succeed,
  {
    visible: ({ id }) => id === "admin"
  }
)

const searching = (more: Partial<Server.Server> = {}, options?: ToolSearch.Options) =>
  serverOf({
    ...more,
    tools: { getNote, deleteNote, purgeNotes, ...more.tools },
    extensions: { search: ToolSearch.extension(options), ...more.extensions }
  })

const withEnv = (env: object) =>
  Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromUnknown(env))
const listed = (client: McpConnection.McpConnection) =>
  Effect.map(client.listTools, (tools) => tools.map(({ name }) => name).sort())
const found = (client: McpConnection.McpConnection, query: string, rest?: object) =>
  Effect.map(client.callTool("search_tools", { query, ...rest }), ({ text }) =>
    JSON.parse(text).tools.map(({ name }: { name: string }) => name)
  )

it.live.each(McpConnection.revisions)("finds, describes and calls a tool on %s", (protocol) =>
  Effect.gen(function* () {
    const client = yield* McpHarness.make(searching(), { protocol, handshake: false })
    const handshake = yield* client.handshake
    const search = yield* client.callTool("search_tools", { query: "show my notes", limit: 1 })
    const described = yield* client.callTool("describe_tool", { name: "get_note" })
    const direct = yield* client.callTool("get_note", { id: 1 })

    expect(yield* listed(client)).toEqual(FOUR)
    expect(JSON.parse(search.text)).toEqual({
      tools: [{ name: "get_note", description: "Read a note.", readOnly: true }]
    })
    expect(JSON.parse(described.text)).toMatchObject({
      callWith: "call_read_tool",
      inputSchema: { required: ["id"] }
    })
    expect(direct.text).toBe('{"id":1}')
    expect(
      yield* client.callTool("call_read_tool", { name: "get_note", arguments: { id: 1 } })
    ).toEqual(direct)
    expect(
      yield* client.callTool("call_write_tool", { name: "delete_note", arguments: '{"id":"1"}' })
    ).toEqual(direct)
    expect((yield* McpProbe.list(client, handshake, "tools")).map(({ name }) => name)).toEqual([
      ...FOUR,
      "delete_note",
      "get_note"
    ])
  })
)

it.live.each<[string, object, string]>([
  [
    "call_read_tool",
    { name: "delete_note", arguments: { id: 1 } },
    "not read-only, so it was not called. Try call_write_tool."
  ],
  [
    "call_read_tool",
    { name: "call_write_tool", arguments: { name: "delete_note" } },
    "Call it directly"
  ],
  ["call_read_tool", { name: "get_note", arguments: null }, "id: Missing key"],
  ["call_read_tool", { name: "get_note", id: 1 }, 'Unknown key "id". Accepted: name, arguments'],
  ["call_write_tool", { name: "getNotes" }, "Similar tools: get_note"],
  ["describe_tool", { name: "constructor" }, "There is no tool named"],
  ["search_tools", { query: "note", limit: 0 }, "limit"]
])("%s refuses %j", ([name, input, message]) =>
  Effect.gen(function* () {
    const result = yield* (yield* McpHarness.make(searching())).callTool(name, { ...input })
    expect(result).toMatchObject({ isError: true, text: expect.stringContaining(message) })
  })
)

it.live("runs the hook once, for the inner tool, and passes its progress on", () =>
  Effect.gen(function* () {
    const oneAtATime = yield* Semaphore.make(1)
    const heard: Array<unknown> = []
    const client = yield* McpHarness.make(
      searching({
        around: (next, { input, name }) => (heard.push([name, input]), oneAtATime.withPermit(next))
      })
    )
    const inner = { name: "get_note", arguments: { id: 1 } }
    yield* client.request("tools/call", {
      name: "call_read_tool",
      arguments: inner,
      _meta: { progressToken: "p" }
    })

    expect(heard).toEqual([["get_note", { id: 1 }]])
    yield* client.awaitMessage("progress", ({ method }) => method === "notifications/progress")
  })
)

it.live.each(["2025-11-25", "2026-07-28"] as const)(
  "keeps to the policy over HTTP on %s",
  (protocol) =>
    Effect.gen(function* () {
      const http = yield* HttpHarness.make(
        McpHttp.make({ server: searching({ defaultScopes: ["read"] }) as never })
      )
      const admin = yield* http.connect({ protocol, token: http.signIn({ id: "admin" }) })
      const user = yield* http.connect({ protocol, token: http.signIn() })
      const challenge = yield* Effect.flip(
        user.callTool("call_write_tool", { name: "delete_note", arguments: { id: 1 } })
      )

      expect(yield* found(admin, "delete notes")).toContain("purge_notes")
      expect(yield* found(user, "purge_notes")).not.toContain("purge_notes")
      expect(yield* found(user, "")).toEqual(["delete_note", "get_note"])
      for (const tool of FOUR.slice(0, 3))
        expect((yield* user.callTool(tool, { name: "purge_notes" })).text).toMatch(
          /^There is no tool named "purge_notes". Similar tools: delete_note, get_note\./
        )
      expect(challenge.error).toMatchObject({
        code: 403,
        data: {
          headers: {
            "www-authenticate": expect.stringMatching(
              /insufficient_scope.*write|write.*insufficient_scope/
            )
          }
        }
      })
    })
)

it.live("follows the parameters of the URL", () =>
  Effect.gen(function* () {
    const http = yield* HttpHarness.make(McpHttp.make({ server: searching() as never }))
    const token = http.signIn({ scopes: ["write"] })
    const session = (yield* send(http, { token })).headers["mcp-session-id"]!
    const ask = (query: string, body = rpc("tools/list")) =>
      Effect.map(
        send(http, { token, path: `/mcp${query}`, body, headers: { "mcp-session-id": session } }),
        ({ text }) => text
      )
    const names = (query: string) =>
      Effect.map(ask(query), (text) =>
        JSON.parse(text).result.tools.map(({ name }: { name: string }) => name)
      )
    const write = rpc("tools/call", {
      name: "call_write_tool",
      arguments: { name: "delete_note", arguments: { id: 1 } }
    })

    expect(yield* names("")).toEqual(FOUR)
    expect(yield* names("?tools=Full")).toEqual(["delete_note", "get_note"])
    expect(yield* names("?tools=full&read_only=1")).toEqual(["get_note"])
    expect(yield* names("?read_only=1")).not.toContain("call_write_tool")
    expect(yield* ask("?read_only=1", write)).toContain("not found")
    expect(yield* ask("?tools=ful")).toContain("it must be search or full")
  })
)

it.live("follows the settings", () =>
  Effect.gen(function* () {
    const connect = (env: object) => withEnv(env)(McpHarness.make(searching()))
    const readOnly = yield* connect({ MCP_READ_ONLY: "1" })

    expect(yield* listed(yield* connect({ MCP_TOOL_LIST: " FULL " }))).toEqual([
      "delete_note",
      "get_note"
    ])
    expect(yield* listed(readOnly)).not.toContain("call_write_tool")
    expect(yield* found(readOnly, "note")).toEqual(["get_note"])
    expect((yield* Effect.flip(connect({ MCP_TOOL_LIST: "all" }))).message).toContain(
      "MCP_TOOL_LIST is not valid"
    )
  })
)

it.live("lists pinned tools and those of apps, and covers the tools of a tool source", () =>
  Effect.gen(function* () {
    const refresh = McpToolkit.handler(
      noteTool("refresh_note", "Refresh.").annotate(McpApps.ToolUi, { visibility: ["app"] }),
      Effect.succeed
    )
    const layer = McpServer.toolSource({
      owns: (name) => name === "weather",
      list: Effect.sync(() => [
        new McpSchema.Tool({
          name: "weather",
          inputSchema: { type: "object" },
          annotations: { readOnlyHint: true }
        })
      ]),
      call: () =>
        Effect.succeed(new McpSchema.CallToolResult({ content: [{ type: "text", text: "Rain" }] }))
    })
    const client = yield* McpHarness.make(
      searching(
        { tools: { refresh }, extensions: { source: { layer } } },
        { pinned: [getNote, purgeNotes] }
      )
    )

    expect(yield* listed(client)).toEqual([...FOUR, "get_note", "refresh_note"].sort())
    expect(yield* found(client, "")).toEqual(["delete_note", "get_note", "weather"])
    expect((yield* client.callTool("call_read_tool", { name: "weather" })).text).toBe("Rain")
    expect(
      (yield* client.callTool("call_write_tool", { name: "refresh_note", arguments: { id: 1 } }))
        .isError
    ).toBe(true)
  })
)

it.live("has a small, clean list with paging, and builds no schema before the first search", () =>
  Effect.gen(function* () {
    const built = new Set<string>()
    const numbered = (name: string) => {
      const watched = Schema.makeFilter(() => true, {
        representation: { id: "watched", payload: null },
        toJsonSchema: () => (built.add(name), {})
      })
      const parameters = Schema.Struct({ text: Schema.String.check(watched) })
      const tool = Tool.make(name, { description: "Repeat.", parameters, success: Schema.String })
      return [name, McpToolkit.handler(tool, ({ text }) => Effect.succeed(text.repeat(20_000)))]
    }
    const tools = { ...Object.fromEntries(["a", "b", "c"].map(numbered)), readMore }
    const client = yield* McpHarness.make(
      searching({ tools, services: { PageStore }, extensions: { paging: Paging.extension() } })
    )
    const list = yield* client.listTools

    expect([...built]).toEqual([])
    expect(yield* found(client, "repeat")).toEqual(["a", "b", "c"])
    expect(
      (yield* client.callTool("call_write_tool", { name: "b", arguments: { text: "x\n" } })).text
    ).toContain("Page 1 of 3")
    expect(list.map(({ name }) => name)).toEqual([...FOUR, "read_more"])
    expect(McpToolAudit.check(list)).toEqual([])
    expect(costOf(list).bytes / 4).toBeLessThan(1000)
  })
)

it.live("finds a tool by a field of its body, its description, or a value that it lists", () =>
  Effect.gen(function* () {
    const body = Schema.Struct({
      nickname: Schema.String.annotate({ description: "Shown in the lobby" }),
      action: Schema.Literals(["reboot"])
    })
    const tool = Tool.make("a", { description: "Apply.", parameters: Schema.Struct({ body }) })
    const tools = { a: McpToolkit.handler(tool, () => Effect.void) }
    const client = yield* McpHarness.make(searching({ tools }))
    expect(yield* found(client, "nickname")).toEqual(["a"])
    expect(yield* found(client, "lobby")).toEqual(["a"])
    expect(yield* found(client, "restart")).toEqual(["a"])
    expect(yield* found(client, "zebra")).toEqual([])
  })
)

it.live("carries an inner tool's question, and the answer to it", () =>
  Effect.gen(function* () {
    const Ask = Tool.make("ask", { success: Schema.Boolean, failure: McpAsk.Failure })
    const ask = McpToolkit.handler(Ask, () =>
      Effect.map(McpAsk.elicit("Sure?", Schema.Struct({ yes: Schema.Boolean })), Option.isSome)
    )
    const client = yield* McpHarness.make(searching({ tools: { ask } }), {
      protocol: "2026-07-28",
      capabilities: { elicitation: { form: {} } }
    })
    const call = { name: "call_write_tool", arguments: { name: "ask" } }
    const { inputRequests, requestState } = yield* client.request("tools/call", call)
    const [id = ""] = Object.keys(inputRequests as object)
    const inputResponses = { [id]: { action: "accept", content: { yes: true } } }

    expect(
      yield* client.request("tools/call", { ...call, requestState, inputResponses })
    ).toMatchObject({ structuredContent: { result: true } })
  })
)
