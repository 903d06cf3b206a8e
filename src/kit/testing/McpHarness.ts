import {
  type Cause,
  Console,
  Context,
  Effect,
  Exit,
  Fiber,
  Layer,
  Predicate,
  Queue,
  type Scope,
  Sink,
  Stdio,
  Stream
} from "effect"
import { format } from "node:util"
import { Console as NodeConsole } from "node:console"
import { Writable } from "node:stream"
import { McpSchema, McpServer } from "effect/ai"
import { isMiddlewareKey, type Middleware, stateOf } from "../internal/effectCore.ts"
import { record } from "../internal/json.ts"
import { findSettingFault } from "../internal/settings.ts"
import * as McpStdio from "../McpStdio.ts"
import type { Extension, Server } from "../Server.ts"
import { deadline, McpTestError, strayOutput } from "./JsonRpcPeer.ts"
import * as McpConnection from "./McpConnection.ts"

type Listener = (text: string) => void

const CONSOLE_METHODS = ["log", "info", "debug", "dir", "table"] as const

const listeners = new Set<Listener>()
let restore = (): void => {}

// Test runners replace `console`, so it does not reach `process.stdout.write` and
// needs its own patch.
const patch = (): (() => void) => {
  const { write } = process.stdout
  const originals = Object.fromEntries(CONSOLE_METHODS.map((name) => [name, console[name]]))
  const tell = (text: string): void => listeners.forEach((listener) => listener(text))
  for (const name of CONSOLE_METHODS) {
    console[name] = (...args: ReadonlyArray<unknown>) => {
      tell(format(...args))
      Reflect.apply(originals[name]!, console, args)
    }
  }
  process.stdout.write = (...args: ReadonlyArray<unknown>): boolean => {
    tell(String(args[0]))
    return Reflect.apply(write, process.stdout, args)
  }
  return () => {
    process.stdout.write = write
    Object.assign(console, originals)
  }
}

/** Tells `listener` what this process writes to stdout, until the scope closes. */
const watchStdout = (listener: Listener): Effect.Effect<void, never, Scope.Scope> => {
  const own: Listener = (text) => listener(text)
  return Effect.acquireRelease(
    Effect.sync(() => {
      if (listeners.size === 0) restore = patch()
      listeners.add(own)
    }),
    () =>
      Effect.sync(() => {
        listeners.delete(own)
        if (listeners.size === 0) restore()
      })
  )
}

/** The options of `make`. */
export interface Options extends McpConnection.Options, Pick<McpStdio.Options, "drainDeadline"> {
  /** `false` leaves the handshake to the test. */
  readonly handshake?: boolean | undefined
  /** `false` tolerates writes to stdout. */
  readonly strictStdout?: boolean | undefined
}

/** A client of a server that runs inside the test, as `make` returns it. */
export interface McpHarness extends McpConnection.McpConnection {
  /** What the server has logged. */
  readonly stderrSoFar: Effect.Effect<string>
  /** Ends the input and waits for the server, which first answers the calls in flight. */
  readonly close: Effect.Effect<void, McpTestError>
  /** Interrupts the server and its calls. */
  readonly stop: Effect.Effect<void>
}

const writable = (onText: (text: string) => void): Writable =>
  new Writable({
    write: (chunk: Buffer, _encoding, done) => {
      onText(chunk.toString())
      done()
    }
  })

/**
 * Runs the server in this process, over the real stdio protocol, until the scope closes, and
 * returns a client of it. A service that the test provides replaces the server's own.
 *
 * @example
 * it.live("greets", () =>
 *   Effect.gen(function* () {
 *     const client = yield* McpHarness.make(server)
 *     const result = yield* client.callTool("greet", { name: "Ada" })
 *     expect(result.text).toBe("Hello, Ada.")
 *   })
 * )
 */
