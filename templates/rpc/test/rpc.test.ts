import { expect, it } from "@effect/vitest"
import { Effect, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit, Server, ToolRefusal } from "#kit"
import { HttpHarness } from "#kit/http/testing"
import { RpcToolClient } from "#kit/rpc"
import { app } from "../src/http-app.ts"
import { server } from "../src/server.ts"

// A tool of this test's own, so that it holds whichever tools the server has.
// To test yours, use `server` in place of `example`.
const Greet = Tool.make("greet", {
  parameters: Schema.Struct({ name: Schema.String }),
  success: Schema.Struct({ greeting: Schema.String }),
  failure: ToolRefusal
}).annotate(McpToolkit.Scopes, ["greet"])
const greet = McpToolkit.handler(Greet, ({ name }) =>
  name === ""
    ? Effect.fail(ToolRefusal.refuse("The name is empty.", { hint: "Give one." }))
    : Effect.succeed({ greeting: `Hello, ${name}!` })
)
const example = Server.make({ ...server, tools: { greet } })

/** A typed client for the real routes, in memory, signed in with these scopes. */
const signIn = Effect.fn(function* (scopes: ReadonlyArray<string>) {
  const http = yield* HttpHarness.make({ ...app, server: example })
  const client = RpcToolClient.make(example, { url: http.url, token: http.signIn({ scopes }) })
  return yield* Effect.provide(client, http.layerClient())
})

it.live("gives a typed result", () =>
  Effect.gen(function* () {
    const client = yield* signIn(["greet"])
    const { greeting } = yield* client.greet({ name: "Ada" })

    expect(greeting).toBe("Hello, Ada!")
  })
)

it.live("gives the tag and message of a declared failure", () =>
  Effect.gen(function* () {
    const client = yield* signIn(["greet"])
    const failure = yield* Effect.flip(client.greet({ name: "" }))

    expect(failure).toMatchObject({ _tag: "ToolFailed", tag: "ToolRefusal" })
    expect(failure).toHaveProperty("message", "The name is empty. Give one.")
  })
)

it.live("refuses a caller without the scope", () =>
  Effect.gen(function* () {
    const client = yield* signIn([])
    const failure = yield* Effect.flip(client.greet({ name: "Ada" }))

    expect(failure).toMatchObject({ _tag: "Forbidden", scopes: ["greet"] })
  })
)
