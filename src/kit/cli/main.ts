import * as NodeRuntime from "@effect/platform-node/NodeRuntime"
import * as NodeServices from "@effect/platform-node/NodeServices"
import { Effect, Exit, Latch, Stdio } from "effect"
import type { Write } from "../guard/McpGuard.ts"
import { batchingWriter } from "../McpStdio.ts"
import { Caller } from "../Policy.ts"
import type { Server } from "../Server.ts"
import * as ToolCli from "./ToolCli.ts"

const INTERRUPTED = 130

/** Runs the command line of this process. `CliGuard.run` calls it. */
export const main = (server: Server, write: Write): void => {
  // An endless stream must stop once a reader such as `head` has left.
  const readerLeft = Latch.makeUnsafe()
  const { sink } = batchingWriter((chunk, done) =>
    write(chunk, (error) => {
      done(error)
      if (["EPIPE", "ECONNRESET", "EOF"].includes(Object(error).code)) readerLeft.openUnsafe()
    })
  )
  ToolCli.run(server, process.argv.slice(2)).pipe(
    Effect.raceFirst(Effect.as(readerLeft.await, 0)),
    Effect.provideService(Caller, Caller.local),
    Effect.updateService(Stdio.Stdio, (stdio) => ({ ...stdio, stdout: () => sink })),
    Effect.provide(NodeServices.layer),
    NodeRuntime.runMain({
      // It exits itself, since a leaked timer would not let Node. Pipes are asynchronous on macOS.
      teardown: (exit) =>
        process.stderr.write("", () =>
          process.exit(Exit.isSuccess(exit) ? Number(exit.value) : INTERRUPTED)
        )
    })
  )
}
