import { Effect, Predicate, Result } from "effect"
import { McpProbe, McpToolAudit } from "#kit/testing"
import { APPS_CAPABILITY } from "../kit/internal/seams.ts"
import { unscoped } from "../project/packageName.ts"
import { withLock } from "../project/process/lock.ts"
import type { Project } from "../project/Project.ts"
import { step } from "../Steps.ts"
import { UserError } from "../UserError.ts"
import { build, isSecondEffect, retry, typeCheck } from "./build.ts"
import { checkSource } from "./checks/source.ts"
import { checkStderr } from "./checks/stderr.ts"
import { settingFix } from "./environment.ts"
import { type HttpCommand, probeCommands, type ProbeCommands } from "./probeCommands.ts"
import { fails, findingsIn, seenIn, tail } from "./Report.ts"

export interface Verified extends McpProbe.Probe {
  /** The audit's warnings; an error fails the verification. */
  readonly findings: ReadonlyArray<McpToolAudit.Finding>
}

const fixFor = (project: Project, output: string): string =>
  [settingFix(output), retry(project)].filter(Predicate.isString).join("\n")

const describe = (findings: ReadonlyArray<McpToolAudit.Finding>): string =>
  findings.map((each) => `${each.id}: ${seenIn(each)}\n  ${each.fix}`).join("\n")

const HTTP_TIMEOUT_MILLIS = 20_000

/** A new tool is proved whichever tools `.env` chooses. A blank value would count as not set. */
const EVERY_TOOL = { MCP_TOOLSETS: ",", MCP_READ_ONLY: "0" }

const HOSTS = {
  http: { noun: "HTTP server", step: "Probe over HTTP" },
  fetch: { noun: "fetch handler", step: "Probe the fetch handler" },
  workers: { noun: "Worker", step: "Probe the Worker" }
}

const probeHttp = Effect.fnUntraced(function* (
  project: Project,
  command: HttpCommand
): Effect.fn.Return<void, UserError> {
  const { probeHttpBundle } = yield* Effect.promise(() => import("./probeHttpBundle.ts"))
  const probed = yield* probeHttpBundle(command, HTTP_TIMEOUT_MILLIS)
  const errors = findingsIn(probed).filter((each) => fails(each, false))
  if (errors.length === 0) return
  const output = [describe(errors), probed.stderr].join("\n")
  return yield* new UserError({
    message: `The ${HOSTS[command.host ?? "http"].noun} failed the probe.`,
    output,
    fix: fixFor(project, output)
  })
})

const probe = Effect.fnUntraced(function* (
  project: Project,
  { protocol, stdio }: ProbeCommands
): Effect.fn.Return<Verified, UserError> {
  const fail = (message: string, output: string) =>
    new UserError({ message, output, fix: fixFor(project, output) })
  const probed = yield* Effect.mapError(
    McpProbe.initialize(stdio, { protocol, capabilities: { extensions: APPS_CAPABILITY } }),
    (error) => fail("The built server failed the probe.", error.message)
  )
  if (probed.exitCode !== 0) {
    return yield* fail(
      `The built server exited with ${probed.exitCode} at the end of input.`,
      probed.stderr
    )
  }
  const uncaught = checkStderr([probed.stderr]).findings
  if (uncaught.length > 0)
    return yield* fail("The built server reported an uncaught error.", tail(probed.stderr))
  const findings = [
    ...McpToolAudit.check(probed.tools, { serverName: unscoped(project.name) }),
    ...(yield* checkSource(project, probed.tools))
  ]
  const errors = findings.filter(({ level }) => level === "error")
  if (errors.length === 0) return { ...probed, findings }
  return yield* fail("The served tools failed the audit.", describe(errors))
})

/** Type-checks while it builds, probes and audits. A type error is reported first, as it explains the others. */
export const verifyProject = (project: Project): Effect.Effect<Verified, UserError> => {
  const served = Effect.gen(function* () {
    yield* build(project)
    const commands = yield* probeCommands(project, EVERY_TOOL)
    const verified = yield* step("Probe and audit", probe(project, commands))
    for (const command of commands.http)
      yield* step(HOSTS[command.host ?? "http"].step, probeHttp(project, command))
    return verified
  })
  const both = Effect.all([Effect.result(typeCheck(project)), Effect.result(served)], {
    concurrency: 2
  })
  return Effect.flatMap(withLock(project.root, both), ([types, verified]) =>
    Result.isFailure(verified) && isSecondEffect(verified.failure)
      ? Effect.fail(verified.failure)
      : Effect.andThen(Effect.fromResult(types), Effect.fromResult(verified))
  )
}
