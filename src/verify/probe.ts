import { Effect, Result } from "effect"
import { withLock } from "../project/process/lock.ts"
import type { Project } from "../project/Project.ts"
import { withSignIn } from "./withSignIn.ts"
import { step } from "../Steps.ts"
import { UserError } from "../UserError.ts"
import { build, isSecondEffect, typeCheck } from "./build.ts"
import { checkSource } from "./checks/source.ts"
import { checkWorker } from "./checks/worker.ts"
import { probeCommands } from "./probeCommands.ts"
import { probeHttp } from "./probeHttp.ts"
import { probeHttpBundle } from "./probeHttpBundle.ts"
import { probeStdio } from "./probeStdio.ts"
import { type Check, fails, findingsIn, type Probe } from "./Report.ts"
import { finding } from "./rules.ts"
import type { Target } from "./Target.ts"

export interface Outcome {
  /** The type check and the build. */
  readonly steps: ReadonlyArray<Check>
  readonly probes: ReadonlyArray<Probe>
  /** The first step that failed, with its output. */
  readonly error?: UserError | undefined
}

/** Shows a probe as a step, which counts as failed if it found an error. */
const asStep = (transport: string, probing: Effect.Effect<Probe, UserError>) =>
  step(
    `Probe ${transport}`,
    Effect.flatMap(probing, (probe) =>
      findingsIn(probe).some((each) => fails(each, false))
        ? Effect.fail(probe)
        : Effect.succeed(probe)
    )
  ).pipe(
    Effect.catch((failure) =>
      failure instanceof UserError ? Effect.fail(failure) : Effect.succeed(failure)
    )
  )

export const probeTarget = (target: Target, timeout: number): Effect.Effect<Probe, UserError> =>
  asStep(
    target.transport,
    withSignIn(target, (server) =>
      server.transport === "stdio" ? probeStdio(server, timeout) : probeHttp(server, timeout)
    )
  )

/** Type-checks and builds a project, then probes each transport that it has. */
export const probeProject = (
  project: Project,
  env: Record<string, string>,
  timeout: number
): Effect.Effect<Outcome, UserError> =>
  withLock(
    project.root,
    Effect.gen(function* () {
      const results = yield* Effect.all([typeCheck(project), build(project)].map(Effect.result), {
        concurrency: 2
      })
      const [anyTypeError, buildError] = results.map((result) =>
        Result.isFailure(result) ? result.failure : undefined
      )
      const typeError = buildError && isSecondEffect(buildError) ? undefined : anyTypeError
      const steps = [
        {
          name: "type check",
          findings: typeError ? [finding("type-check-failed", typeError.message)] : []
        },
        { name: "build", findings: buildError ? [finding("build-failed", buildError.message)] : [] }
      ]
      const error = typeError ?? buildError
      if (error) return { steps, probes: [], error }

      const { http, stdio } = yield* probeCommands(project, env)
      const probe = yield* probeTarget({ transport: "stdio", command: stdio, ours: true }, timeout)
      const findings = yield* checkSource(project, probe.served.tools ?? [])
      probe.checks.push({ name: "source audit", findings })
      const probes = [probe]
      for (const command of http) {
        const served = yield* asStep(command.host ?? "http", probeHttpBundle(command, timeout))
        if (command.host === "workers") served.checks.push(checkWorker(project, probe, served))
        probes.push(served)
      }
      return { steps, probes }
    })
  )
