import * as NodeChildProcessSpawner from "@effect/platform-node-shared/NodeChildProcessSpawner"
import * as NodeFileSystem from "@effect/platform-node-shared/NodeFileSystem"
import * as NodePath from "@effect/platform-node-shared/NodePath"
import { type Cause, Effect, Fiber, Layer, Queue, type Scope, Stream } from "effect"
import { ChildProcess } from "effect/process"
import { conceal } from "../internal/secrets.ts"
import { deadline, makeInbox, McpTestError } from "./JsonRpcPeer.ts"
import * as McpConnection from "./McpConnection.ts"

/** How to start a server as a child process. */
export interface Command {
  readonly command: string
  readonly args?: ReadonlyArray<string> | undefined
  readonly cwd?: string | undefined
  /** Added to this process's environment, unless `extendEnv` is `false`. */
  readonly env?: Record<string, string | undefined> | undefined
  readonly extendEnv?: boolean | undefined
  /** Runs `command` as a line of the system's shell, as a `.cmd` file needs. Give no `args`. */
  readonly shell?: boolean | undefined
  /** Variables whose values read `<NAME>` wherever stderr is given. */
  readonly concealed?: Record<string, string> | undefined
}

/** A client of a server that runs in a child process, as `spawn` returns it. */
export interface McpProcess extends McpConnection.McpConnection {
  readonly pid: number
  readonly closeStdin: Effect.Effect<void>
  /** Waits for the exit: the code, or the name of the signal that ended the process. */
  readonly exitCode: Effect.Effect<number | string, McpTestError>
  /** The end of what the server wrote to stderr. */
  readonly stderrSoFar: Effect.Effect<string>
  /** Waits for stderr, which can arrive after a response that was written later. */
  readonly stderrUntil: (
    matches: (stderr: string) => boolean
  ) => Effect.Effect<string, McpTestError>
}

const STDERR_KEPT = 64 * 1024

const spawner = NodeChildProcessSpawner.layer.pipe(
  Layer.provide([NodeFileSystem.layer, NodePath.layer])
)

const notFound = (command: string): string =>
  /\s/.test(command)
    ? "it was not found. All of that was taken as one word, the program's name"
    : "it was not found"

/** The command that runs a built bundle on this Node. */
export const node = (file: string): Command => ({ command: process.execPath, args: [file] })

/** Starts a stdio server. Closing the scope ends it, and the processes that it started. */
export const spawn = Effect.fnUntraced(function* (
  { args = [], command, concealed, extendEnv = true, ...rest }: Command,
  options: McpConnection.Options = {}
): Effect.fn.Return<McpProcess, McpTestError, Scope.Scope> {
  const timeout = options.timeout ?? McpConnection.DEFAULT_TIMEOUT
  const stdin = yield* Queue.unbounded<Uint8Array, Cause.Done>()
  const { connection, receiver } = McpConnection.make(
    (text) => Effect.asVoid(Queue.offer(stdin, Buffer.from(text))),
    options
  )
  const child = yield* ChildProcess.make(command, args, {
    ...rest,
    extendEnv,
    forceKillAfter: "1 second"
  }).pipe(
    Effect.provide(spawner),
    Effect.mapError(
      (error) =>
        new McpTestError({
          reason: "ServerStopped",
          message: `Could not start ${command}: ${error.reason._tag === "NotFound" ? notFound(command) : error.message}`
        })
    )
  )

  let stderr = ""
  const shown = (): string => conceal(stderr, concealed)
  const stderrChunks = makeInbox<void>(timeout)
  const read = <E>(stream: Stream.Stream<string, E>, onText: (text: string) => void) =>
    Stream.runForEach(stream, (text) => Effect.sync(() => onText(text))).pipe(
      Effect.catch((error) =>
        Effect.sync(() => error instanceof McpTestError && receiver.fail(error))
      ),
      Effect.forkScoped
    )
  yield* Stream.run(Stream.fromQueue(stdin), child.stdin).pipe(Effect.ignore, Effect.forkScoped)
  const readers = [
    yield* read(
      child.stdout.pipe(McpConnection.limitOutput(options), Stream.decodeText(), Stream.splitLines),
      receiver.receive
    ),
    yield* read(Stream.decodeText(child.stderr), (text) => {
      stderr = (stderr + text).slice(-STDERR_KEPT)
      stderrChunks.add()
    })
  ]

  const exited = yield* Effect.gen(function* () {
    const status = yield* Effect.orDie(child.exitStatus)
    // The pipes outlive the server when a process that it started holds them.
    yield* Effect.ignore(
      Effect.raceFirst(Fiber.awaitAll(readers), deadline("output", "500 millis"))
    )
    const code = status._tag === "Exited" ? status.code : status.signal
    const message = `The server exited (${code}).\n${shown()}`.trimEnd()
    const stopped = new McpTestError({ reason: "ServerStopped", message })
    receiver.fail(stopped)
    stderrChunks.fail(stopped)
    return code
  }).pipe(Effect.forkScoped)

  return {
    ...connection,
    pid: child.pid,
    closeStdin: Effect.asVoid(Queue.end(stdin)),
    exitCode: Effect.raceFirst(Fiber.join(exited), deadline("the server to exit", timeout)),
    stderrSoFar: Effect.sync(shown),
    stderrUntil: (matches) =>
      Effect.map(
        stderrChunks.wait("stderr", () => matches(shown())),
        shown
      )
  }
})
