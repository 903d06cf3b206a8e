/**
 * Starts the server as a desktop client would: from another folder, with hardly any environment.
 */
import { existsSync } from "node:fs"
import { basename, resolve } from "node:path"
import { Effect } from "effect"
import { someOf } from "../../kit/testing/audit/Finding.ts"
import type { Command } from "../../kit/testing/McpProcess.ts"
import { emptyFolder } from "../../project/disk.ts"
import { listNames, lists } from "../lists.ts"
import { type Check, emptyProbe, fails, findingsIn } from "../Report.ts"
import { finding } from "../rules.ts"
import { runnerOf, type StdioTarget } from "../Target.ts"
import { checkContents } from "./contents.ts"
import { firstSession, type Open } from "./handshake.ts"
import { type Run, summary } from "./run.ts"

/** What clients on the official SDK hand on to a server. */
const inherited =
  process.platform === "win32"
    ? [
        "APPDATA",
        "HOMEDRIVE",
        "HOMEPATH",
        "LOCALAPPDATA",
        "PATH",
        "PROCESSOR_ARCHITECTURE",
        "PROGRAMFILES",
        "SYSTEMDRIVE",
        "SYSTEMROOT",
        "TEMP",
        "USERNAME",
        "USERPROFILE"
      ]
    : ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"]

const moved = ({ args = [], command, cwd = ".", env }: Command, folder: string): Command => {
  const absolute = (path: string) =>
    path !== "" && existsSync(resolve(cwd, path)) ? resolve(cwd, path) : path
  return {
    command: basename(command) === command ? command : resolve(cwd, command),
    args: args.map((arg) =>
      arg.replace(/^(-[\w-]+=)?(.*)$/s, (_, flag = "", value) => flag + absolute(value))
    ),
    cwd: folder,
    extendEnv: false,
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, process.env[name]])),
      // Away from its project, `npx NAME` would download and run whichever package has that name.
      npm_config_offline: "true",
      ...env
    }
  }
}

/** The line of a crash that names its cause, which is rarely the last. */
const cause = (message: string) => {
  const lines = message.split("\n").slice(1)
  const line =
    lines.find((each) => /^\w*(Error|Exception)\b/.test(each)) ??
    lines.find((each) => /error/i.test(each))
  return line ?? lines.at(-1) ?? ""
}

/** Unlike npx, bunx cannot be kept from downloading, so it is not started elsewhere. */
export const mayDownload = (command: Command): boolean =>
  runnerOf(command)?.startsWith("bun") ?? false

export const checkElsewhere = (
  run: Run,
  target: StdioTarget,
  start: (command: Command) => Open
): Effect.Effect<Check> =>
  Effect.gen(function* () {
    const probe = emptyProbe("stdio")
    const session = yield* firstSession(
      start(moved(target.command, yield* Effect.orDie(emptyFolder)))
    )
    yield* checkContents({ ...run, probe }, session)
    const known = new Set(findingsIn(run.probe).map(({ seen }) => seen))
    const broken = findingsIn(probe).filter((each) => fails(each, false) && !known.has(each.seen))
    const emptier = listNames.filter(
      (name) =>
        name !== "events" &&
        (probe.served[name]?.length ?? 0) < (run.probe.served[name]?.length ?? 0)
    )
    return [
      ...broken.map(({ seen }) => seen),
      ...emptier.map((name) => `${lists[name].method} is shorter`)
    ]
  }).pipe(
    Effect.scoped,
    Effect.catch((error) => Effect.succeed([`${summary(error)} ${cause(error.message)}`.trim()])),
    Effect.map((faults) => {
      const found = finding(
        "depends-on-shell",
        `From another folder, with a minimal environment: ${someOf(faults)}`
      )
      return {
        name: "start from elsewhere",
        findings: faults.length === 0 ? [] : [target.ours ? { ...found, level: "error" } : found]
      }
    })
  )
