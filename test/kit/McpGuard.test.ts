import { beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { build } from "rolldown"
import { McpProbe, McpProcess } from "#kit/testing"
import { CHECKOUT, exec, tempDir } from "../support/cli.ts"

let bin: string

beforeAll(async () => {
  const dir = tempDir()
  const names = { entryFileNames: "[name].mjs", chunkFileNames: "[name].mjs" }
  await build({
    input: join(CHECKOUT, "fixtures/stdio-server/main.ts"),
    platform: "node",
    output: { dir, ...names }
  })
  bin = join(dir, "main.mjs")
})

const connect = (env: Record<string, string> = {}) =>
  Effect.tap(McpProcess.spawn({ ...McpProcess.node(bin), env }), (server) => server.handshake)

describe("in a bundle", () => {
  it.live("nothing but JSON-RPC reaches stdout", () =>
    Effect.gen(function* () {
      const server = yield* connect()

      expect((yield* server.callTool("noise")).text).toBe("done")
      const stderr = yield* server.stderrUntil((text) => text.includes("by descriptor"))
      for (const line of [
        "banner at import",
        "log from a layer",
        "from Console",
        "from a detached fiber",
        "without a line end"
      ]) {
        expect(stderr).toContain(line)
      }
    })
  )

  it.each([
    [{ FAULT: "import" }, "unruly: could not load: Error: broken import"],
    [{ FAULT: "layer" }, "bad config"],
    [{ CRASH: "load:unhandledRejection" }, "unruly: unhandled rejection"],
    [{ CRASH: "load:uncaughtException" }, "unruly: uncaught exception"]
  ])("%j before connect exits 1 with one report on stderr", async (env, report) => {
    const { exitCode, stderr, stdout } = await exec(process.execPath, [bin], { env })

    expect({ exitCode, stdout }).toEqual({ exitCode: 1, stdout: "" })
    expect(stderr.split(report)).toHaveLength(2)
  })

  it.live("a stray error after connect is logged, and the server goes on", () =>
    Effect.gen(function* () {
      const server = yield* connect({ CRASH: "connected:uncaughtException" })
      yield* server.callTool("reject")
      yield* server.stderrUntil(
        (text) => text.includes("stray rejection") && text.includes("injected")
      )

      expect((yield* server.callTool("log")).text).toBe("done")
    })
  )

  it("a closed stderr is survived", async () => {
    const child = spawn(process.execPath, [bin])
    child.stderr.destroy()
    const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]()
    const _meta = {
      "io.modelcontextprotocol/protocolVersion": "2026-07-28",
      "io.modelcontextprotocol/clientCapabilities": {}
    }
    for (const id of [1, 2, 3]) {
      child.stdin.write(
        `${JSON.stringify({ jsonrpc: "2.0", id, method: "tools/call", params: { name: "log", _meta } })}\n`
      )
      expect(JSON.parse((await lines.next()).value)).toMatchObject({
        id,
        result: { isError: false }
      })
    }
    child.stdin.end()

    expect(await once(child, "exit")).toEqual([0, null])
  })
})

describe("the end of input", () => {
  it.live("exits 0 after the finalizers, despite a leaked timer", () =>
    Effect.gen(function* () {
      const probe = yield* McpProbe.initialize(McpProcess.node(bin))

      expect(probe.exitCode).toBe(0)
      expect(probe.stderr).toContain("finalizer ran")
    })
  )

  it.live("answers the calls in flight first, however large", () =>
    Effect.gen(function* () {
      const server = yield* connect()
      const slow = yield* server.startRequest("tools/call", { name: "slow" })
      const large = yield* server.startRequest("tools/call", { name: "large" })
      yield* server.closeStdin

      expect(yield* server.exitCode).toBe(0)
      expect((yield* slow.response).result).toMatchObject({ isError: false })
      expect(JSON.stringify(yield* large.response).length).toBeGreaterThan(5_000_000)
    })
  )

  it.live.each(["none", "finalizer"])("gives up on a call at the deadline (fault: %s)", (FAULT) =>
    Effect.gen(function* () {
      const server = yield* connect({ DRAIN_MILLIS: "100", FAULT })
      yield* server.startRequest("tools/call", { name: "never" })
      yield* server.closeStdin

      expect(yield* server.exitCode).toBe(0)
    })
  )
})

describe.skipIf(process.platform === "win32")("a signal", () => {
  it.live.each([
    ["SIGINT", "none"],
    ["SIGTERM", "none"],
    ["SIGHUP", "none"],
    ["SIGTERM", "finalizer"]
  ] as const)("%s runs the finalizers and exits 0", ([signal, FAULT]) =>
    Effect.gen(function* () {
      const server = yield* connect({ FAULT })
      yield* server.startRequest("tools/call", { name: "never" })
      process.kill(server.pid, signal)

      expect(yield* server.exitCode).toBe(0)
      expect(yield* server.stderrSoFar).toContain("finalizer ran")
    })
  )
})
