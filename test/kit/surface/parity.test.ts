import { expect, it } from "@effect/vitest"
import { Effect, Predicate } from "effect"
import { Caller } from "#kit"
import { CliHarness } from "#kit/cli/testing"
import { record } from "../../../src/kit/internal/json.ts"
import { serve } from "./serve.ts"
import { SECRET, server } from "./tools.ts"

interface Case {
  readonly name: string
  readonly tool: string
  readonly args: Record<string, unknown>
  readonly scopes?: ReadonlyArray<string>
  /** Over REST. */
  readonly status: number
  readonly result?: unknown
  readonly message?: string
}

const INTERNAL = "Tool execution failed due to an internal server error."
const NO_SCOPE = "delete_note requires the scope notes:write."
const since = "2030-01-01T00:00:00.000Z"
const tree = { children: [{ children: [] }] }
const writer = ["notes:write"]

// prettier-ignore
const CASES: ReadonlyArray<Case> = [
  { name: "a default", tool: "search_notes", args: { query: "é" }, status: 200, result: { query: "é", maxResults: 10 } },
  { name: "a date, and null for absent", tool: "search_notes", args: { query: "", since, tags: null }, status: 200, result: { query: "", maxResults: 10, since } },
  { name: "recursive input", tool: "echo_tree", args: tree, status: 200, result: tree },
  { name: "a union, and a bare result", tool: "area", args: { kind: "square", side: 3 }, status: 200, result: 9 },
  { name: "the caller", tool: "whoami", args: {}, status: 200, result: { id: "ada" } },
  { name: "no result", tool: "delete_note", args: { id: "1" }, scopes: writer, status: 204, result: null },
  { name: "a tool that talks to MCP", tool: "notify", args: {}, status: 204, result: null },
  { name: "a missing key", tool: "search_notes", args: {}, status: 400, message: "query: Missing key" },
  { name: "a bound", tool: "search_notes", args: { query: "a", maxResults: 0 }, status: 400, message: "maxResults: Expected" },
  { name: "a wrong type", tool: "search_notes", args: { query: 1 }, status: 400, message: "query: Expected string" },
  { name: "an unknown key", tool: "whoami", args: { as: "root" }, status: 400, message: 'Unknown key "as"' },
  { name: "an unknown nested key", tool: "search_notes", args: { query: "a", author: { name: "b", age: 1 } }, status: 400, message: 'Unknown key "age" in author' },
  { name: "a key of another union member", tool: "area", args: { kind: "dot", side: 1 }, status: 400, message: 'Unknown key "side"' },
  { name: "a missing scope", tool: "delete_note", args: { id: "1" }, status: 403, message: NO_SCOPE },
  { name: "a missing scope and bad input", tool: "delete_note", args: {}, status: 403, message: NO_SCOPE },
  { name: "a declared failure", tool: "delete_note", args: { id: "locked" }, scopes: writer, status: 422, message: "The note is locked." },
  { name: "content marked as an error", tool: "bad_content", args: {}, status: 422, message: "No." },
  { name: "a defect", tool: "crash", args: {}, status: 500, message: INTERNAL },
  { name: "a result that breaks its schema", tool: "bad_result", args: {}, status: 500, message: INTERNAL }
]

const RPC_ERRORS: Record<number, string> = {
  400: "InvalidArguments",
  403: "Forbidden",
  422: "ToolFailed",
  500: "InternalError"
}

const rpcRequest = (tag: string, payload: unknown): string =>
  JSON.stringify({ _tag: "Request", id: 1, tag, payload, headers: [] })

