import { Effect } from "effect"
import { dev } from "../../dev/dev.ts"
import type { Tell } from "../../dev/DevEvent.ts"
import { openProject } from "../../project/Project.ts"
import { report } from "../shared/report.ts"
import { note } from "../terminal/style.ts"
import { eventText, stdioHelp } from "./lines.ts"

export interface DevFlags {
  readonly dir: string | undefined
  readonly http: boolean
  readonly inspect: boolean
  readonly inspectPort: number | undefined
  readonly json: boolean
}

const INSPECT_PORT = 9229

export const runDev = (flags: DevFlags): Effect.Effect<void> =>
  Effect.gen(function* () {
    // A client may close stderr, or its terminal, and the next line must not end `dev` unclean.
    process.stderr.on("error", () => {})
    process.once("SIGHUP", () => process.emit("SIGTERM", "SIGTERM"))
    const { http, json } = flags
    const inspectPort = flags.inspectPort ?? (flags.inspect ? INSPECT_PORT : undefined)
    const inTerminal = process.stdin.isTTY === true
    const tell: Tell = (event) => note(json ? JSON.stringify(event) : eventText(event))
    const project = yield* openProject(flags.dir)
    if (inTerminal && !http && !json) note(stdioHelp(project, inspectPort !== undefined))
    yield* dev(project, { http, inspectPort, inTerminal, tell })
  }).pipe(Effect.catch((error) => report(flags, Effect.fail(error))))
