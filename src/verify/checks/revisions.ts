import { Effect } from "effect"
import { type Revision, revisions } from "../../kit/testing/McpConnection.ts"
import { finding } from "../rules.ts"
import { checkEvents } from "./contents.ts"
import { type Open, shakeHands, STATELESS } from "./handshake.ts"
import { patience, type Run, summary } from "./run.ts"
import type { Check } from "../Report.ts"

/** Shakes hands on one revision, in a conversation of its own. */
export const checkRevision = (run: Run, open: Open, revision: Revision): Effect.Effect<Check> =>
  Effect.gen(function* () {
    // An older server may ignore `server/discover`, which should not cost a whole timeout.
    const session = yield* shakeHands(
      open,
      revision,
      revision === STATELESS ? patience(run) : undefined
    )
    if (session.handshake.protocol !== revision) return [finding("revision-not-offered", revision)]
    run.probe.revisions.push(revision)
    yield* Effect.ignore(checkEvents(run, session))
    return []
  }).pipe(
    Effect.scoped,
    Effect.catch((error) =>
      Effect.succeed([
        error.reason === "ErrorResponse"
          ? finding("revision-not-offered", revision)
          : finding("revision-fails", `${revision}: ${summary(error)}`)
      ])
    ),
    Effect.map((findings) => ({ name: `revision ${revision}`, findings }))
  )

export const untried = ({ probe }: Run): ReadonlyArray<Revision> =>
  revisions.filter((revision) => !probe.revisions.includes(revision))
