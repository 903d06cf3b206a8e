/** Lists a document's operations, each with its references followed and its path's settings merged in. */
import { Predicate, Record } from "effect"
import { list } from "../kit/internal/json.ts"
import * as OpenApi from "./document.ts"
import { follow, type JsonObject } from "./references.ts"

export interface Endpoint {
  /** In upper case. */
  readonly method: string
  readonly path: string
  readonly operation: JsonObject
  /** Why it cannot become a tool. */
  readonly problem?: string | undefined
}

export const isReadOnly = (method: string): boolean => /^(GET|HEAD|OPTIONS|QUERY)$/.test(method)

const methods = /^(get|put|post|delete|options|head|patch|trace|query)$/i

const entriesOf = (value: unknown) =>
  Predicate.isObject(value) ? Object.entries(value).filter(([key]) => !key.startsWith("x-")) : []

const identity = (parameter: JsonObject) => {
  const name = String(parameter.name)
  return `${String(parameter.in)} ${parameter.in === "header" ? name.toLowerCase() : name}`
}

const nowhere = (value: unknown) =>
  Predicate.hasProperty(value, "$ref")
    ? `the reference ${String(value.$ref)} leads nowhere`
    : "a part of it is not an object"

const flatten = (document: JsonObject, item: JsonObject, value: unknown) => {
  let problem: string | undefined
  const need = (part: unknown): JsonObject => {
    const found = follow(document, part)
    if (found === undefined) problem ??= nowhere(part)
    return found ?? {}
  }
  const { requestBody, ...own } = need(value)
  const parameters = [...list(item.parameters), ...list(own.parameters)].map(need)
  const operation = {
    ...own,
    summary: own.summary ?? (own.description === undefined ? item.summary : undefined),
    servers: list(own.servers).length > 0 ? own.servers : item.servers,
    // The operation's own parameter replaces the path's.
    parameters: [...new Map(parameters.map((each) => [identity(each), each])).values()],
    ...(Predicate.isNotNullish(requestBody) && { requestBody: need(requestBody) }),
    responses: Record.fromEntries(
      entriesOf(own.responses).map(([status, reply]) => [status, follow(document, reply) ?? {}])
    )
  }
  return { operation, problem }
}

export const listEndpoints = (document: JsonObject): Array<Endpoint> =>
  entriesOf(follow(document, document.paths)).flatMap(([path, value]): Array<Endpoint> => {
    const item = follow(document, value ?? {})
    if (item === undefined) return [{ method: "*", path, operation: {}, problem: nowhere(value) }]
    return [
      ...entriesOf(item).filter(([key]) => methods.test(key)),
      ...entriesOf(item.additionalOperations)
    ].map(([method, operation]) => ({
      method: method.toUpperCase(),
      path,
      ...flatten(document, item, operation)
    }))
  })

/** Each endpoint with its heading and its id: the operationId, or method and path when that is missing or taken. */
export const identify = (endpoints: ReadonlyArray<Endpoint>) => {
  const ids = new Set<string>()
  return endpoints.map((endpoint) => {
    const heading = OpenApi.decodeOrUndefined(OpenApi.Heading, endpoint.operation) ?? {}
    const ownId = heading.operationId && !ids.has(heading.operationId) ? heading.operationId : ""
    ids.add(ownId)
    const id = ownId || `${endpoint.method} ${endpoint.path}`
    return { endpoint, heading, id, hasOwnId: ownId !== "" }
  })
}
