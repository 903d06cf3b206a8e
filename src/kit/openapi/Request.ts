import { Effect, Redacted } from "effect"
import { HttpClientRequest, type HttpMethod } from "effect/http"
import { ToolRefusal } from "../ToolFailure.ts"
import * as Body from "./Body.ts"
import type * as Credential from "./Credential.ts"
import { requireExact } from "./exactNumbers.ts"
import type { Presented } from "./Keyring.ts"
import * as Parameter from "./Parameter.ts"

/** Values by their names on the wire. `undefined` and `null` are left out. */
type Values = Readonly<Record<string, unknown>>

/** One call of an operation. */
export interface Request {
  readonly method: HttpMethod.HttpMethod
  /** The path as the description has it, such as `/pets/{petId}`. */
  readonly path: string
  readonly pathValues?: Values
  readonly query?: Values
  readonly headers?: Values
  readonly cookies?: Values
  readonly body?: Body.Body
  /** By default JSON is preferred. */
  readonly accept?: string
  /** Headers of the reply to pass on, besides `Link`, `ETag`, `Location` and those for paging. */
  readonly replyHeaders?: ReadonlyArray<string>
  /** In place of the API's server, unless the base URL variable is set. */
  readonly server?: string
  /** In place of the API's rule. */
  readonly security?: Credential.Security
}

const fill = (template: string, values: Values) =>
  template.replace(/\{([^{}]+)\}/g, (_, name: string) => Parameter.toPathText(name, values[name]))

const fillSegment = (template: string, values: Values): Effect.Effect<string, ToolRefusal> => {
  const segment = fill(template, values)
  // URLs drop such segments, escaped or not, and the call would reach another operation.
  return segment !== template && /^\/*$|(^|\/)\.\.?(\/|$)/.test(segment)
    ? Effect.fail(
        ToolRefusal.refuse(
          `The path value ${template} cannot be empty, "." or "..", or hold those between slashes.`,
          {
            hint: "Send the name or id of one item."
          }
        )
      )
    : Effect.succeed(segment)
}

const pairsOf = (values: Values = {}) =>
  Object.entries(values).flatMap(([name, value]) => Parameter.toPairs(name, value))

export const toHttp = Effect.fnUntraced(function* (
  request: Request,
  base: URL,
  credentials: ReadonlyArray<Presented>
): Effect.fn.Return<HttpClientRequest.HttpClientRequest, ToolRefusal> {
  const { pathValues = {} } = request
  yield* requireExact([pathValues, request.query, request.headers, request.cookies])
  const [path = "", fixedQuery = ""] = request.path.split("?")
  const segments = yield* Effect.forEach(path.split("/"), (part) => fillSegment(part, pathValues))
  const query = [base.search.slice(1), fill(fixedQuery, pathValues), ...pairsOf(request.query)]
  const cookies = pairsOf(request.cookies)
  const headers: Array<[string, string]> = [
    ["accept", request.accept ?? "application/json, */*;q=0.8"]
  ]

  for (const [name, value] of Object.entries(request.headers ?? {})) {
    const text = Parameter.toHeaderText(value)
    if (text === undefined) continue
    if (!Parameter.fitsHeader(text)) {
      return yield* ToolRefusal.refuse(`The header ${name} cannot carry that value.`, {
        hint: "Send one line of Latin-1 text."
      })
    }
    if (name.toLowerCase() === "cookie") cookies.push(text)
    else headers.push([name, text])
  }
  for (const credential of credentials) {
    const value = Redacted.value(credential.value)
    if (credential.in === "query") query.push(...Parameter.toPairs(credential.name, value))
    else if (credential.in === "cookie") cookies.push(`${credential.name}=${value}`)
    else headers.push([credential.name, value])
  }
  if (cookies.length > 0) headers.push(["cookie", cookies.join("; ")])

  const url = new URL(base)
  url.pathname = base.pathname.replace(/\/+$/, "") + segments.join("/")
  url.search = query.filter((pair) => pair !== "").join("&")
  // As a string: Effect would take a URL's query apart and escape it in its own way.
  return HttpClientRequest.make(request.method)(url.href, {
    headers: Object.fromEntries(headers),
    body: yield* request.body ?? Body.empty
  })
})
