import { expect, it } from "@effect/vitest"
import { Validator } from "@seriousme/openapi-schema-validator"
import { Ajv2020 } from "ajv/dist/2020.js"
import { Effect, Schema } from "effect"
import { McpSchema, Tool } from "effect/ai"
import { McpToolkit, type Server } from "#kit"
import { dereference, record } from "../../../src/kit/internal/json.ts"
import { serve } from "../surface/serve.ts"
import { server } from "../surface/tools.ts"

const documentOf = Effect.fnUntraced(function* (of: Server.Server, env?: Record<string, string>) {
  const { send } = yield* serve(of, env)
  const document = JSON.parse((yield* send("/openapi.json")).text)
  expect(yield* Effect.promise(() => new Validator().validate(document))).toEqual({ valid: true })
  return document
})

const named = (name: string, parameters: Schema.Top = Tool.EmptyParams) =>
  McpToolkit.handler(Tool.make(name, { parameters, success: Schema.String }), () =>
    Effect.succeed(name)
  )

it.live("describes each tool that has not opted out, with its scopes", () =>
  Effect.gen(function* () {
    const { info, paths } = yield* documentOf(server)

    expect(info).toEqual({
      title: "@acme/notes",
      version: "1.2.3",
      description: server.description
    })
    expect(Object.keys(paths)).toHaveLength(Object.keys(server.tools).length - 1)
    expect(paths["/api/tools/agents_only"]).toBeUndefined()
    expect(paths["/api/tools/whoami"].post.requestBody).toBeUndefined()
    expect(paths["/api/tools/delete_note"].post).toMatchObject({
      operationId: "delete_note",
      security: [{ token: ["notes:write"] }],
      requestBody: { required: true },
      responses: { 204: {}, 401: {}, 422: {} }
    })
  })
)

it.live("sends replies that fit the document", () =>
  Effect.gen(function* () {
    const document = yield* documentOf(server)
    const { send } = yield* serve()
    const ajv = new Ajv2020({ strict: false, validateFormats: false })
    const calls = [
      ["search_notes", { query: "a", since: "2030-01-01T00:00:00Z" }],
      ["echo_tree", { children: [{ children: [] }] }],
      ["area", {}],
      ["delete_note", { id: "1" }],
      ["bad_content", {}],
      ["crash", {}]
    ] as const

    for (const [tool, args] of calls) {
      const path = `/api/tools/${tool}`
      const { headers, status, text } = yield* send(path, { body: JSON.stringify(args) })
      const { content } = dereference(document.paths[path].post.responses[status], document)
      const schema = {
        ...record(record(record(content)[headers.get("content-type")!])["schema"]),
        ...document
      }

      expect(content).toHaveProperty([headers.get("content-type")!])
      expect(ajv.validate(schema, JSON.parse(text)), `${tool}: ${ajv.errorsText()}`).toBe(true)
    }
  })
)

it.live("asks for no token in the document of a server that needs none", () =>
  Effect.gen(function* () {
    const env = { MCP_AUTH: "none", MCP_PUBLIC_URL: "https://notes.example" }
    const { components, paths, servers } = yield* documentOf({ ...server, tools: {} }, env)

    expect([components.securitySchemes, paths]).toEqual([{}, {}])
    expect(servers).toEqual([{ url: "https://notes.example" }])
  })
)

it.live("keeps apart tools and schemas with awkward names", () =>
  Effect.gen(function* () {
    const problem = (key: string) =>
      Schema.Struct({ [key]: Schema.optionalKey(Schema.String) }).annotate({
        identifier: "Problem"
      })
    const names = ["getItem", "a.b-c", "constructor", "x".repeat(128)]
    const tools = Object.fromEntries(names.map((name, i) => [name, named(name, problem(`k${i}`))]))
    const document = yield* documentOf({ ...server, tools })
    const { send } = yield* serve({ ...server, tools })

    for (const [i, name] of names.entries()) {
      const { schema } =
        document.paths[`/api/tools/${name}`].post.requestBody.content["application/json"]

      expect((yield* send(`/api/tools/${name}`, { body: "{}" })).text).toBe(`"${name}"`)
      expect(dereference(schema, document)["properties"]).toHaveProperty(`k${i}`)
    }
  })
)

it.live.each([
  { body: "", status: 200 },
  { body: "\uFEFF{}\r\n", status: 200 },
  { body: "{oops", status: 400 },
  { body: "[]", status: 400 },
  { body: "7", status: 400 }
])("answers the body $body with $status", ({ body, status }) =>
  Effect.gen(function* () {
    const { send } = yield* serve()

    expect((yield* send("/api/tools/whoami", { body })).status).toBe(status)
  })
)

it.live("names the right method, and the scope to ask for", () =>
  Effect.gen(function* () {
    const { send } = yield* serve()
    const get = yield* send("/api/tools/whoami")
    const forbidden = yield* send("/api/tools/delete_note", { body: '{"id":"1"}' })

    expect([get.status, get.headers.get("allow")]).toEqual([405, "POST"])
    expect(forbidden.headers.get("www-authenticate")).toMatch(/insufficient_scope.*notes:write/)
  })
)

it.live("tells a visitor without a token nothing about the server", () =>
  Effect.gen(function* () {
    const { send } = yield* serve()
    const form = yield* send("/docs", { headers: {} })
    const page = yield* send("/docs")

    expect((yield* send("/openapi.json", { headers: {} })).status).toBe(401)
    expect([form.status, form.headers.get("content-type")]).toEqual([
      401,
      expect.stringContaining("text/html")
    ])
    expect(form.text).not.toMatch(/notes/i)
    expect(page.text).toContain("/api/tools/search_notes")
  })
)

it.live("sends the reference page's requests to its own host, under the public path", () =>
  Effect.gen(function* () {
    const { send } = yield* serve(server, { MCP_PUBLIC_URL: "https://notes.example/v1/mcp" })

    expect((yield* send("/docs")).text).toContain('"servers":[{"url":"/v1"}]')
  })
)

it.live("describes a tool by its own JSON Schema, and refuses a tool's question", () =>
  Effect.gen(function* () {
    const parameters = { type: "object", properties: { id: { type: "string" } } } as const
    const ask = McpToolkit.handler(
      Tool.dynamic("ask", { parameters, failure: McpSchema.InputRequired }),
      () => Effect.fail(new McpSchema.InputRequired({ requestState: "state" }))
    )
    const { paths } = yield* documentOf({ ...server, tools: { ask } })
    const { send } = yield* serve({ ...server, tools: { ask } })

    expect(paths["/api/tools/ask"].post.requestBody.content).toEqual({
      "application/json": { schema: parameters }
    })
    expect(JSON.parse((yield* send("/api/tools/ask", { body: "{}" })).text)).toMatchObject({
      status: 422,
      detail: expect.stringContaining("only an MCP client")
    })
  })
)
