import { Effect, type Scope } from "effect"
import type { McpTestError } from "../../kit/testing/JsonRpcPeer.ts"
import type { McpConnection } from "../../kit/testing/McpConnection.ts"
import { auditTools, checkContents, checkEvents } from "./contents.ts"
import { firstSession, type Open, type Session } from "./handshake.ts"
import { check, recorded, type Run } from "./run.ts"
import { auditScopes } from "./scopes.ts"
import { checkUnknown } from "./unknown.ts"

/** The checks that hold on every transport. It leaves the session open for those that do not. */
export const checkCommon = Effect.fnUntraced(function* <C extends McpConnection>(
  run: Run,
  open: Open<C>
): Effect.fn.Return<Session<C>, McpTestError, Scope.Scope> {
  const session = yield* recorded(run, "handshake", firstSession(open))
  yield* check(run, "handshake", Effect.succeed(session.findings))
  run.probe.server = session.handshake.serverInfo
  run.probe.startupMs = session.startupMs
  run.probe.revisions.push(session.handshake.protocol)

  yield* Effect.ensuring(
    checkContents(run, session),
    Effect.sync(() => auditTools(run, session))
  )
  auditScopes(run)
  yield* checkEvents(run, session)
  yield* checkUnknown(run, session.connection)
  return session
})
