/** Follows what a server starts. A child in a session of its own escapes a signal to the group. */
import { randomUUID } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { Effect, Result, Schedule, type Scope } from "effect"
import type { Command } from "../kit/testing/McpProcess.ts"
import { attempt } from "../project/process/run.ts"

const orElse = <A>(read: () => A, otherwise: A): A =>
  Result.getOrElse(Result.try(read), () => otherwise)

const childrenOf = (pid: number): Effect.Effect<ReadonlyArray<number>> =>
  (process.platform === "linux"
    ? Effect.sync(() =>
        orElse(
          () =>
            readdirSync(`/proc/${pid}/task`)
              .map((task) => readFileSync(`/proc/${pid}/task/${task}/children`, "utf8"))
              .join(" "),
          ""
        )
      )
    : Effect.map(
        attempt({ command: "pgrep", args: ["-P", String(pid)], cwd: "." }),
        ({ ok, output }) => (ok ? output : "")
      )
  ).pipe(Effect.map((text) => (text.match(/\d+/g) ?? []).map(Number)))

export const isRunning = (pid: number): boolean =>
  // A dead process that nobody has reaped still takes signals, but has no command line.
  orElse(
    () =>
      process.platform === "linux"
        ? readFileSync(`/proc/${pid}/cmdline`).length > 0
        : process.kill(pid, 0),
    false
  )

/** Every process that a server starts inherits this variable, also one that has lost its parent. */
const MARK = "CREATE_EFFECT_MCP_PROBE"

/** The command with a mark of its own, for `watchDescendants`. */
export const marked = (command: Command): Command => ({
  ...command,
  env: { ...command.env, [MARK]: randomUUID() }
})

/** In clock ticks since the machine started. The name in front of it may hold anything. */
const startOf = (pid: number): number =>
  orElse(
    () => Number(readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ")[19]),
    0
  )

/** The processes that began after this one and have the mark. Only Linux shows that. */
const bearersOf = ({ env }: Command): ReadonlyArray<number> => {
  if (process.platform !== "linux") return []
  const since = startOf(process.pid)
  const hasMark = (pid: number) =>
    orElse(() => readFileSync(`/proc/${pid}/environ`).includes(`${MARK}=${env?.[MARK]}\0`), false)
  return orElse(() => readdirSync("/proc"), [])
    .map(Number)
    .filter((pid) => pid > 0 && startOf(pid) >= since && hasMark(pid))
}

/**
 * Watches the processes below `root`, and kills those that are left when the scope closes.
 * Gives an effect that lists the ones still running. On Windows, ending a server ends its tree.
 */
export const watchDescendants = Effect.fnUntraced(function* (
  root: number,
  command: Command
): Effect.fn.Return<Effect.Effect<ReadonlyArray<number>>, never, Scope.Scope> {
  if (process.platform === "win32") return Effect.succeed([])
  const known = new Set([root])
  const follow = Effect.gen(function* () {
    for (const pid of known) {
      if (!isRunning(pid)) known.delete(pid)
      else for (const child of yield* childrenOf(pid)) known.add(child)
    }
    return [...known].filter((pid) => pid !== root)
  })
  const running = Effect.suspend(() => {
    for (const pid of bearersOf(command)) known.add(pid)
    return follow
  })
  yield* Effect.addFinalizer(() =>
    Effect.map(running, (pids) =>
      pids.forEach((pid) => orElse(() => process.kill(pid, "SIGKILL"), false))
    )
  )
  yield* Effect.forkScoped(Effect.repeat(follow, Schedule.spaced("100 millis")))
  return running
})
