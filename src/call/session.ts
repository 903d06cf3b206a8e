import { Effect, type Scope } from "effect"
import type { McpTestError } from "../kit/testing/JsonRpcPeer.ts"
import type { McpConnection, Message, Revision } from "../kit/testing/McpConnection.ts"
import * as McpProcess from "../kit/testing/McpProcess.ts"
import { firstSession, type Open, type Session, shakeHands } from "../verify/checks/handshake.ts"
import { clientOptions, openHttp } from "../verify/client.ts"
import { launchable } from "../verify/launchers.ts"
import { tail } from "../verify/Report.ts"
import type { Target } from "../verify/Target.ts"

export interface Server {
  /** On the given revision, or else the first that the server takes. */
  readonly session: (protocol?: Revision) => Effect.Effect<Session, McpTestError, Scope.Scope>
  /** The end of a stdio server's stderr. It is complete once the session's scope has closed. */
  readonly stderr: Effect.Effect<string>
}

export const serverAt = (
  target: Target,
  timeout: number,
  onStray: (line: string) => void
): Server => {
  let stderr = Effect.succeed("")
  const open: Open = Effect.fnUntraced(function* (protocol) {
    if (target.transport === "http") return yield* openHttp(target, { protocol, timeout })
    const server = yield* McpProcess.spawn(yield* launchable(target.command), {
      ...clientOptions,
      protocol,
      timeout,
      onStray
    })
    stderr = server.stderrSoFar
    // A tool may still be saving its work, so the server gets to stop by itself
    // before it is signalled.
    yield* Effect.addFinalizer(() =>
      server.closeStdin.pipe(
        Effect.andThen(server.exitCode),
        Effect.timeout("2 seconds"),
        Effect.interruptible,
        Effect.ignore
      )
    )
    return server
  })
  return {
    session: (protocol) => (protocol ? shakeHands(open, protocol) : firstSession(open)),
    stderr: Effect.suspend(() => Effect.map(stderr, tail))
  }
}

/**
 * Sends a request, and gives an effect that waits for the server's next message, whatever it is.
 * Each wait has its own timeout, so a call that reports progress can take as long as it needs.
 */
export const converse = Effect.fnUntraced(function* (
  connection: McpConnection,
  method: string,
  params: Message["params"]
): Effect.fn.Return<
  Effect.Effect<Message & { readonly isResponse: boolean }, McpTestError>,
  McpTestError
> {
  let index = (yield* connection.sentSoFar).length
  const { id } = yield* connection.startRequest(method, params)
  return Effect.gen(function* () {
    const message = yield* connection.awaitMessage(`the response to ${method}`, () => true, index++)
    if (message.method !== undefined && message.id !== undefined) {
      const answer =
        message.method === "ping"
          ? { result: {} }
          : { error: { code: -32601, message: "Method not found" } }
      yield* connection.send({ id: message.id, ...answer })
    }
    return { ...message, isResponse: message.id === id && message.method === undefined }
  })
})
