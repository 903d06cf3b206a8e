import { expect, it } from "@effect/vitest"
import { Effect, Layer, Schema } from "effect"
import { Rpc, RpcClient, RpcGroup, RpcSerialization } from "effect/rpc"
import { CallError } from "#kit/rpc"
import { serve } from "../surface/serve.ts"
import { tools } from "../surface/tools.ts"

const { parametersSchema, successSchema } = tools.searchNotes.tool

const group = RpcGroup.make(
  Rpc.make("search_notes", { payload: parametersSchema, success: successSchema }),
  Rpc.make("whoami", { success: Schema.Struct({ id: Schema.String }) }),
  Rpc.make("notify"),
  Rpc.make("crash", { error: CallError.CallError })
)

it.live("serves Effect's own client, with calls in a batch", () =>
  Effect.gen(function* () {
    const { http, token } = yield* serve()
    const protocol = RpcClient.layerProtocolHttp({ url: `${http.url}/rpc`, batch: { window: 5 } })
    const context = yield* Layer.build(
      Layer.provide(protocol, [RpcSerialization.layerNdjson, http.layerClient(token)])
    )
    const client = yield* Effect.provideContext(RpcClient.make(group), context)
    const search = { query: "a", maxResults: 1, since: new Date(0) }
    const replies = yield* Effect.all(
      [client.search_notes(search), Effect.flip(client.crash()), client.whoami(), client.notify()],
      { concurrency: "unbounded" }
    )

    expect(replies).toMatchObject([search, { _tag: "InternalError" }, { id: "ada" }, undefined])
  })
)

it.live("takes the caller from the token, whatever headers a message holds", () =>
  Effect.gen(function* () {
    const { http, send } = yield* serve()
    const headers = [["authorization", `Bearer ${http.signIn({ id: "grace" })}`]]
    const body = JSON.stringify({ _tag: "Request", id: 1, tag: "whoami", payload: {}, headers })

    expect(JSON.parse((yield* send("/rpc", { body })).text).exit.value).toEqual({ id: "ada" })
  })
)

it.live.each(["{oops", "null", "[]", '{"_tag":"Request"}'])("survives the body %s", (body) =>
  Effect.gen(function* () {
    const { send } = yield* serve()
    const good = '{"_tag":"Request","id":1,"tag":"count","payload":{},"headers":[]}'

    expect(JSON.parse((yield* send("/rpc", { body })).text)).toMatchObject({ _tag: "Defect" })
    expect(JSON.parse((yield* send("/rpc", { body: good })).text).exit.value).toEqual({ count: 1 })
  })
)
