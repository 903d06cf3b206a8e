/** How a stdio server takes a damaged line, and the end of its input. */
import { Effect, Option, Result } from "effect"
import type { McpTestError } from "../../kit/testing/JsonRpcPeer.ts"
import type { McpProcess } from "../../kit/testing/McpProcess.ts"
import { finding } from "../rules.ts"
import { check, patience, type Run, summary } from "./run.ts"
import { askUnknownMethod } from "./unknown.ts"

export interface Watched extends McpProcess {
  /** The processes that it started and that still run. */
  readonly descendants: Effect.Effect<ReadonlyArray<number>>
}

/** Gives whether the server survived. */
export const checkMalformedLine = Effect.fnUntraced(function* (
  { probe }: Run,
  server: Watched
): Effect.fn.Return<boolean, McpTestError> {
  const from = (yield* server.sentSoFar).length
  yield* server.sendRaw("this is not JSON\n")
  // Once a later request is answered the line has been read, so silence needs only a short wait.
  const later = yield* Effect.result(askUnknownMethod(server))
  const reply = yield* server
    .awaitMessage("a parse error", ({ error, id }) => Boolean(error) && (id ?? null) === null, from)
    .pipe(Effect.timeout("200 millis"), Effect.option)
  const findings = Result.isFailure(later)
    ? [finding("malformed-fatal", `After a line that is not JSON: ${summary(later.failure)}`)]
    : Option.isNone(reply)
      ? [finding("malformed-ignored", "A line that is not JSON got no reply")]
      : []
  probe.checks.push({ name: "malformed line", findings })
  return Result.isSuccess(later)
})

export const checkEndOfInput = (run: Run, server: Watched): Effect.Effect<void, McpTestError> =>
  check(
    run,
    "end of input",
    Effect.gen(function* () {
      // A child can only be traced while its parent lives.
      yield* server.descendants
      yield* server.closeStdin
      const exit = yield* server.exitCode.pipe(Effect.timeout(patience(run)), Effect.option)
      if (Option.isNone(exit))
        return [finding("eof-ignored", `Still running ${patience(run)} ms after stdin ended`)]
      // Helpers that are on their way out get a moment to finish.
      if ((yield* server.descendants).length > 0) yield* Effect.sleep("500 millis")
      const left = (yield* server.descendants).length
      return [
        ...(exit.value === 0
          ? []
          : [finding("eof-exit-code", `Exited with ${exit.value} when stdin ended`)]),
        ...(left === 0
          ? []
          : [finding("process-left-behind", `Child processes that outlived the server: ${left}`)])
      ]
    })
  )