it.live.each(CASES)("every surface agrees on $name", (test) =>
  Effect.gen(function* () {
    const { args, scopes = [], tool } = test
    const { http, send } = yield* serve()
    const token = http.signIn({ id: "ada", scopes })
    const headers = { authorization: `Bearer ${token}` }

    const agent = yield* http.connect({ token })
    const mcp = yield* Effect.match(agent.callTool(tool, args), {
      onSuccess: ({ isError, text }) =>
        isError ? { message: text } : { result: JSON.parse(text || "null") },
      // The gate answers for a missing scope, with a problem document.
      onFailure: ({ error }) => {
        const { body } = record(error?.data)
        return { message: record(Predicate.isString(body) ? JSON.parse(body) : body)["detail"] }
      }
    })
    const rest = yield* send(`/api/tools/${tool}`, { headers, body: JSON.stringify(args) })
    const rpc = yield* send("/rpc", { headers, body: rpcRequest(tool, args) })
    const cli = yield* CliHarness.run(server, [tool, "--args", JSON.stringify(args)]).pipe(
      Effect.provideService(Caller, { id: "ada", scopes })
    )
    const reply = JSON.parse(rest.text || "null")
    const { exit } = JSON.parse(rpc.text)

    expect(rest.status).toBe(test.status)
    expect(JSON.stringify([mcp, rest, rpc, cli])).not.toContain(SECRET)
    if (test.message === undefined) {
      expect([mcp, reply, exit.value, JSON.parse(cli.stdout), cli.exitCode]).toEqual([
        { result: test.result },
        test.result,
        test.result,
        test.result,
        0
      ])
      return
    }
    const message = reply.detail
    expect(message).toContain(test.message)
    expect(rest.headers.get("content-type")).toBe("application/problem+json")
    expect(mcp).toEqual({ message })
    expect(exit.cause).toMatchObject([{ error: { _tag: RPC_ERRORS[test.status], message } }])
    expect(cli).toEqual({ exitCode: 1, stdout: "", stderr: expect.stringContaining(message) })
  })
)

it.live("a tool that opted out is as unknown as one that does not exist, except over MCP", () =>
  Effect.gen(function* () {
    const { http, send, token } = yield* serve()
    const agent = yield* http.connect({ token })
    const unknown = yield* agent.callTool("nothing")

    expect((yield* agent.callTool("agents_only")).isError).toBe(false)
    for (const tool of ["nothing", "agents_only"]) {
      const message = unknown.text.replace("nothing", tool)
      const rest = yield* send(`/api/tools/${tool}`, { body: "{}" })
      const rpc = yield* send("/rpc", { body: rpcRequest(tool, {}) })

      expect(JSON.parse(rest.text)).toMatchObject({ status: 404, detail: message })
      expect(JSON.parse(rpc.text).exit.cause).toMatchObject([{ error: { message } }])
      expect((yield* CliHarness.run(server, [tool])).exitCode).toBe(1)
    }
  })
)

const PATHS = ["/mcp", "/api/tools/count", "/rpc"]

it.live.each([
  { status: 401, headers: { authorization: "" }, body: "{}" },
  { status: 401, headers: { authorization: "Bearer wrong" }, body: "{}" },
  { status: 403, headers: { origin: "https://elsewhere.example" }, body: "{}" },
  { status: 413, headers: {}, body: " ".repeat(5 * 2 ** 20) }
])("the gate refuses each route alike with $status", ({ body, headers, status }) =>
  Effect.gen(function* () {
    const { send, token } = yield* serve()
    const all = { authorization: `Bearer ${token}`, ...headers } as Record<string, string>
    const replies = yield* Effect.forEach(PATHS, (path) => send(path, { body, headers: all }))

    expect(replies.map((reply) => reply.status)).toEqual([status, status, status])
    expect(new Set(replies.map(({ text }) => text)).size).toBe(1)
  })
)

it.live("the surfaces share their services and the caller's rate limit", () =>
  Effect.gen(function* () {
    const { http, send, token } = yield* serve(server, { MCP_RATE_LIMIT: "10" })
    const agent = yield* http.connect({ token })
    const batch = (length: number) =>
      Array.from({ length }, (_, id) => rpcRequest("count", {}).replace(":1,", `:${id},`)).join(
        "\n"
      )

    yield* agent.callTool("count")
    yield* send("/rpc", { body: batch(3) })
    expect((yield* send("/api/tools/count", { body: "" })).text).toBe('{"count":5}')
    expect((yield* send("/rpc", { body: batch(9) })).status).toBe(429)
  })
)
