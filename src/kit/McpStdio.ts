// The stdio entry. It uses `process` only when it is called, so `#kit` loads on any runtime.
import {
  Array as Arr,
  Cause,
  Console,
  Deferred,
  Duration,
  Effect,
  Exit,
  Latch,
  Layer,
  PlatformError,
  Predicate,
  References,
  Runtime,
  Sink,
  Stdio,
  Stream
} from "effect"
import { McpServer } from "effect/ai"
import type { Write } from "./guard/McpGuard.ts"
import { settingFault } from "./internal/settings.ts"
import { Caller } from "./Policy.ts"
import * as Server from "./Server.ts"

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

/** Past this much unwritten text, the reader counts as stalled. */
const MAX_UNWRITTEN = 256 * 1024
/** How the systems say that nobody reads any more. */
const READER_GONE = /^(EPIPE|ECONNRESET|ENOTCONN|EOF|ERR_STREAM_DESTROYED)$/

type Line = string | Uint8Array

interface BatchingWriter {
  /** Waits while the reader is stalled. A reader that has left, such as `head`, is no failure. */
  readonly sink: Sink.Sink<void, Line, never, PlatformError.PlatformError>
  readonly isStalled: () => boolean
  /** From now on the sink takes everything at once, and waits only at its end. */
  readonly stopWaiting: () => void
}

/** Writes all the lines of one turn of the event loop at once: a system call costs more than a reply. */
export const batchingWriter = (write: Write, onLines?: (count: number) => void): BatchingWriter => {
  const decoder = new TextDecoder()
  const written = Latch.makeUnsafe(true)
  const impatient = Latch.makeUnsafe(false)
  let batch = ""
  let unwritten = 0
  let failure: Error | undefined

  const flush = (): void => {
    const text = batch
    batch = ""
    write(text, (error) => {
      const code = Predicate.hasProperty(error, "code") ? String(error.code) : ""
      if (error && !READER_GONE.test(code)) failure ??= error
      unwritten -= text.length
      if (unwritten === 0) written.openUnsafe()
    })
  }
  const isStalled = (): boolean => unwritten > MAX_UNWRITTEN
  const drain = Effect.flatMap(written.await, () =>
    failure ? Effect.fail(writeError(failure)) : Effect.void
  )
  const add = (lines: ReadonlyArray<Line>) => {
    const text = lines
      .map((line) => (Predicate.isString(line) ? line : decoder.decode(line)))
      .join("")
    if (text === "") return Effect.void
    if (batch === "") process.nextTick(flush)
    batch += text
    unwritten += text.length
    written.closeUnsafe()
    onLines?.(lines.length)
    return failure || isStalled() ? Effect.raceFirst(drain, impatient.await) : Effect.void
  }
  return {
    sink: Sink.mapEffect(Sink.forEachArray(add), () => drain),
    isStalled,
    stopWaiting: () => void impatient.openUnsafe()
  }
}

const writeError = (cause: Error): PlatformError.PlatformError =>
  PlatformError.systemError({ _tag: "Unknown", module: "Stdio", method: "stdout", cause })

/** How many messages may be read ahead of the replies. */
const MAX_AHEAD = 256
/** Long calls must not keep out the answers and cancellations that would end them. */
const FORGET_AFTER_MILLIS = 1000
/** How much is still read while the client reads nothing. */
const MAX_BYTES_WHILE_STALLED = 16 * 1024 * 1024

const STDIN_EVENTS = ["readable", "end", "close", "error"]

/**
 * The protocol's stdin and stdout. Effect would read and run every request that arrives, and hold
 * each reply until the client reads it. These read no faster than the client does.
 */
const pacedPipes = (write: Write): Pick<Stdio.Stdio, "stdin" | "stdout"> => {
  const { stdin } = process
  const changed = Latch.makeUnsafe()
  const wake = (): void => void changed.openUnsafe()
  let unread: Uint8Array = new Uint8Array()
  let ahead = 0
  let aheadSince = 0
  let bytesWhileStalled = 0

  // A finished write may end a stall, and reading should then go on at once.
  const writeAndWake: Write = (chunk, done) =>
    write(chunk, (error) => {
      done(error)
      if (unread.length > 0) wake()
    })
  const writer = batchingWriter(writeAndWake, (replies) => {
    ahead = Math.max(0, ahead - replies)
    if (unread.length > 0) wake()
  })

  const hasRoom = (): boolean => {
    if (!writer.isStalled()) {
      bytesWhileStalled = 0
      // Reading `performance` would load a module of Node at every start.
      const now = process.uptime() * 1000
      if (now - aheadSince >= FORGET_AFTER_MILLIS) [ahead, aheadSince] = [0, now]
    }
    return ahead < MAX_AHEAD && bytesWhileStalled < MAX_BYTES_WHILE_STALLED
  }
  const takeLines = (): Uint8Array => {
    let end = 0
    while (ahead < MAX_AHEAD && end < unread.length) {
      const lineEnd = unread.indexOf(10, end)
      if (lineEnd !== -1) ahead++
      end = lineEnd === -1 ? unread.length : lineEnd + 1
    }
    const lines = unread.subarray(0, end)
    unread = unread.subarray(end)
    bytesWhileStalled += end
    return lines
  }

  const pull: Effect.Effect<Arr.NonEmptyArray<Uint8Array>, Cause.Done> = Effect.suspend(() => {
    changed.closeUnsafe()
    if (unread.length === 0) unread = stdin.read() ?? unread
    if (unread.length > 0) {
      if (hasRoom()) return Effect.succeed(Arr.of(takeLines()))
      return Effect.andThen(Effect.timeoutOption(changed.await, FORGET_AFTER_MILLIS / 4), pull)
    }
    if (stdin.readable) return Effect.andThen(changed.await, pull)
    // No more requests can come, so the replies need not queue where a deadline would drop them.
    writer.stopWaiting()
    return Cause.done()
  })
  const listening = Effect.acquireRelease(
    Effect.sync(() => STDIN_EVENTS.forEach((event) => stdin.on(event, wake))),
    () =>
      Effect.sync(() => {
        STDIN_EVENTS.forEach((event) => stdin.off(event, wake))
        // Node goes on reading, and so running, unless it is paused a tick later.
        process.nextTick(() => stdin.pause())
      })
  )

  return {
    stdin: Stream.unwrap(Effect.as(listening, Stream.fromPull(Effect.succeed(pull)))),
    stdout: () => writer.sink
  }
}

/** How long the client may take to read the last replies. */
const LAST_READ_MILLIS = 30_000

interface Replies {
  readonly write: Write
  /** Call it before interrupting the server, which drops the replies behind an unread one. */
  readonly interrupting: () => void
  /** Calls back once the client has read what was written, or has had its time. */
  readonly onceRead: (then: () => void) => void
}

/** Makes the process exit 1, by whichever way it ends, if the client has not taken every reply. */
const watchReplies = (write: Write): Replies => {
  let unwritten = 0
  let wasCutShort = false
  process.once("exit", () => {
    if (unwritten === 0 && !wasCutShort) return
    process.stderr.write("The server stopped before the client had read every reply.\n")
    process.exitCode ||= 1
  })
  return {
    write: (chunk, done) => {
      unwritten++
      write(chunk, (error) => {
        unwritten--
        // The client has left, so stop as at the end of input.
        if (error) process.stdin.destroy()
        done(error)
      })
    },
    interrupting: () => void (wasCutShort ||= unwritten > 0),
    onceRead: (then) => {
      if (unwritten === 0) return then()
      write("", then)
      setTimeout(then, LAST_READ_MILLIS)
    }
  }
}
