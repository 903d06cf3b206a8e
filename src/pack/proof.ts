import { Effect, type Scope } from "effect"
import { McpProbe, type McpProcess } from "#kit/testing"
import { emptyFolder } from "../disk.ts"
import type { Environment } from "../verify/environment.ts"
import { launchable } from "../verify/launchers.ts"
import { UserError } from "../UserError.ts"

export interface Expected extends Environment {
  readonly version: string
  /** What the server in the project served. */
  readonly served: McpProbe.Served
}

const namesIn = ({ prompts, resourceTemplates, tools }: McpProbe.Served): ReadonlyArray<string> =>
  [...tools, ...prompts, ...resourceTemplates].map(({ name }) => name)

/**
 * Starts an installed artifact away from the project, and compares it with the project's server.
 */
export const probeInstalled = Effect.fnUntraced(function* (
  artifact: string,
  command: McpProcess.Command,
  expected: Expected
): Effect.fn.Return<void, UserError, Scope.Scope> {
  const failed = (output: string) =>
    new UserError({
      message: `The server works in the project, but not from the ${artifact}.`,
      output,
      fix: 'It must not need the project\'s folder. List a package that it loads under "dependencies" in package.json. Import a file that it needs, or list it under "files" in package.json and find it from import.meta.url. A path in .env must be a full one.'
    })
  const probe = yield* launchable({
    ...command,
    cwd: yield* emptyFolder,
    // This copy starts only once, so its compiled code is not worth keeping.
    env: { ...expected.env, ...command.env, NODE_PATH: undefined, NODE_DISABLE_COMPILE_CACHE: "1" },
    concealed: expected.concealed
  }).pipe(
    Effect.flatMap(McpProbe.initialize),
    Effect.mapError((error) => failed(error.message))
  )
  if (probe.exitCode !== 0)
    return yield* failed(`It exited with ${probe.exitCode}.\n${probe.stderr}`)
  const served = new Set(namesIn(probe))
  const missing = namesIn(expected.served).filter((name) => !served.has(name))
  if (missing.length > 0) return yield* failed(`It does not serve: ${missing.join(", ")}`)

  const { version } = probe.response.serverInfo
  if (version !== expected.version) {
    return yield* new UserError({
      message: `The server reports version ${version}, but package.json has ${expected.version}.`,
      fix: 'In src/server.ts, import the version from "../package.json".'
    })
  }
})
