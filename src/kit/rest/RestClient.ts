import { Effect } from "effect"
import type { HttpClient } from "effect/http"
import { type WithEvents, withEvents } from "../internal/seams.ts"
import { transport, type TransportError } from "../remote/overRest.ts"
import * as RemoteClient from "../remote/RemoteClient.ts"
import type * as Surface from "../Surface.ts"
import type * as ToolClient from "../ToolClient.ts"

export type { TransportError }

/** A typed client for `POST /api/tools/<name>`. */
export const make = <Index extends ToolClient.Tools>(
  server: { readonly tools: Index },
  options: RemoteClient.Options = {}
): Effect.Effect<
  WithEvents<RemoteClient.RemoteClient<Index, TransportError>>,
  never,
  HttpClient.HttpClient
> =>
  Effect.map(transport(options), (it) =>
    withEvents(RemoteClient.make(server, RemoteClient.carrier(it)), { _tag: "Operations", ...it })
  )

/** A typed function for one operation of an extension. */
export const operation = <O extends Surface.Operation>(
  target: O,
  options: RemoteClient.Options = {}
): Effect.Effect<RemoteClient.OperationClient<O, TransportError>, never, HttpClient.HttpClient> =>
  Effect.map(transport(options), (it) => RemoteClient.operation(target, it))
