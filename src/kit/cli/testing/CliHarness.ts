import * as NodeServices from "@effect/platform-node/NodeServices"
import { Console, Effect, Option, Sink, Stdio, Stream } from "effect"
import { format } from "node:util"
import { Caller } from "../../Policy.ts"
import type { Server } from "../../Server.ts"
import * as ToolCli from "../ToolCli.ts"

/** What a command printed, and its exit code. */
export interface Result {
  readonly exitCode: number
  readonly stdout: string
  readonly stderr: string
}

/** Runs a command line in this process. A service or `Caller` that the test provides is used. */
export const run = Effect.fnUntraced(function* (
  server: Server,
  words: ReadonlyArray<string>,
  options?: { readonly stdin?: string }
): Effect.fn.Return<Result> {
  const caller = Option.getOrElse(yield* Effect.serviceOption(Caller), () => Caller.local)
  const output = { stdout: "", stderr: "" }
  const printTo =
    (stream: keyof typeof output) =>
    (...parts: ReadonlyArray<unknown>): void => {
      output[stream] += `${format(...parts)}\n`
    }

  const exitCode = yield* ToolCli.run(server, words).pipe(
    Effect.provideService(Caller, caller),
    Effect.provideService(Console.Console, {
      ...globalThis.console,
      log: printTo("stderr"),
      error: printTo("stderr")
    }),
    Effect.provide(
      Stdio.layerTest({
        stdin: Stream.succeed(Buffer.from(options?.stdin ?? "")),
        stdout: () =>
          Sink.forEach((chunk: string | Uint8Array) =>
            Effect.sync(() => (output.stdout += Buffer.from(chunk).toString()))
          )
      })
    ),
    Effect.provide(NodeServices.layer)
  )
  return { exitCode, ...output }
})
