/** How the server answers what it does not know. */
import { randomUUID } from "node:crypto"
import { Effect } from "effect"
import type { McpTestError } from "../../kit/testing/JsonRpcPeer.ts"
import type { Fields, McpConnection, Message } from "../../kit/testing/McpConnection.ts"
import { finding } from "../rules.ts"
import { check, type Run } from "./run.ts"

const responseTo = (connection: McpConnection, method: string, params?: Fields) =>
  Effect.flatMap(connection.startRequest(method, params), ({ response }) => response)

/** Every sound server answers this, on every revision, and does nothing else. */
export const askUnknownMethod = (connection: McpConnection): Effect.Effect<Message, McpTestError> =>
  responseTo(connection, "verify/no-such-method")

export const checkUnknown = Effect.fnUntraced(function* (
  run: Run,
  connection: McpConnection
): Effect.fn.Return<void, McpTestError> {
  yield* check(
    run,
    "unknown method",
    Effect.map(askUnknownMethod(connection), ({ error }) =>
      error?.code === -32601
        ? []
        : [
            finding(
              "unknown-method",
              `An unknown method got ${error ? `the error ${Number(error.code)}` : "a result"}`
            )
          ]
    )
  )
  if (!run.probe.served.tools) return
  // No server has a tool of this name, so nothing can run.
  const name = `no_such_tool_${randomUUID().slice(0, 8)}`
  yield* check(
    run,
    "unknown tool",
    Effect.map(responseTo(connection, "tools/call", { name, arguments: {} }), ({ error, result }) =>
      error || result?.["isError"] === true
        ? []
        : [finding("unknown-tool", "A call to a tool that is not listed succeeded")]
    )
  )
})
