import { Effect, Record, Struct } from "effect"
import { lists } from "../../kit/testing/McpConnection.ts"
import { commandLine } from "../../project/process/shell.ts"
import { UserError } from "../../UserError.ts"
import type { Probe } from "../../verify/Report.ts"
import { type Choices, runVerification } from "../../verify/runVerification.ts"
import { namedServer } from "../shared/namedServer.ts"
import type { Report } from "../shared/report.ts"
import type { ServerFlags } from "../shared/serverFlags.ts"
import { findingLines, probeLines, stderrLines, verdict } from "./lines.ts"

export interface VerifyFlags extends ServerFlags, Choices {
  /** The project's folder, if one is named. */
  readonly words: ReadonlyArray<string>
}

const probeData = ({ checks, served, ...rest }: Probe) => ({
  ...Struct.omit(rest, ["wholeSchemas"]),
  checks: checks.map(({ name }) => name),
  served: Record.map(lists, ({ id }, name) => served[name]?.map((item) => item[id]))
})

export const run = Effect.fnUntraced(function* (
  flags: VerifyFlags
): Effect.fn.Return<Report, UserError> {
  const [dir, ...others] = flags.words
  if (others.length > 0) {
    return yield* new UserError({
      message: "verify takes one folder, and a server's command goes after --.",
      fix: `For a command: ${commandLine(["create-effect-mcp", "verify", "--", ...flags.words])}`
    })
  }
  const { env, target } = yield* namedServer(flags)
  if (target && dir !== undefined) {
    return yield* new UserError({
      message: `"${dir}" names a project, but another server is named too.`,
      fix: "Leave one of them out."
    })
  }
  if (flags.update && flags.snapshot === undefined) {
    return yield* new UserError({
      message: "--update needs --snapshot.",
      fix: "Name the file: --snapshot FILE --update"
    })
  }
  const { error, findings, ok, probes, snapshot, suites } = yield* runVerification({
    ...flags,
    target,
    folder: dir,
    env
  })
  return {
    ok,
    error,
    data: { servers: probes.map(probeData), findings, snapshot },
    lines: [
      ...probes.flatMap(probeLines),
      // A step of the project that failed is shown as the error, with its output.
      ...findingLines(
        findings.filter(({ source }) => source !== "project"),
        probes.length > 1
      ),
      ...probes.flatMap(stderrLines),
      ...(snapshot ? [`Snapshot ${flags.snapshot}: ${snapshot}.`] : []),
      ...(error ? [] : [verdict(ok, findings, suites.flatMap(({ checks }) => checks).length)])
    ]
  }
})
