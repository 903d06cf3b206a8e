import { beforeAll, describe, expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { openSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { text } from "node:stream/consumers"
import { build } from "rolldown"
import { onTestFinished, vi } from "vitest"
import { McpProbe, McpProcess } from "#kit/testing"
import { listRedactedSettings } from "../../src/kit/build/rolldown.ts"
import { CHECKOUT, exec, tempDir } from "../support/cli.ts"

let bin: string

beforeAll(async () => {
  const dir = tempDir()
  const names = { entryFileNames: "[name].mjs", chunkFileNames: "[name].mjs" }
  await build({
    input: join(CHECKOUT, "fixtures/stdio-server/main.ts"),
    platform: "node",
    plugins: [listRedactedSettings],
    output: { dir, ...names }
  })
  bin = join(dir, "main.mjs")
})

const connect = (env: Record<string, string> = {}) =>
  Effect.tap(McpProcess.spawn({ ...McpProcess.node(bin), env }), (server) => server.handshake)

const _meta = {
  "io.modelcontextprotocol/protocolVersion": "2026-07-28",
  "io.modelcontextprotocol/clientCapabilities": {}
}

/** A server whose stdout nobody reads yet. */
const startUnread = (env: Record<string, string> = {}) => {
  const child = spawn(process.execPath, [bin], { env: { ...process.env, ...env } })
  onTestFinished(() => void child.kill("SIGKILL"))
  const seen = { stderr: "" }
  child.stderr.on("data", (chunk) => (seen.stderr += chunk))
  child.stdin.on("error", () => {})
  let id = 0
  return {
    child,
    seen,
    exitCode: once(child, "exit").then(([code]) => code),
    call: (name: string, times = 1) => {
      const line = () =>
        JSON.stringify({ jsonrpc: "2.0", id: ++id, method: "tools/call", params: { name, _meta } })
      child.stdin.write(Array.from({ length: times }, () => `${line()}\n`).join(""))
    },
    logged: (part: string) =>
      vi.waitUntil(() => seen.stderr.includes(part), { timeout: 60_000, interval: 10 })
  }
}

describe("in a bundle", () => {
  it.live("a child process neither reads requests nor writes among the replies", () =>
    Effect.gen(function* () {
      const server = yield* connect()

      expect((yield* server.callTool("children")).text).toBe("done")
      expect(yield* server.stderrUntil((text) => text.includes("spawn read"))).toMatch(
        /execSync wrote\s+execFileSync read 0spawnSync read 0spawn read 0/
      )
    })
  )

  it.live("the log holds no query value, URL password or secret setting", () =>
    Effect.gen(function* () {
      const server = yield* connect({ BILLING: "in-a-config", MY_TOKEN: "in-a-variable" })
      yield* server.callTool("leak")
      const stderr = yield* server.stderrUntil(
        (text) => /db\/notes/.test(text) && /offline/.test(text)
      )

      expect(stderr).toContain("printed <redacted> <redacted>")
      expect(stderr).toContain("(GET http://api.test/notes?api_key=<redacted>")
      expect(stderr).not.toMatch(/in-(a-|params)/)
    })
  )

  it("what is written by descriptor or by a child is masked, and stays off stdout", async () => {
    const [stdout, stderr] = ["stdout", "stderr"].map((name) => join(tempDir(), name))
    const child = spawn(process.execPath, [bin], {
      env: { ...process.env, MY_TOKEN: "in-a-variable" },
      // Node writes to a file through the very functions that the guard replaces.
      stdio: ["pipe", openSync(stdout!, "w"), openSync(stderr!, "w")]
    })
    onTestFinished(() => void child.kill("SIGKILL"))
    const params = { name: "bypass", _meta }
    child.stdin!.write(
      `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params })}\n`
    )
    const ways =
      "writeSync part writevSync writeFileSync appendFileSync write writeFile spawnSync execFileSync spawn"
    const lines = ways.replaceAll(/(\w+) ?/g, "$1 <redacted>\n").repeat(2)
    await vi.waitUntil(() => readFileSync(stdout!, "utf8").includes("jsonrpc"), 60_000)

    expect(JSON.parse(readFileSync(stdout!, "utf8"))).toMatchObject({ result: { isError: false } })
    await vi.waitFor(() => expect(readFileSync(stderr!, "utf8")).toContain(lines), 10_000)
  })

  it.live("a daemon that keeps the log open holds up neither its caller nor the exit", () =>
    Effect.gen(function* () {
      const server = yield* connect()

      expect((yield* server.callTool("daemons")).text).toBe("done")
      yield* server.closeStdin
      expect(yield* server.exitCode).toBe(0)
    })
  )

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

// On Windows, Node blocks in a write to a full pipe.
describe.skipIf(process.platform === "win32")("a client that does not read", () => {
  it("gets every finished reply, although it reads only after the deadline", async () => {
    const { call, child, exitCode, logged } = startUnread({ DRAIN_MILLIS: "50" })
    call("page", 20)
    call("never")
    child.stdin.end()
    await logged("finalizer ran")

    expect((await text(child.stdout)).match(/"isError":false/g)).toHaveLength(20)
    expect(await exitCode).toBe(0)
  })

  it("learns from the exit code that it lost some", async () => {
    const { call, child, exitCode, logged } = startUnread()
    call("page", 20)
    await logged("page 20")
    await once(child.stdout, "readable")
    child.kill("SIGTERM")

    expect(await exitCode).toBe(1)
    await logged("before the client had read every reply")
  })

  it("stops the intake, which goes on when it reads again", async () => {
    const { call, child, logged, seen } = startUnread()
    call("page", 600)
    child.stdin.end()
    await logged("page 256")
    // Time in which a server without the bound would run the rest.
    await new Promise((resolve) => setTimeout(resolve, 300))
    expect(seen.stderr).not.toContain("page 400")

    expect((await text(child.stdout)).match(/"isError":false/g)).toHaveLength(600)
  })

  it("is still served while more calls than the bound are running", async () => {
    const { call, logged } = startUnread()
    call("never", 300)
    call("log")
    await logged("a line")
  })

  it.each(["idle", "slow"])("and leaves (%s) gets a quiet exit 0", async (state) => {
    const { call, child, exitCode, logged, seen } = startUnread()
    call("log")
    await once(child.stdout, "data")
    child.stdout.destroy()
    if (state === "slow") call("slow")
    else child.stdin.destroy()

    expect(await exitCode).toBe(0)
    await logged("finalizer ran")
    expect(seen.stderr).not.toMatch(/EPIPE|ERROR|WARN|stopped/)
  })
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
