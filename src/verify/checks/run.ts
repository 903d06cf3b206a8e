import { Effect } from "effect"
import { deadline, type McpTestError } from "../../kit/testing/JsonRpcPeer.ts"
import type { Command } from "../../kit/testing/McpProcess.ts"
import { truncate } from "../../kit/ToolFailure.ts"
import { settingFix } from "../environment.ts"
import type { Finding, Probe } from "../Report.ts"
import { finding } from "../rules.ts"

/** A check. It fails when the conversation cannot go on. */
export type Checking = Effect.Effect<ReadonlyArray<Finding>, McpTestError>

export interface Run {
  readonly probe: Probe
  /** For one response, in milliseconds. */
  readonly timeout: number
  /** The server is a project's, so its settings come from `.env`. */
  readonly ours?: boolean
  /** What started the server, if we did. */
  readonly command?: Command
}

/**
 * A check of many requests gets this many timeouts in all, so a server cannot stall it by dripping.
 */
const timeoutsPerCheck = 6

/** The first line: the rest is the server's stderr, which the report shows once. */
export const summary = (error: { readonly message: string }): string =>
  truncate(error.message.split("\n", 1)[0] ?? "", 300)

const ruleFor = {
  ServerStopped: "server-stopped",
  TimedOut: "server-silent",
  Flooded: "server-floods",
  NotJsonRpc: "stdout-noise",
  BadList: "list-failed",
  EndlessList: "list-endless",
  // The other checks expect an error response, and handle it themselves.
  ErrorResponse: "handshake-refused"
} as const

/** Records the failure of a step as a finding. The step still fails, which ends the run. */
export const recorded = <A, R>(
  { command, ours = false, probe, timeout }: Run,
  name: string,
  step: Effect.Effect<A, McpTestError, R>
): Effect.Effect<A, McpTestError, R> =>
  step.pipe(
    Effect.raceFirst(deadline("the check to end", timeout * timeoutsPerCheck)),
    Effect.tapError((error) =>
      Effect.sync(() => {
        const id = [401, 403].includes(error.error?.code ?? 0)
          ? "unauthorized"
          : ruleFor[error.reason]
        const found = finding(id, `At the check "${name}": ${summary(error)}`)
        const fix = settingFix(error.message, ours, command) ?? found.fix
        probe.checks.push({ name, findings: [{ ...found, fix }] })
      })
    )
  )

export const check = (
  run: Run,
  name: string,
  checking: Checking
): Effect.Effect<void, McpTestError> =>
  Effect.map(
    recorded(run, name, checking),
    (findings) => void run.probe.checks.push({ name, findings })
  )

/**
 * How long to wait for something that a sound server may never do. It stretches on a slow machine.
 */
export const patience = ({ probe, timeout }: Run): number =>
  Math.min(timeout, 2000 + 8 * (probe.startupMs ?? 0))
