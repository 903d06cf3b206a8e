import { Effect, Result } from "effect"
import { HttpServerRequest, type HttpServerResponse } from "effect/http"
import * as Access from "../internal/Access.ts"
import { parseNames, parseSwitch } from "../internal/settings.ts"
import type { Caller } from "../Policy.ts"
import { problem } from "./problem.ts"

type Response = HttpServerResponse.HttpServerResponse

const refuse = (name: string, why: string) =>
  problem(400, `The parameter ${name} of the URL is not valid: ${why}`)

/** Applies `?toolsets=a,b` and `?read_only=1`. They can hide tools, and never add any. */
export const narrowed = Effect.fnUntraced(function* <E, R>(
  handler: Effect.Effect<Response, E, R>
): Effect.fn.Return<Response, E, R | Caller | HttpServerRequest.HttpServerRequest> {
  const { url } = yield* HttpServerRequest.HttpServerRequest
  if (!url.includes("?")) return yield* handler
  const query = new URLSearchParams(url.slice(url.indexOf("?")))

  const switches = Result.all(query.getAll("read_only").map(parseSwitch))
  if (Result.isFailure(switches)) return refuse("read_only", switches.failure)

  const access = yield* Access.current
  const toolsets = query.getAll("toolsets").flatMap(parseNames)
  // A toolset that the settings turn off is no error, so that a client's URL keeps working.
  const unknown = Access.firstUnknown(toolsets, access.toolsets)
  if (unknown !== undefined) {
    const tools = [...access.registered.values()].map((item) => ({ item }))
    const visible = (yield* access.list(tools)).map(({ item }) => item)
    return refuse("toolsets", Access.noSuch("toolset", unknown, Access.toolsetsOf(visible)))
  }
  const choice = { toolsets, excluded: [], isReadOnly: switches.success.includes(true) }
  return yield* Effect.provideService(handler, Access.Narrowing, choice)
})
