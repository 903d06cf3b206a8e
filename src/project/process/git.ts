import { Effect } from "effect"
import { existsSync, realpathSync } from "node:fs"
import { join } from "node:path"
import { foldersUpFrom } from "../../disk.ts"
import { attempt } from "./run.ts"

/** Starts a repository unless `root` is in one. It commits nothing, so it needs no git identity. */
export const initRepository = Effect.fnUntraced(function* (root: string): Effect.fn.Return<string> {
  if (foldersUpFrom(realpathSync(root)).some((folder) => existsSync(join(folder, ".git")))) {
    return "already in a repository"
  }
  const { ok, output } = yield* attempt({ command: "git", args: ["init", "--quiet"], cwd: root })
  return ok ? "new repository" : `skipped: ${output}`
})
