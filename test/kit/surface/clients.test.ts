import { describe, expect, expectTypeOf, it } from "@effect/vitest"
import { Deferred, Effect, Schema, type Scope, Stream } from "effect"
import { Tool } from "effect/ai"
import type { HttpClient } from "effect/http"
import { Caller, McpToolkit, Surface, ToolRefusal } from "#kit"
import { RestClient } from "#kit/rest"
import { RpcToolClient } from "#kit/rpc"
import type * as RemoteClient from "../../../src/kit/remote/RemoteClient.ts"
import { serve } from "./serve.ts"
import { SECRET, server, type tools } from "./tools.ts"

type Made<A> = Effect.Effect<A, never, HttpClient.HttpClient | Scope.Scope>

interface Client {
  make(
    from: typeof server,
    options: RemoteClient.Options
  ): Made<RemoteClient.RemoteClient<typeof tools, unknown>>
  operation<O extends Surface.Operation>(
    target: O,
    options: RemoteClient.Options
  ): Made<RemoteClient.OperationClient<O, unknown>>
}

const Tick = Schema.Struct({ at: Schema.Date, by: Schema.String })
const tick = Caller.useSync(({ id }) => ({ at: new Date(0), by: id }))

const poll = Surface.operation(
  "events/clock.tick/poll",
  Tool.make("poll_tick", { success: Tick }).annotate(McpToolkit.Scopes, ["clock"]),
  () => tick
)

const makeWatch = (closed: Deferred.Deferred<void>) =>
  Surface.streamOperation(
    "events/clock.tick/stream",
    Tool.make("stream_tick", {
      parameters: Schema.Struct({ next: Schema.Literals(["refuse", "wait", "die"]) }),
      success: Tick,
      failure: ToolRefusal
    }),
    Effect.fnUntraced(function* ({ next }) {
      if (next === "refuse") return yield* ToolRefusal.refuse("No.", { hint: "" })
      yield* Effect.addFinalizer(() => Deferred.succeed(closed, undefined))
      const rest = next === "wait" ? Stream.never : Stream.die(new Error(SECRET))
      return Stream.concat(Stream.fromEffect(tick), rest)
    })
  )

describe.each<{ name: string; client: Client }>([
  { name: "REST", client: RestClient },
  { name: "RPC", client: RpcToolClient }
])("the $name client", ({ client }) => {
  const connect = Effect.fnUntraced(function* (scopes: ReadonlyArray<string> = []) {
    const closed = yield* Deferred.make<void>()
    const watch = makeWatch(closed)
    const clock: Surface.Extension = { operations: () => [poll, watch] }
    const { http } = yield* serve({ ...server, extensions: { clock } })
    const options = { url: `${http.url}/`, token: http.signIn({ id: "ada", scopes }) }
    const clients = Effect.all({
      tools: client.make(server, options),
      stranger: client.make(server, { url: http.url }),
      poll: client.operation(poll, options),
      watch: client.operation(watch, options)
    })
    return { closed, ...(yield* Effect.provide(clients, http.layerClient())) }
  })

  it.live("encodes arguments and decodes results", () =>
    Effect.gen(function* () {
      const { tools } = yield* connect(["notes:write"])
      const since = new Date(0)
      const found = yield* tools.searchNotes({ query: "a", since })

      expect(found).toEqual({ query: "a", maxResults: 10, since })
      expectTypeOf(found.since).toEqualTypeOf<Date | undefined>()
      expect(yield* tools.deleteNote({ id: "1" })).toBeUndefined()
    })
  )

  it.live("fails with a typed error for each outcome", () =>
    Effect.gen(function* () {
      const { stranger, tools } = yield* connect()
      const writer = (yield* connect(["notes:write"])).tools
      const calls: ReadonlyArray<Effect.Effect<unknown, unknown>> = [
        tools.searchNotes({ query: "a", maxResults: 0 }),
        tools.deleteNote({ id: "1" }),
        tools.agentsOnly(),
        writer.deleteNote({ id: "locked" }),
        tools.crash(),
        stranger.whoami()
      ]

      expect(yield* Effect.forEach(calls, Effect.flip)).toMatchObject([
        { _tag: "InvalidArguments" },
        { _tag: "Forbidden", scopes: ["notes:write"] },
        { _tag: "UnknownTool" },
        { _tag: "ToolFailed", tag: "NoteLocked" },
        { _tag: "InternalError" },
        { _tag: "Refused", status: 401 }
      ])
    })
  )

  it.live("calls an extension's operation, with its scopes", () =>
    Effect.gen(function* () {
      expect(yield* (yield* connect(["clock"])).poll()).toEqual({ at: new Date(0), by: "ada" })
      expect(yield* Effect.flip((yield* connect()).poll())).toMatchObject({ _tag: "Forbidden" })
    })
  )

  it.live("reads a stream, which the server closes when the reader leaves", () =>
    Effect.gen(function* () {
      const { closed, watch } = yield* connect()
      const ticks = yield* Stream.runCollect(Stream.take(watch({ next: "wait" }), 1))

      expect(ticks).toEqual([{ at: new Date(0), by: "ada" }])
      yield* Deferred.await(closed)
    })
  )

  it.live("hears of a stream's refusal, and of its defect without the cause", () =>
    Effect.gen(function* () {
      const { watch } = yield* connect()
      const refusal = yield* Effect.flip(Stream.runDrain(watch({ next: "refuse" })))
      const defect = yield* Effect.flip(Stream.runDrain(watch({ next: "die" })))

      expect(refusal).toMatchObject({ _tag: "ToolFailed", tag: "ToolRefusal" })
      expect(defect).toMatchObject({ _tag: "InternalError" })
      expect(String(defect)).not.toContain(SECRET)
    })
  )
})