export const make = Effect.fnUntraced(function* (
  server: Server,
  options: Options = {}
): Effect.fn.Return<McpHarness, McpTestError, Scope.Scope> {
  const stdin = yield* Queue.unbounded<Uint8Array, Cause.Done>()
  const { connection, receiver } = McpConnection.make(
    (text) => Effect.asVoid(Queue.offer(stdin, Buffer.from(text))),
    options
  )
  const stray = (text: string): void => {
    if (options.strictStdout !== false) receiver.fail(strayOutput(text))
  }
  let stderr = ""

  yield* watchStdout(stray)
  const fiber = yield* McpStdio.launch(server, options).pipe(
    Effect.provide(
      Stdio.layerTest({
        stdin: Stream.fromQueue(stdin),
        stdout: () =>
          Sink.forEach((line: string | Uint8Array) =>
            Effect.sync(() => receiver.receive(Buffer.from(line).toString()))
          )
      })
    ),
    Effect.provideService(
      Console.Console,
      new NodeConsole(
        writable(stray),
        writable((text) => (stderr += text))
      )
    ),
    Effect.onExit((exit) =>
      Effect.sync(() => {
        const hint = findSettingFault(stderr) ? "Tests take their settings from .env.test." : ""
        const message = `The server stopped.${Exit.isFailure(exit) ? `\n${stderr}${hint}` : ""}`
        receiver.fail(new McpTestError({ reason: "ServerStopped", message }))
      })
    ),
    Effect.forkScoped
  )
  if (options.handshake !== false) yield* connection.handshake

  return {
    ...connection,
    stderrSoFar: Effect.sync(() => stderr),
    close: Queue.end(stdin).pipe(
      Effect.andThen(Fiber.await(fiber)),
      Effect.raceFirst(
        deadline("the server to stop", options.timeout ?? McpConnection.DEFAULT_TIMEOUT)
      ),
      Effect.asVoid
    ),
    stop: Fiber.interrupt(fiber)
  }
})

/**
 * How a call ended. `"failure"` is one that the tool declares, and `"internal"` is a crash.
 *
 * @example
 * expect(McpHarness.outcomeOf(yield* client.callTool("get_note", { id: "none" }))).toBe("failure")
 */
export const outcomeOf = (
  result: McpConnection.ToolResult
): "success" | McpSchema.ToolErrorInfo["kind"] => {
  if (!result.isError) return "success"
  const { kind } = record(record(result["_meta"])[McpSchema.TOOL_ERROR_META_KEY])
  return kind === "internal" || kind === "invalidInput" ? kind : "failure"
}

const isHidden = Predicate.isTagged("effect/ai/McpServer/Hidden")

/** Effect knows its visibility checks by their identity, so this one no longer filters lists. */
const neverHiding =
  (middleware: Middleware): Middleware =>
  (effect, options) =>
    Effect.catchIf(middleware(effect, options), isHidden, () => effect)

const withoutVisibility = (layer: NonNullable<Extension["layer"]>) =>
  Layer.effectContext(
    Effect.gen(function* () {
      const services = new Map((yield* Layer.build(layer)).mapUnsafe)
      for (const [key, stack] of services) {
        if (isMiddlewareKey(key)) services.set(key, stack.map(neverHiding))
      }
      const { globalMiddleware } = stateOf(yield* McpServer.McpServer)
      globalMiddleware.splice(0, Infinity, ...globalMiddleware.map(neverHiding))
      return Context.makeUnsafe<never>(services)
    })
  )

/**
 * The server with nothing hidden, whether by `visible`, by settings such as `MCP_TOOLSETS` or by
 * Effect's visibility. Scopes, `authorize` and the hook still apply. Use it to test what an item
 * does, and the plain server to test who sees it.
 *
 * @example
 * const client = yield* McpHarness.make(showHidden(server))
 */
export const showHidden = <S extends Server>(server: S): S => ({
  ...server,
  showsHidden: true,
  extensions: Object.fromEntries(
    Object.entries(server.extensions).map(([name, extension]) => [
      name,
      extension.layer ? { ...extension, layer: withoutVisibility(extension.layer) } : extension
    ])
  )
})
