import { describe, expect, it } from "@effect/vitest"
import { Console, Effect, Fiber, Schema } from "effect"
import { Tool } from "effect/ai"
import { McpToolkit } from "#kit"
import { serve } from "../serve.ts"

const doing = (effect: Effect.Effect<unknown>, name = "t") => ({
  tools: {
    t: McpToolkit.handler(Tool.make(name, { success: Schema.String }), () =>
      Effect.as(effect, "done")
    )
  }
})

describe("stdout", () => {
  it.live.each([
    ["console.log", Effect.sync(() => console.log("stray"))],
    ["Console.log", Console.log("stray")],
    ["process.stdout.write", Effect.sync(() => process.stdout.write("stray\n"))]
  ] as const)("%s fails the call", ([, effect]) =>
    Effect.gen(function* () {
      const client = yield* serve(doing(effect))
      const failure = yield* Effect.flip(client.callTool("t"))

      expect(failure.reason).toBe("NotJsonRpc")
      expect(failure.message).toContain("stray")
    })
  )

  it.effect("a log line is captured, and is no failure", () =>
    Effect.gen(function* () {
      const client = yield* serve(doing(Effect.logInfo("working")))

      expect((yield* client.callTool("t")).text).toBe("done")
      expect(yield* client.stderrSoFar).toContain("working")
    })
  )

  it("is given back afterwards", async () => {
    const before = [console.log, process.stdout.write]
    await Effect.runPromise(Effect.scoped(Effect.all([serve({}), serve({})])))

    expect([console.log, process.stdout.write]).toEqual(before)
  })
})

describe("waits", () => {
  it.effect("end even on the test clock", () =>
    Effect.gen(function* () {
      const client = yield* serve(doing(Effect.sleep("1 millis")), {
        handshake: false,
        timeout: "100 millis"
      })

      expect((yield* Effect.flip(client.awaitOutboundMethod("never/sent"))).reason).toBe("TimedOut")
    })
  )

  it.live("close answers a call in flight, and the test goes on", () =>
    Effect.gen(function* () {
      const client = yield* serve(doing(Effect.sleep("30 millis")))
      const { response } = yield* client.startRequest("tools/call", { name: "t" })
      yield* client.close

      expect((yield* response).result).toMatchObject({ content: [{ text: "done" }] })
    })
  )

  it.live("stop releases a call that never ends", () =>
    Effect.gen(function* () {
      const client = yield* serve(doing(Effect.never))
      const waiting = yield* Effect.forkChild(Effect.flip(client.callTool("t")))
      yield* client.request("ping")
      yield* client.stop

      expect((yield* Fiber.join(waiting)).reason).toBe("ServerStopped")
    })
  )
})

describe("the wire", () => {
  it.live.each([
    ["not json\n", -32700],
    ["42\n", -32600],
    ["[]\n", -32600]
  ] as const)("answers %j", ([line, code]) =>
    Effect.gen(function* () {
      const client = yield* serve({})
      yield* client.sendRaw(line)

      expect((yield* client.awaitMessage("an error", ({ id }) => id === null)).error?.code).toBe(
        code
      )
      expect(yield* client.request("ping")).toEqual({})
    })
  )

  it.live("ignores Effect's own end-of-input message", () =>
    Effect.gen(function* () {
      const client = yield* serve({})
      yield* client.notify("@effect/rpc/Eof")

      expect(yield* client.request("ping")).toEqual({})
    })
  )

  it.live("answers a last line that has no line end", () =>
    Effect.gen(function* () {
      const client = yield* serve({})
      yield* client.sendRaw('{"jsonrpc":"2.0","id":"last","method":"ping"}')
      yield* client.close

      expect(yield* client.sentSoFar).toContainEqual({ jsonrpc: "2.0", id: "last", result: {} })
    })
  )

  it.live("offers the newest revision with sessions for an unknown one", () =>
    Effect.gen(function* () {
      const client = yield* serve({}, { handshake: false })
      const hello = {
        protocolVersion: "2099-01-01",
        capabilities: {},
        clientInfo: { name: "a", version: "1" }
      }

      expect(yield* client.request("initialize", hello)).toMatchObject({
        protocolVersion: "2025-11-25"
      })
    })
  )

  it.live("two servers in one process keep their own tools", () =>
    Effect.gen(function* () {
      const [a, b] = [yield* serve(doing(Effect.void, "a")), yield* serve(doing(Effect.void, "b"))]

      expect(yield* a.listTools).toMatchObject([{ name: "a" }])
      expect(yield* b.listTools).toMatchObject([{ name: "b" }])
    })
  )
})
