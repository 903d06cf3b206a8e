import { Effect, Layer, Stream } from "effect"
import { type Headers, HttpRouter, HttpServerRequest } from "effect/http"
import { RpcGroup, RpcSerialization, RpcServer } from "effect/rpc"
import * as Endpoint from "../endpoints/Endpoint.ts"
import { Gate, Routes } from "../http/index.ts"
import { narrowed } from "../http/narrowed.ts"
import { record } from "../internal/json.ts"
import { RESPOND_ASYNC, RespondsAsync } from "../internal/seams.ts"
import type * as Server from "../Server.ts"
import { UnknownTool } from "../surface/CallError.ts"
import * as Wire from "./Wire.ts"

/** No tool can have this name. */
const UNKNOWN = "@unknown"

/**
 * NDJSON, with two changes. The body arrives whole, so its last line counts without a line end, as
 * curl sends it. And a request with an unknown tag goes to a handler, where Effect would die.
 */
const serialization = (isKnown: (tag: string) => boolean) => {
  const route = (message: unknown): unknown => {
    const { _tag, tag } = record(message)
    return _tag === "Request" && !isKnown(String(tag))
      ? { ...record(message), tag: UNKNOWN, payload: String(tag) }
      : message
  }
  return RpcSerialization.RpcSerialization.of({
    ...RpcSerialization.ndjson,
    makeUnsafe: (options) => {
      const parser = RpcSerialization.ndjson.makeUnsafe(options)
      return { ...parser, decode: (body) => parser.decode(`${String(body).trim()}\n`).map(route) }
    }
  })
}

const toHandler = (endpoint: Endpoint.Endpoint, gate: Gate["Service"]) =>
  endpoint.streams
    ? (input: unknown) => Stream.unwrap(endpoint.open(input))
    : (input: unknown, { headers }: { readonly headers: Headers.Headers }) =>
        gate.finish(endpoint.run(input)).pipe(
          Effect.map((json) => json ?? null),
          Effect.provideService(RespondsAsync, headers["prefer"] === RESPOND_ASYNC.prefer)
        )

const addRoute = Effect.fnUntraced(function* (server: Server.Server) {
  const gate = yield* Gate
  const router = yield* HttpRouter.HttpRouter
  const endpoints = yield* Endpoint.makeAll(server, "rpc")
  const group = RpcGroup.make(
    Wire.rpc(UNKNOWN, false),
    ...endpoints.map(({ streams, tag }) => Wire.rpc(tag, streams))
  )
  const handlers = new Map(endpoints.map((endpoint) => [endpoint.tag, toHandler(endpoint, gate)]))
  const context = yield* group.toHandlers({
    ...Object.fromEntries(handlers),
    [UNKNOWN]: (tag: string) => Effect.fail(UnknownTool.named(tag))
  } as never)
  const serve = yield* RpcServer.toHttpEffect(group, { disableFatalDefects: true }).pipe(
    Effect.provideContext(context),
    Effect.provideService(
      RpcSerialization.RpcSerialization,
      serialization((tag) => handlers.has(tag))
    )
  )

  yield* router.add(
    "POST",
    Wire.PATH,
    Effect.gen(function* () {
      const request = yield* HttpServerRequest.HttpServerRequest
      // Each line is a call, and the gate has counted only one.
      const lines = (yield* request.text).trim().split("\n").length
      const refusal = lines > 1 ? yield* gate.charge(lines - 1) : undefined
      return refusal ?? (yield* narrowed(serve))
    })
  )
})

/** Effect RPC at /rpc, over HTTP with NDJSON. A tool's name is its tag. */
export const routes = (): Routes.Routes =>
  Routes.make({ guarded: (server) => Layer.effectDiscard(addRoute(server)) })
