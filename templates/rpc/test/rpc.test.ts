import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { HttpHarness } from "#kit/http/testing"
import { RpcToolClient } from "#kit/rpc"
import { app } from "../src/http-app.ts"
import { example } from "./example.ts"

/** A typed client for the real routes, in memory, signed in with these scopes. */
const signIn = Effect.fn(function* (scopes: ReadonlyArray<string>) {
  const http = yield* HttpHarness.make({ ...app, server: example })
  const client = RpcToolClient.make(example, { url: http.url, token: http.signIn({ scopes }) })
  return yield* Effect.provide(client, http.layerClient())
})

it.live("gives a typed result", () =>
  Effect.gen(function* () {
    const client = yield* signIn(["greet"])
    const { greeting } = yield* client.greet({ firstName: "Ada" })

    expect(greeting).toBe("Hello, Ada!")
  })
)

it.live("gives the tag and message of a declared failure", () =>
  Effect.gen(function* () {
    const client = yield* signIn(["greet"])
    const failure = yield* Effect.flip(client.greet({ firstName: "" }))

    expect(failure).toMatchObject({ _tag: "ToolFailed", tag: "ToolRefusal" })
    expect(failure).toHaveProperty("message", "The name is empty. Give one.")
  })
)

it.live("refuses a caller without the scope", () =>
  Effect.gen(function* () {
    const client = yield* signIn([])
    const failure = yield* Effect.flip(client.greet({ firstName: "Ada" }))

    expect(failure).toMatchObject({ _tag: "Forbidden", scopes: ["greet"] })
  })
)
