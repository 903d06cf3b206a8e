import { Effect } from "effect"
import { truncate } from "../kit/ToolFailure.ts"
import * as McpProcess from "../kit/testing/McpProcess.ts"
import { checkCommon } from "./checks/common.ts"
import { checkElsewhere, mayDownload } from "./checks/elsewhere.ts"
import type { Open } from "./checks/handshake.ts"
import { checkEndOfInput, checkMalformedLine, type Watched } from "./checks/lifecycle.ts"
import { checkRevision, untried } from "./checks/revisions.ts"
import type { Run } from "./checks/run.ts"
import { checkStartup } from "./checks/startup.ts"
import { checkStderr } from "./checks/stderr.ts"
import { marked, watchDescendants } from "./descendants.ts"
import { type Check, emptyProbe, fails, type Probe, tail } from "./Report.ts"
import { finding } from "./rules.ts"
import { clientOptions } from "./client.ts"
import { launchable } from "./launchers.ts"
import type { StdioTarget } from "./Target.ts"

const strayLinesShown = 3

/** A check, and the stderr of each process that it started. */
interface Attempt extends Check {
  readonly streams: ReadonlyArray<Effect.Effect<string>>
}

/**
 * Runs checks side by side.
 * One that fails runs again alone, since two copies may share a port or a lock.
 */
const together = Effect.fnUntraced(function* (checks: ReadonlyArray<Effect.Effect<Attempt>>) {
  const attempts = yield* Effect.forEach(
    checks,
    (again) => Effect.map(again, (first) => ({ first, again })),
    { concurrency: "unbounded" }
  )
  return yield* Effect.forEach(attempts, ({ again, first }) =>
    first.findings.some((each) => fails(each, true)) ? again : Effect.succeed(first)
  )
})

/** Runs every check on a stdio server, and leaves none of its processes running. */
export const probeStdio = Effect.fnUntraced(function* (
  target: StdioTarget,
  timeout: number
): Effect.fn.Return<Probe> {
  const run: Run = {
    probe: emptyProbe("stdio"),
    timeout,
    ours: target.ours,
    command: target.command
  }
  const { probe } = run
  const stray = new Set<string>()
  const onStray = (line: string) =>
    void (stray.size <= strayLinesShown && stray.add(truncate(line)))
  let stderr = Effect.succeed("")
  const allStderr: Array<Effect.Effect<string>> = []

  const start = (command: McpProcess.Command, streams = allStderr): Open<Watched> =>
    Effect.fnUntraced(function* (protocol, wait = timeout) {
      const launched = marked(yield* launchable(command))
      const server = yield* McpProcess.spawn(launched, {
        ...clientOptions,
        protocol,
        timeout: wait,
        onStray
      })
      if (probe.server === undefined) stderr = server.stderrSoFar
      if (command === target.command) streams.push(server.stderrSoFar)
      return { ...server, descendants: yield* watchDescendants(server.pid, launched) }
    })

  // The first process runs alone, so that its start-up time is its own.
  const isSound = yield* Effect.gen(function* () {
    const { connection } = yield* checkCommon(run, start(target.command))
    if (yield* checkMalformedLine(run, connection)) yield* checkEndOfInput(run, connection)
  }).pipe(Effect.scoped, Effect.isSuccess)

  if (isSound) {
    probe.checks.push(yield* checkStartup(run, start(target.command)))
    const others = untried(run).map((revision) =>
      Effect.suspend(() => {
        const streams: typeof allStderr = []
        const check = checkRevision(run, start(target.command, streams), revision)
        return Effect.map(check, (done) => ({ ...done, streams }))
      })
    )
    const elsewhere = mayDownload(target.command) ? [] : [checkElsewhere(run, target, start)]
    const unheard = elsewhere.map(Effect.map((done) => ({ ...done, streams: [] })))
    // A copy that crashed only because another held its lock is run again, and its crash is dropped.
    for (const { streams, ...check } of yield* together([...others, ...unheard])) {
      probe.checks.push(check)
      allStderr.push(...streams)
    }
  }
  const lines = [...stray].slice(0, strayLinesShown).map((line) => JSON.stringify(line))
  const seen = `Not JSON-RPC: ${lines.join(", ")}${stray.size > lines.length ? " and more" : ""}`
  probe.checks.push({
    name: "stdout",
    findings: stray.size > 0 ? [finding("stdout-noise", seen)] : []
  })
  // A crash that stopped the probe has its finding already.
  if (isSound) probe.checks.push(checkStderr(yield* Effect.all(allStderr)))
  probe.stderr = tail(yield* stderr)
  return probe
})
