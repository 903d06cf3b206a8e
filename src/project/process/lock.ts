import { Context, Effect } from "effect"
import { join } from "node:path"
import { hasJournal } from "../../plan/journalFolder.ts"
import type { UserError } from "../../UserError.ts"
import { withLockFile } from "./lockFile.ts"

const LOCK_FILE = ".effect-mcp.lock"

/** A journal that outlives its lock was left by a killed command. */
const recoverIfNeeded = Effect.fnUntraced(function* (root: string) {
  if (!hasJournal(root)) return
  const { recover } = yield* Effect.promise(() => import("./recover.ts"))
  yield* recover(root)
})

const LockedRoot = Context.Reference<string | undefined>("create-effect-mcp/LockedRoot", {
  defaultValue: () => undefined
})

/** Runs `effect` while no other command changes or builds the project. It can be nested. */
export const withLock = <A, E, R>(
  root: string,
  effect: Effect.Effect<A, E, R>
): Effect.Effect<A, E | UserError, R> =>
  LockedRoot.use((locked) =>
    locked === root
      ? effect
      : withLockFile(
          join(root, LOCK_FILE),
          "this project",
          Effect.provideService(Effect.andThen(recoverIfNeeded(root), effect), LockedRoot, root)
        )
  )

/** Makes sure that no change is half done: it waits for a running one, and undoes a killed one. */
export const settle = (root: string): Effect.Effect<void, UserError> =>
  Effect.suspend(() => (hasJournal(root) ? withLock(root, Effect.void) : Effect.void))
