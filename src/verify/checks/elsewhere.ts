/**
 * Starts the server as a desktop client would: from another folder, with hardly any environment.
 */
import { existsSync } from "node:fs"
import { basename, resolve } from "node:path"
import { Array, Effect } from "effect"
import { emptyFolder } from "../../disk.ts"
import { findSettingFault } from "../../kit/internal/settings.ts"
import { someOf } from "../../kit/testing/audit/findings.ts"
import { listNames, lists } from "../../kit/testing/McpConnection.ts"
import type { Command } from "../../kit/testing/McpProcess.ts"
import { truncate } from "../../kit/ToolFailure.ts"
import { runnerOf } from "../launchers.ts"
import { type Check, emptyProbe, fails, findingsIn } from "../Report.ts"
import { finding } from "../rules.ts"
import type { StdioTarget } from "../Target.ts"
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

const moved = (
  { args = [], command, concealed, cwd = ".", env }: Command,
  folder: string
): Command => {
  const absolute = (path: string) =>
    path !== "" && existsSync(resolve(cwd, path)) ? resolve(cwd, path) : path
  return {
    command: basename(command) === command ? command : resolve(cwd, command),
    args: args.map((arg) =>
      arg.replace(/^(-[\w-]+=)?(.*)$/s, (_, flag = "", value) => flag + absolute(value))
    ),
    cwd: folder,
    concealed,
    extendEnv: false,
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, process.env[name]])),
      // Away from its project, `npx NAME` would download and run whichever package has that name.
      npm_config_offline: "true",
      ...env
    }
  }
}

/** A stack frame, a blank line or the end of an object; `at ["NAME"]` is Effect's, and names a key. */
const AFTER_MESSAGE = /^\s*(at (?!\[)|\}|$)/

/** The lines of a crash that name its cause, which are rarely the last. */
const cause = (message: string): string => {
  const lines = message.split("\n").slice(1)
  const start = [/^\w*(Error|Exception)\b/, /error/i]
    .map((pattern) => lines.findIndex((each) => pattern.test(each)))
    .find((index) => index >= 0)
  const [first = "", ...rest] = lines.slice(start ?? -1)
  const continued = Array.takeWhile(rest, (each) => !AFTER_MESSAGE.test(each))
  return truncate([first, ...continued].join(" ").replace(/\s+/g, " "), 600)
}

const fixFor = (name: string, { ours }: StdioTarget): string =>
  ours
    ? `Declare ${name} in .env.example, so that verify, connect and pack hand it on.`
    : `Pass --env ${name} here, and set it in the client.`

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
        !lists[name].statelessOnly &&
        (probe.served[name]?.length ?? 0) < (run.probe.served[name]?.length ?? 0)
    )
    const faults = [
      ...broken.map(({ seen }) => seen),
      ...emptier.map((name) => `${lists[name].method} is shorter`)
    ]
    return { seen: someOf(faults), setting: undefined }
  }).pipe(
    Effect.scoped,
    Effect.catch((error) => {
      const setting = findSettingFault(error.message)
      const seen = `${summary(error)} ${setting?.line ?? cause(error.message)}`.trim()
      return Effect.succeed({ seen, setting })
    }),
    Effect.map(({ seen, setting }) => {
      const found = {
        ...finding("depends-on-shell", `From another folder, with a minimal environment: ${seen}`),
        ...(setting && { fix: fixFor(setting.name, target) })
      }
      return {
        name: "start from elsewhere",
        findings: seen === "" ? [] : [target.ours ? { ...found, level: "error" } : found]
      }
    })
  )
