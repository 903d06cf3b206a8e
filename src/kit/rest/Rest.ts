import { Context, Effect, Layer, Schedule, Stream } from "effect"
import { Sse } from "effect/encoding"
import { HttpRouter, HttpServerRequest, HttpServerResponse, ProblemDetails } from "effect/http"
import { HttpApiBuilder, OpenApi } from "effect/http-api"
import * as Endpoint from "../endpoints/Endpoint.ts"
import { Gate, problem, Routes } from "../http/index.ts"
import { narrowed } from "../http/narrowed.ts"
import { parseJson, record } from "../internal/json.ts"
import { Deferral } from "../internal/seams.ts"
import * as Problem from "../remote/Problem.ts"
import type * as Server from "../Server.ts"
import { type CallError, InvalidArguments, UnknownTool } from "../surface/CallError.ts"
import * as SurfaceCall from "../surface/SurfaceCall.ts"
import * as DocsPage from "./DocsPage.ts"
import * as RestApi from "./RestApi.ts"

/**
 * JSON whatever the content type says, since curl's `-d` calls it a form. No body is no arguments.
 */
const readArguments = Effect.gen(function* () {
  const request = yield* HttpServerRequest.HttpServerRequest
  const text = (yield* Effect.orDie(request.text)).trim()
  const message = "The body is not valid JSON. Send the arguments as one JSON object."
  return yield* Effect.fromOption(parseJson(text || "{}"), () => new InvalidArguments({ message }))
})

const refuse = Effect.fnUntraced(function* (error: CallError) {
  const response = ProblemDetails.toResponse(Problem.fromCallError(error))
  if (error._tag !== "Forbidden" || error.scopes.length === 0) return response
  const gate = yield* Gate
  return HttpServerResponse.setHeader(
    response,
    "www-authenticate",
    gate.scopeChallenge(error.scopes)
  )
})

const toEvent = (event: string, json: unknown): string =>
  Sse.encoder.write({ _tag: "Event", event, id: undefined, data: JSON.stringify(json) })

const toEventStream = (elements: Stream.Stream<unknown, CallError>) =>
  HttpServerResponse.stream(
    // The comment sends the headers on their way before there is an element.
    Stream.succeed(":\n\n").pipe(
      Stream.concat(Stream.map(elements, (json) => toEvent("message", json))),
      Stream.catch((error) => Stream.succeed(toEvent("error", Problem.fromCallError(error)))),
      // Proxies and `fetch` give up on a response that stays silent.
      Stream.merge(Stream.as(Stream.fromSchedule(Schedule.spaced("20 seconds")), ":\n\n"), {
        haltStrategy: "left"
      }),
      Stream.encodeText
    ),
    {
      contentType: RestApi.EVENT_STREAM,
      headers: { "cache-control": "no-cache", "x-accel-buffering": "no" }
    }
  )

/** A request that does not get as far as the pipeline must not give a hidden tool away either. */
const failIfHidden = Effect.fnUntraced(function* (tag: string, endpoint?: Endpoint.Endpoint) {
  const visible = yield* SurfaceCall.visible(endpoint ? [endpoint] : [], "rest")
  if (visible.length === 0) return yield* UnknownTool.named(tag)
})

const answer = Effect.fnUntraced(
  function* (endpoint: Endpoint.Endpoint, given?: object) {
    const input =
      given ?? (yield* Effect.tapError(readArguments, () => failIfHidden(endpoint.tag, endpoint)))
    if (endpoint.streams) return toEventStream(yield* endpoint.open(input))
    const json = yield* (yield* Gate).finish(endpoint.run(input))
    if (Context.get(endpoint.tool.annotations, Deferral)) {
      const headers = { location: String(record(json)["statusUrl"]) }
      return HttpServerResponse.jsonUnsafe(json, { status: 202, headers })
    }
    return json === undefined ? HttpServerResponse.empty() : HttpServerResponse.jsonUnsafe(json)
  },
  Effect.catch(refuse),
  narrowed
)

const aliasOf = (endpoint: Endpoint.Endpoint) => {
  if (endpoint.streams || endpoint.alias === undefined) return []
  const { method, path } = endpoint.alias
  const handler = Effect.flatMap(HttpRouter.params, (params) => answer(endpoint, { ...params }))
  return [HttpRouter.route(method, path, handler)]
}

/** Takes the requests that no endpoint does. */
const layerFallback = (endpoints: ReadonlyArray<Endpoint.Endpoint>) => {
  const byPath = new Map<string, Endpoint.Endpoint>(endpoints.map((it) => [it.path, it]))
  const folders = new Set(["tools", ...endpoints.map(({ path }) => path.split("/")[2])])
  const fallback = Effect.fnUntraced(
    function* (folder: string | undefined) {
      const { "*": rest = "" } = yield* HttpRouter.params
      const tag = folder === "tools" ? rest : `${folder}/${rest}`
      yield* failIfHidden(tag, byPath.get(`/api/${folder}/${rest}`))
      return problem(405, "Call a tool with POST.", { allow: "POST" })
    },
    Effect.catch(refuse),
    narrowed
  )
  return HttpRouter.addAll(
    [...folders].map((folder) => HttpRouter.route("*", `/api/${folder}/*`, fallback(folder)))
  )
}

const layerApi = Effect.fnUntraced(function* (server: Server.Server) {
  const endpoints = yield* Endpoint.makeAll(server, "rest")
  const gate = yield* Gate
  const api = RestApi.make(server, endpoints, gate)
  const document = yield* RestApi.forCaller(endpoints, (visible) =>
    Effect.sync(() =>
      HttpServerResponse.jsonUnsafe(OpenApi.fromApi(RestApi.make(server, visible, gate)))
    )
  )
  // Raw, because the pipeline decodes and encodes, as it does for every surface.
  const handlers = HttpApiBuilder.group(api, RestApi.GROUP, (group) => {
    for (const endpoint of endpoints) group.handleRaw(endpoint.tool.name, () => answer(endpoint))
    return group as never
  })
  return Layer.mergeAll(
    Layer.provide(HttpApiBuilder.layer(api), handlers),
    HttpRouter.add("GET", "/openapi.json", narrowed(document)),
    HttpRouter.addAll(endpoints.flatMap(aliasOf)),
    layerFallback(endpoints)
  )
}, Layer.unwrap)

/** `POST /api/tools/<name>`, described at /openapi.json and /docs. */
export const routes = (): Routes.Routes => Routes.make({ guarded: layerApi, open: DocsPage.layer })
