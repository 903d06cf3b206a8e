import { expect, expectTypeOf, it } from "@effect/vitest"
import { Effect, Layer, Logger, Ref } from "effect"
import { Caller, ToolClient } from "#kit"
import { Counter, NoteLocked, SECRET, server } from "./surface/tools.ts"

it.effect("takes what a caller sends, and gives what the handler returned", () =>
  Effect.gen(function* () {
    const client = yield* ToolClient.make(server)
    const since = new Date(0)
    const result = yield* client.searchNotes({ query: "a", since })

    expect(result).toEqual({ query: "a", maxResults: 10, since })
    expectTypeOf(result.maxResults).toEqualTypeOf<number>()
  })
)

it.effect("fails with the declared failure itself", () =>
  Effect.gen(function* () {
    const client = yield* ToolClient.make(server)
    const password = yield* client
      .deleteNote({ id: "locked" })
      .pipe(Effect.catchTag("NoteLocked", (error) => Effect.succeed(error.password)))

    expect(password).toBe(SECRET)
    expectTypeOf<Effect.Error<ReturnType<typeof client.deleteNote>>>().toEqualTypeOf<
      NoteLocked | ToolClient.Failure
    >()
  })
)

it.effect("decodes strictly, whether or not the arguments are JSON", () =>
  Effect.gen(function* () {
    const client = yield* ToolClient.make(server)
    // @ts-expect-error The key is unknown.
    const json = yield* Effect.flip(client.searchNotes({ query: "a", limit: 1 }))
    // @ts-expect-error The key is unknown.
    const rich = yield* Effect.flip(client.searchNotes({ query: "a", until: new Date() }))

    expect(json.message).toContain('Unknown key "limit"')
    expect(rich).toMatchObject({ _tag: "InvalidParams", message: expect.stringContaining("until") })
  })
)

it.effect("calls as the caller around the call, then the one around the client, then locally", () =>
  Effect.gen(function* () {
    const as = (id: string) => Effect.provideService(Caller, { id, scopes: [] })
    const local = yield* ToolClient.make(server)
    const ada = yield* ToolClient.make(server).pipe(as("ada"))

    expect(yield* local.whoami()).toEqual({ id: "local" })
    expect(yield* ada.whoami()).toEqual({ id: "ada" })
    expect(yield* ada.whoami().pipe(as("grace"))).toEqual({ id: "grace" })
    expect(yield* Effect.flip(ada.deleteNote({ id: "1" }))).toMatchObject({ _tag: "Forbidden" })
  })
)

it.effect("builds the services once, unless they are provided", () =>
  Effect.gen(function* () {
    const own = yield* ToolClient.make(server)
    const given = yield* Effect.provide(
      ToolClient.make(server),
      Layer.effect(Counter, Ref.make(40))
    )
    yield* own.count()

    expect(yield* own.count()).toEqual({ count: 2 })
    expect(yield* given.count()).toEqual({ count: 41 })
  })
)

it.effect("scrubs a defect, and runs a tool that talks to MCP", () =>
  Effect.gen(function* () {
    const client = yield* ToolClient.make(server)

    expect((yield* Effect.flip(client.crash()))._tag).toBe("Internal")
    expect(yield* client.notify()).toBeUndefined()
  }).pipe(Effect.provide(Logger.layer([])))
)
