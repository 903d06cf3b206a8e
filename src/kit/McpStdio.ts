// The stdio entry. It uses `process` only when it is called, so `#kit` loads on any runtime.
import {
  Cause,
  Console,
  Deferred,
  Duration,
  Effect,
  Exit,
  Layer,
  References,
  Runtime,
  Stdio,
  Stream
} from "effect"
import { McpServer } from "effect/ai"
import { Caller } from "./Caller.ts"
import type { Write } from "./guard/McpGuard.ts"
import { batchingWriter, pacedPipes, watchReplies } from "./internal/pipes.ts"
import * as Server from "./Server.ts"
import { settingFault } from "./internal/settingFault.ts"

/** How a stdio server starts and stops. */
export interface Options {
  /** How long calls in flight may take after the end of input. Default 5 seconds. */
  readonly drainDeadline?: Duration.Input | undefined
  /** Called once everything is registered, before the first message is read. */
  readonly onReady?: (() => void) | undefined
}

const DRAIN_DEADLINE = Duration.seconds(5)
/** Claude Code kills a server 400 ms after SIGTERM. */
const SHUTDOWN_MILLIS = 300
const NEWLINE = Uint8Array.of(10)

/** The process's standard streams, with the protocol's own writer for stdout. */
export const layer = (write: Write): Layer.Layer<Stdio.Stdio> =>
  Layer.sync(Stdio.Stdio, () =>
    Stdio.make({
      ...pacedPipes(write),
      args: Effect.sync(() => process.argv.slice(2)),
      stderr: () => batchingWriter((chunk, done) => process.stderr.write(chunk, done)).sink
    })
  )

/** Says on stderr why a server stopped, unless it was asked to. */
export const reportFailure = (cause: Cause.Cause<unknown>): Effect.Effect<void> => {
  if (Cause.hasInterruptsOnly(cause)) return Effect.void
  const fault = settingFault(cause)
  return fault ? Console.error(fault) : Effect.logError("The server failed:", cause)
}

/** Serves until the end of input. Logs go to stderr, and so does the cause of a failure. */
export const launch = Effect.fnUntraced(
  function* (
    server: Server.Server,
    options?: Options
  ): Effect.fn.Return<void, unknown, Stdio.Stdio> {
    const stdio = yield* Stdio.Stdio
    const inputEnded = yield* Deferred.make<void>()
    const stdin = stdio.stdin.pipe(
      // Effect drops a last line that has no line end.
      Stream.concat(Stream.succeed(NEWLINE)),
      Stream.onEnd(Deferred.succeed(inputEnded, undefined))
    )
    const giveUp = Deferred.await(inputEnded).pipe(
      Effect.andThen(Effect.sleep(options?.drainDeadline ?? DRAIN_DEADLINE)),
      Effect.andThen(Effect.logWarning("Input ended; stopping any calls that are still running"))
    )
    const { registrations, ...rest } = Server.options(server)
    const ready = Layer.tap(registrations, () => Effect.sync(() => options?.onReady?.()))

    yield* McpServer.runStdio({ ...rest, registrations: ready }).pipe(
      Effect.raceFirst(giveUp),
      Effect.provideService(Stdio.Stdio, { ...stdio, stdin }),
      Effect.provideService(Caller, Caller.local),
      Effect.provide(Server.layer(server), { local: true })
    )
  },
  Effect.tapCause(reportFailure),
  Effect.provideService(References.LogToStderr, true)
)

const exitWithin = (millis: number, code: number): void => {
  setTimeout(() => process.exit(code), millis)
}

/** Exits 0 after the end of input or a signal. It exits itself, since a leaked timer would not let Node. */
export const teardown: Runtime.Teardown = (exit) => {
  const failed = Exit.isFailure(exit) && !Cause.hasInterruptsOnly(exit.cause)
  const code = failed ? Runtime.getErrorExitCode(Cause.squash(exit.cause)) : 0
  // Pipes are asynchronous on macOS: let the last log lines out.
  process.stderr.write("", () => process.exit(code))
  exitWithin(SHUTDOWN_MILLIS, code)
}

/** Runs the server as this process. `McpGuard.run` calls it. */
export const main = (server: Server.Server, write: Write, options?: Options): void => {
  const replies = watchReplies(write)
  // The timers here bound a finalizer that hangs.
  const deadline = Duration.toMillis(options?.drainDeadline ?? DRAIN_DEADLINE) + SHUTDOWN_MILLIS
  const exitByDeadline = Effect.sync(() =>
    setTimeout(() => replies.onceRead(() => process.exit(0)), deadline)
  )
  const runMain = Runtime.makeRunMain(({ fiber }) => {
    // The last replies are handed to stdout at the end of this turn of the event loop.
    fiber.addObserver((exit) => setImmediate(replies.onceRead, () => teardown(exit, process.exit)))
    const stop = (): void => {
      replies.interrupting()
      exitWithin(SHUTDOWN_MILLIS, 0)
      fiber.interruptUnsafe()
    }
    process.on("SIGINT", stop).on("SIGTERM", stop)
    process.once("SIGHUP", () => process.emit("SIGTERM", "SIGTERM"))
  })

  launch(server, options).pipe(
    Effect.updateService(Stdio.Stdio, (stdio) => ({
      ...stdio,
      stdin: Stream.onEnd(stdio.stdin, exitByDeadline)
    })),
    Effect.provide(layer(replies.write)),
    runMain({ disableErrorReporting: true })
  )
}
