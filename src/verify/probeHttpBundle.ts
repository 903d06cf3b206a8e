import { randomBytes } from "node:crypto"
import { type AddressInfo, connect, createServer } from "node:net"
import { Effect, Result, Schedule, type Scope } from "effect"
import * as McpProcess from "../kit/testing/McpProcess.ts"
import { isDeploymentSetting } from "./environment.ts"
import { recorded } from "./checks/run.ts"
import { checkStderr } from "./checks/stderr.ts"
import { marked, watchDescendants } from "./descendants.ts"
import { inHost } from "./hosts.ts"
import type { HttpCommand } from "./probeCommands.ts"
import { probeHttp } from "./probeHttp.ts"
import { emptyProbe, type Probe, tail } from "./Report.ts"

const host = "127.0.0.1"

export const freePort = Effect.callback<number>((resume) => {
  const server = createServer().listen(0, host, () => {
    const { port } = server.address() as AddressInfo
    server.close(() => resume(Effect.succeed(port)))
  })
})

const accepts = (port: number) =>
  Effect.callback<boolean>((resume) => {
    const socket = connect(port, host)
    const settle = (isOpen: boolean) => () => {
      socket.destroy()
      resume(Effect.succeed(isOpen))
    }
    socket.on("connect", settle(true)).on("error", settle(false))
  })

/** In a host, the port opens first, and the server starts with the first request. */
const firstAnswer = (port: number) =>
  Effect.ignore(
    Effect.tryPromise(async (signal) =>
      (await fetch(`http://${host}:${port}/healthz`, { signal })).text()
    )
  )

/** Starts a project's HTTP bundle on loopback, with a token made for this run, and probes it. */
export const probeHttpBundle = Effect.fnUntraced(function* (
  command: HttpCommand,
  timeout: number
): Effect.fn.Return<Probe, never, Scope.Scope> {
  const port = yield* freePort
  const token = randomBytes(32).toString("hex")
  const deployed = Object.keys(process.env).filter(isDeploymentSetting)
  const env = {
    ...Object.fromEntries(deployed.map((name) => [name, undefined])),
    ...command.env,
    HOST: host,
    PORT: String(port),
    MCP_AUTH_TOKEN: token
  }
  const transport = command.host ?? "http"
  const failed = emptyProbe(transport)
  // Wrangler bundles the Worker again, and starts its runtime.
  const startTimeout = transport === "workers" ? 6 * timeout : timeout
  const starting = Effect.gen(function* () {
    const hosted = marked(yield* inHost({ ...command, env }))
    // Over HTTP, stdout is free for logs.
    const server = yield* McpProcess.spawn(hosted, { timeout: startTimeout, onStray: () => {} })
    yield* watchDescendants(server.pid, hosted)
    yield* Effect.raceAllFirst([
      Effect.repeat(accepts(port), {
        until: (isOpen) => isOpen,
        schedule: Schedule.spaced("20 millis")
      }).pipe(Effect.andThen(command.host ? firstAnswer(port) : Effect.void)),
      server.awaitMessage("the port to open", () => false)
    ]).pipe(Effect.ensuring(Effect.map(server.stderrSoFar, (text) => (failed.stderr = tail(text)))))
    return server
  })
  const server = yield* Effect.result(
    recorded({ probe: failed, timeout: startTimeout, ours: true, command }, "start", starting)
  )
  if (Result.isFailure(server)) return failed
  const probe = yield* probeHttp(
    {
      transport: "http",
      url: `http://${host}:${port}/mcp`,
      headers: { authorization: `Bearer ${token}` },
      ours: true
    },
    timeout
  )
  const stderr = yield* server.success.stderrSoFar
  return {
    ...probe,
    transport,
    checks: [...probe.checks, checkStderr([stderr])],
    stderr: tail(stderr)
  }
}, Effect.scoped)
