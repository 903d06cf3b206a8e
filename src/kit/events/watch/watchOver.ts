import { Context, Effect, Stream } from "effect"
import { CurrentSurface } from "../../internal/Access.ts"
import type { Link, Watchable } from "../../internal/seams.ts"
import type { Caller } from "../../Policy.ts"
import * as Catalog from "../Catalog.ts"
import type { EventHub } from "../EventHub.ts"
import * as EventMethods from "../EventMethods.ts"
import type { EventsError } from "../EventsError.ts"
import type { McpEvent } from "../McpEvent.ts"
import { type Connection, overOperations } from "./Connection.ts"
import { overHttp, overStdio } from "./overMcp.ts"
import { watch, type WatchOptions } from "./Watch.ts"

/** The caller is the `Caller` around the watch, or else the client's. */
const inProcess = (event: McpEvent, services: Context.Context<never>): Connection => {
  const methods = EventMethods.behindMiddleware(Catalog.make({ event }))
  const asClient = <A, E, R>(effect: Effect.Effect<A, E, R>) =>
    effect.pipe(
      Effect.provideService(CurrentSurface, "process"),
      Effect.updateContext((own: Context.Context<never>) => Context.merge(services, own) as never)
    ) as Effect.Effect<A, E, Exclude<R, Caller | EventHub>>
  return {
    request: (verb, params) =>
      asClient(
        Effect.flatMap(methods, (it): Effect.Effect<unknown, EventsError, Caller> =>
          it[verb](params as never)
        )
      ),
    stream: (params) => Stream.unwrap(asClient(Effect.flatMap(methods, (it) => it.stream(params))))
  }
}

const connect = (link: Link, event: McpEvent): Connection => {
  switch (link._tag) {
    case "InProcess":
      return inProcess(event, link.services)
    case "McpHttp":
      return overHttp(link.http, link.url)
    case "McpStdio":
      return overStdio(link.transport)
    case "Operations":
      return overOperations(link)
  }
}

export const watchOver: Watchable["~watch"] = (
  link,
  event: McpEvent,
  args: unknown,
  options: WatchOptions
) => watch(connect(link, event), event, args, options)
