import { Effect } from "effect"
import { existsSync, realpathSync } from "node:fs"
import { dirname, join } from "node:path"
import { emptyFolder, foldersUpFrom } from "../../disk.ts"
import { attempt } from "./run.ts"

/** Starts a repository unless `root` is in one. It commits nothing, so it needs no git identity. */
export const initRepository = Effect.fnUntraced(function* (root: string): Effect.fn.Return<string> {
  if (foldersUpFrom(realpathSync(root)).some((folder) => existsSync(join(folder, ".git")))) {
    return "already in a repository"
  }
  const { ok, output } = yield* attempt({ command: "git", args: ["init", "--quiet"], cwd: root })
  return ok ? "new repository" : `skipped: ${output}`
})

const git = (cwd: string, ...args: ReadonlyArray<string>) =>
  Effect.map(attempt({ command: "git", args, cwd }), ({ ok }) => ok)

/** Whether the repository that `file` is in ignores it. Without git, nothing is ignored. */
export const isIgnored = (file: string): Effect.Effect<boolean> =>
  git(dirname(file), "check-ignore", "--quiet", "--", file)

/** Also where the project is in no repository, or in one that ignores all of it. */
export const isIgnoredInProject = Effect.fnUntraced(function* (root: string, file: string) {
  const isInRepository = yield* git(root, "rev-parse", "--git-dir")
  if (isInRepository && !(yield* isIgnored(join(root, "package.json"))))
    return yield* isIgnored(file)
  // Git reads .gitignore files only for a repository, so it is lent an empty one.
  const lent = yield* emptyFolder
  yield* git(lent, "init", "--quiet", "--bare")
  return yield* git(
    root,
    "--git-dir",
    lent,
    "--work-tree",
    root,
    "check-ignore",
    "--quiet",
    "--",
    file
  )
}, Effect.scoped)
