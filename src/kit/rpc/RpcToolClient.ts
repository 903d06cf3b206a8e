import { Effect, Predicate, type Scope, Stream } from "effect"
import { HttpClient, HttpClientError, HttpClientRequest } from "effect/http"
import { RpcClient, type RpcClientError, RpcGroup, RpcSerialization } from "effect/rpc"
import {
  elementOf,
  type Link,
  RESPOND_ASYNC,
  withEvents,
  type WithEvents
} from "../internal/seams.ts"
import * as Address from "../remote/Address.ts"
import * as RemoteClient from "../remote/RemoteClient.ts"
import type * as Surface from "../Surface.ts"
import type * as ToolClient from "../ToolClient.ts"
import * as Wire from "./Wire.ts"

/** The request did not reach the server, or its reply could not be read. */
export type TransportError = RpcClientError.RpcClientError

type Needs = HttpClient.HttpClient | Scope.Scope

// Effect's client reads any reply as RPC messages, so a refusal travels through
// it as the cause of an error.
const failOnRefusal = HttpClient.filterOrElse(
  ({ status }) => status < 300,
  Effect.fnUntraced(function* (response) {
    const body = yield* Effect.orElseSucceed(response.json, () => null)
    const cause = RemoteClient.refused(response.status, body)
    return yield* new HttpClientError.HttpClientError({
      reason: new HttpClientError.StatusCodeError({ request: response.request, response, cause })
    })
  })
)

const unwrapRefusal = <E extends Error>(error: E): E | RemoteClient.Refused =>
  Predicate.hasProperty(error.cause, "cause") && error.cause.cause instanceof RemoteClient.Refused
    ? error.cause.cause
    : error

const transport = Effect.fnUntraced(function* (
  rpcs: ReadonlyArray<ReturnType<typeof Wire.rpc<boolean>>>,
  options: RemoteClient.Options
): Effect.fn.Return<RemoteClient.Transport<TransportError>, never, Needs> {
  const http = (yield* RemoteClient.httpClient(options)).pipe(
    HttpClient.mapRequestInput(HttpClientRequest.setUrl(Wire.PATH)),
    failOnRefusal
  )
  const client = yield* RpcClient.make(RpcGroup.make(...rpcs), { flatten: true }).pipe(
    Effect.provideServiceEffect(RpcClient.Protocol, RpcClient.makeProtocolHttp(http)),
    Effect.provideService(RpcSerialization.RpcSerialization, RpcSerialization.ndjson)
  )
  // Whether a tag streams is known only at run time.
  const send = client as unknown as <Reply>(tag: string, json: unknown, options?: object) => Reply
  type Failure = RemoteClient.Failure<TransportError>
  return {
    call: ({ tag }, json) =>
      Effect.mapError(
        send<Effect.Effect<unknown, Failure>>(tag, json, { headers: RESPOND_ASYNC }),
        unwrapRefusal
      ),
    stream: ({ tag }, json) =>
      Stream.mapError(send<Stream.Stream<unknown, Failure>>(tag, json), unwrapRefusal)
  }
})

/** An RPC client knows its tags in advance, so each request about an event gets one of its own. */
const eventLink = (options: RemoteClient.Options, http: HttpClient.HttpClient): Link => {
  const connect = ({ tag }: Address.Address, streams: boolean) =>
    Effect.provideService(transport([Wire.rpc(tag, streams)], options), HttpClient.HttpClient, http)
  return {
    _tag: "Operations",
    call: (at, json) =>
      Effect.scoped(Effect.flatMap(connect(at, false), (it) => it.call(at, json))),
    stream: (at, json) => Stream.unwrap(Effect.map(connect(at, true), (it) => it.stream(at, json)))
  }
}

/** A typed client for the tools at /rpc. It works until the scope closes. */
export const make = <Index extends ToolClient.Tools>(
  server: { readonly tools: Index },
  options: RemoteClient.Options = {}
): Effect.Effect<WithEvents<RemoteClient.RemoteClient<Index, TransportError>>, never, Needs> => {
  const rpcs = Object.values(server.tools).map(({ tool }) =>
    Wire.rpc(Address.ofTool(tool).tag, elementOf(tool) !== undefined)
  )
  // The result of a task is polled for.
  rpcs.push(Wire.rpc("tasks/get", false))
  return Effect.zipWith(transport(rpcs, options), HttpClient.HttpClient, (it, http) =>
    withEvents(RemoteClient.make(server, RemoteClient.carrier(it)), eventLink(options, http))
  )
}

/** A typed function for one operation of an extension. */
export const operation = <O extends Surface.Operation>(
  target: O,
  options: RemoteClient.Options = {}
): Effect.Effect<RemoteClient.OperationClient<O, TransportError>, never, Needs> =>
  Effect.map(
    transport([Wire.rpc(Address.ofOperation(target).tag, target.streams)], options),
    (carrier) => RemoteClient.operation(target, carrier)
  )
