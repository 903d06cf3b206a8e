import { Effect, Exit, Predicate, Result, Scope } from "effect"
import { list } from "../../kit/internal/json.ts"
import { McpTestError } from "../../kit/testing/JsonRpcPeer.ts"
import {
  type Handshake,
  type McpConnection,
  type Revision,
  revisions
} from "../../kit/testing/McpConnection.ts"
import type { Finding } from "../Report.ts"
import { finding } from "../rules.ts"

export const STATELESS = "2026-07-28"

/** Starts a conversation on a revision, before any handshake. */
export type Open<C extends McpConnection = McpConnection> = (
  protocol: Revision,
  timeout?: number
) => Effect.Effect<C, McpTestError, Scope.Scope>

export interface Session<C extends McpConnection = McpConnection> {
  readonly connection: C
  readonly handshake: Handshake
  readonly startupMs: number
  readonly findings: ReadonlyArray<Finding>
}

export const shakeHands = Effect.fnUntraced(function* <C extends McpConnection>(
  open: Open<C>,
  protocol: Revision,
  timeout?: number
): Effect.fn.Return<Session<C>, McpTestError, Scope.Scope> {
  const started = performance.now()
  const connection = yield* open(protocol, timeout)
  const handshake = yield* connection.handshake
  const startupMs = Math.round(performance.now() - started)
  const result = (yield* connection.sentSoFar).find((message) => message.result)?.result ?? {}
  if (protocol === STATELESS) {
    // Some servers answer any method that they do not know with an empty result.
    if (list(result["supportedVersions"]).includes(protocol))
      return { connection, handshake, startupMs, findings: [] }
    return yield* new McpTestError({
      reason: "ErrorResponse",
      message: `server/discover does not list ${protocol}`
    })
  }
  const { name, version } = handshake.serverInfo
  const faults = Object.entries({
    // The first draft, which the official SDK still accepts.
    protocolVersion: list([...revisions, "2024-10-07"]).includes(result["protocolVersion"]),
    capabilities: Predicate.isObject(result["capabilities"]),
    serverInfo: Predicate.isString(name) && Predicate.isString(version)
  }).filter(([, isValid]) => !isValid)
  const findings = faults.map(([field]) =>
    finding("handshake-invalid", `\`initialize\` gave no valid \`${field}\``)
  )
  return { connection, handshake, startupMs, findings }
})

/** A session on the first revision that the server takes. Most clients ask for 2025-11-25. */
export const firstSession = Effect.fnUntraced(function* <C extends McpConnection>(
  open: Open<C>
): Effect.fn.Return<Session<C>, McpTestError, Scope.Scope> {
  let refusal: McpTestError | undefined
  for (const protocol of new Set<Revision>(["2025-11-25", ...revisions])) {
    const scope = yield* Scope.fork(yield* Effect.scope)
    const attempt = yield* Effect.result(Scope.provide(shakeHands(open, protocol), scope))
    if (Result.isSuccess(attempt)) return attempt.success
    yield* Scope.close(scope, Exit.void)
    refusal ??= attempt.failure
    if (attempt.failure.reason !== "ErrorResponse") break
  }
  return yield* refusal!
})
