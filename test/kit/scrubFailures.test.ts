import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { McpServer } from "effect/ai"
import { McpPrompt, McpResource, ResourceNotFound, ToolRefusal } from "#kit"
import { refusal, serve } from "./serve.ts"

const leak = Effect.fail(new Error("SECRET"))
const parameters = Schema.Struct({ topic: Schema.optionalKey(Schema.String) })

it.live("an undeclared failure in a resource, prompt or completion is logged and hidden", () =>
  Effect.gen(function* () {
    const client = yield* serve({
      resources: {
        fixed: McpResource.make({ name: "fixed", uri: "x://fixed", content: leak }),
        item: McpResource.template({
          name: "item",
          uriTemplate: "x://item/{id}",
          completion: { id: () => leak },
          content: () => leak
        })
      },
      prompts: {
        ask: McpPrompt.make({
          name: "ask",
          parameters,
          completion: { topic: () => leak },
          content: () => leak
        })
      },
      extensions: {
        plain: { layer: McpServer.resource({ name: "plain", uri: "x://plain", content: leak }) }
      }
    })
    const requests: ReadonlyArray<ReturnType<typeof client.notify>> = [
      client.readResource("x://fixed"),
      client.readResource("x://item/1"),
      client.readResource("x://plain"),
      client.getPrompt("ask"),
      client.complete({ prompt: "ask" }, "topic", ""),
      client.complete({ uriTemplate: "x://item/{id}" }, "id", "")
    ]
    for (const request of requests) {
      expect((yield* Effect.flip(request)).error).toEqual({
        code: -32603,
        message: "Internal error"
      })
    }

    expect((yield* client.stderrSoFar).match(/ERROR.*failed/g)).toHaveLength(requests.length)
    expect(yield* client.stderrSoFar).toContain("SECRET")
  })
)

it.live.each([
  ["2025-11-25", -32002],
  ["2026-07-28", -32602]
] as const)("not-found has the code of %s", ([protocol, code]) =>
  Effect.gen(function* () {
    const item = McpResource.template({
      name: "item",
      uriTemplate: "x://{id}",
      content: () => new ResourceNotFound()
    })
    const client = yield* serve({ resources: { item } }, { protocol })

    expect((yield* Effect.flip(client.readResource("x://1"))).error).toMatchObject({
      code,
      data: { uri: "x://1" }
    })
    expect((yield* Effect.flip(client.readResource("other://1"))).error?.code).toBe(code)
  })
)

it.live("a refusal in a prompt reaches the client", () =>
  Effect.gen(function* () {
    const ask = McpPrompt.make({
      name: "ask",
      content: () => ToolRefusal.refuse("No topic.", { hint: "Name one." })
    })
    const client = yield* serve({ prompts: { ask } })

    expect((yield* Effect.flip(client.getPrompt("ask"))).error?.message).toBe("No topic. Name one.")
  })
)

it.live("a prompt that finds nothing is not reported as a missing resource", () =>
  Effect.gen(function* () {
    const ask = McpPrompt.make({ name: "ask", content: () => Effect.fail(new ResourceNotFound()) })
    const client = yield* serve({ prompts: { ask } })

    expect((yield* Effect.flip(client.getPrompt("ask"))).error).toMatchObject({
      code: -32602,
      message: "Nothing was found for these arguments of 'ask'"
    })
  })
)

it.live("the mime type survives the read of text, bytes and whole results", () =>
  Effect.gen(function* () {
    const at = (uri: string, content: McpResource.Content) =>
      McpResource.make({ name: uri, uri, mimeType: "text/csv", content: Effect.succeed(content) })
    const resources = {
      a: at("x://a", "1"),
      b: at("x://b", Uint8Array.of(1)),
      c: at("x://c", { contents: [{ uri: "x://c", text: "1" }] })
    }
    const client = yield* serve({ resources })

    for (const { uri } of Object.values(resources)) {
      expect(yield* client.readResource(uri)).toMatchObject([{ uri, mimeType: "text/csv" }])
    }
  })
)

it.live("a repeated URI or prompt name is refused at start-up", () =>
  Effect.gen(function* () {
    const resource = McpResource.make({ name: "a", uri: "x://a", content: Effect.succeed("") })
    const prompt = McpPrompt.make({ name: "a", content: () => Effect.succeed("") })

    expect(yield* refusal({ resources: { a: resource, b: resource } })).toContain(
      'resource "x://a" twice'
    )
    expect(yield* refusal({ prompts: { a: prompt, b: prompt } })).toContain('prompt "a" twice')
  })
)
