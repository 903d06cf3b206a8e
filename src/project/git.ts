import { Effect } from "effect"
import { attempt } from "./run.ts"

/** Starts a repository unless `root` is in one. It commits nothing, so it needs no git identity. */
export const initRepository = Effect.fnUntraced(function* (root: string): Effect.fn.Return<string> {
  const git = (...args: ReadonlyArray<string>) => attempt({ command: "git", args, cwd: root })
  if ((yield* git("rev-parse", "--git-dir")).ok) return "already in a repository"
  const { ok, output } = yield* git("init", "--quiet")
  return ok ? "new repository" : `skipped: ${output}`
})
