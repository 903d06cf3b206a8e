import { Effect, type Scope } from "effect"
import { McpClient } from "effect/ai"
import type { HttpClient } from "effect/http"
import { ChildProcess, type ChildProcessSpawner } from "effect/process"
import { type WithEvents, withEvents } from "../internal/seams.ts"
import type * as ToolClient from "../ToolClient.ts"
import * as overMcp from "./overMcp.ts"
import * as RemoteClient from "./RemoteClient.ts"

/** The connection to the server failed, or the server broke the protocol. */
export type TransportError = overMcp.TransportError

/** The same methods as the REST and RPC clients have. */
export type McpToolClient<Index extends ToolClient.Tools> = WithEvents<
  RemoteClient.RemoteClient<Index, TransportError>
>

/**
 * A typed client for the tools at /mcp. It works until the scope closes.
 *
 * @example
 * const client = yield* McpToolClient.make(server, { url: "http://127.0.0.1:3000", token })
 */
export const make = <Index extends ToolClient.Tools>(
  server: { readonly tools: Index },
  options: RemoteClient.Options = {}
): Effect.Effect<McpToolClient<Index>, never, HttpClient.HttpClient | Scope.Scope> =>
  Effect.zipWith(overMcp.http(options), RemoteClient.httpClient(options), (it, http) =>
    withEvents(RemoteClient.make(server, overMcp.carrier(it)), {
      _tag: "McpHttp",
      http,
      url: "/mcp"
    })
  )

/** How to start a stdio server. */
export interface Command {
  readonly command: string
  readonly args?: ReadonlyArray<string> | undefined
  readonly cwd?: string | undefined
  /** Added to this process's environment. */
  readonly env?: Record<string, string | undefined> | undefined
}

/**
 * Starts a stdio server, and gives a typed client for it. Closing the scope ends the server.
 *
 * @example
 * const client = yield* McpToolClient.stdio(server, { command: "node", args: ["dist/main.js"] })
 */
export const stdio = <Index extends ToolClient.Tools>(
  server: { readonly tools: Index },
  { args = [], command, ...options }: Command
): Effect.Effect<
  McpToolClient<Index>,
  TransportError,
  ChildProcessSpawner.ChildProcessSpawner | Scope.Scope
> =>
  Effect.map(
    McpClient.stdio({
      ...overMcp.wire,
      command: ChildProcess.make(command, args, { ...options, extendEnv: true })
    }),
    (transport) =>
      withEvents(RemoteClient.make(server, overMcp.carrier(transport)), {
        _tag: "McpStdio",
        transport
      })
  )
