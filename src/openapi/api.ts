/** A description as the operations that tools are written for. */
import { Array as Arr, Effect, Equal, Predicate, Result, Schema } from "effect"
import type { HttpMethod } from "effect/http"
import type { Spellings } from "../generate/items/names.ts"
import type { Security } from "../kit/openapi/Credential.ts"
import { UserError } from "../UserError.ts"
import { type Body, readBody } from "./body.ts"
import * as OpenApi from "./document.ts"
import { type Endpoint, listEndpoints } from "./endpoints.ts"
import { type Input, isJsonType, isLocation, placeholdersOf, readInputs } from "./inputs.ts"
import type { Loaded } from "./load.ts"
import type { JsonObject } from "./references.ts"
import { type Credential, defaultRule, readSchemes, type Schemes } from "./security.ts"
import { chooseServer } from "./servers.ts"
import { upgradeSwagger } from "./swagger.ts"

/** How an operation is called. Optional parts are absent when the API's own apply. */
export interface Call {
  readonly method: HttpMethod.HttpMethod
  readonly path: string
  readonly inputs: ReadonlyArray<Input>
  readonly body: Body | undefined
  readonly accept: string | undefined
  readonly server: string | undefined
  readonly security: Security | undefined
  /** Where the tool does less than the description says. */
  readonly notes: ReadonlyArray<string>
}

export interface Operation {
  /** The operationId, or method and path when that is missing or taken. */
  readonly id: string
  readonly hasOwnId: boolean
  readonly method: string
  readonly path: string
  readonly tags: ReadonlyArray<string>
  readonly summary: string
  readonly description: string
  readonly deprecated: boolean
  /** A failure says why it cannot become a tool. */
  readonly call: Result.Result<Call, string>
}

export interface Api {
  readonly title: string | undefined
  readonly server: string | undefined
  readonly credentials: ReadonlyArray<Credential>
  readonly security: Security
  readonly operations: ReadonlyArray<Operation>
  readonly notes: ReadonlyArray<string>
  /** What the `$ref`s of the schemas point into. */
  readonly document: JsonObject
}

interface Context extends Pick<Api, "document" | "server" | "security"> {
  readonly schemes: Schemes
  /** What relative servers start at. Absent when operations may not have their own. */
  readonly ownServers: { readonly base: string | undefined } | undefined
}

const sendable = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "QUERY"] as const

export const isReadOnly = (method: string): boolean => /^(GET|HEAD|OPTIONS|QUERY)$/.test(method)

const acceptOf = ({ responses = {} }: OpenApi.Operation): string | undefined => {
  const types = Object.entries(responses)
    .filter(([status]) => status.startsWith("2"))
    .flatMap(([, reply]) => Object.keys(reply.content ?? {}))
    .filter((type) => /^[\w*.+-]+\/[\x20-\x7e]+$/.test(type))
  if (types.every((type) => type === "*/*") || types.includes("application/json")) return undefined
  return types.find(isJsonType) ?? Arr.dedupe(types).join(", ")
}

/** Some descriptions tell operations apart by a fragment, or list query parameters in the path. */
const cleanPath = (path: string, parameters: ReadonlyArray<OpenApi.Parameter>): string => {
  const [route = "", query = ""] = path.replace(/#.*|\{[?&][^}]*\}/gs, "").split("?")
  const inQuery = new Set(parameters.filter((each) => each.in === "query").map(({ name }) => name))
  const fixed = query
    .split("&")
    .filter((pair) => pair !== "" && !placeholdersOf(pair).some((name) => inQuery.has(name)))
  return `${route.startsWith("/") ? "" : "/"}${route}${fixed.length > 0 ? "?" : ""}${fixed.join("&")}`
}

const decodeOperation = Schema.decodeUnknownResult(OpenApi.Operation)

const readCall = (endpoint: Endpoint, context: Context): Result.Result<Call, string> => {
  if (endpoint.problem !== undefined) return Result.fail(endpoint.problem)
  const method = sendable.find((each) => each === endpoint.method)
  if (method === undefined) return Result.fail(`the method ${endpoint.method} is not supported`)
  const decoded = decodeOperation(endpoint.operation)
  if (Result.isFailure(decoded)) {
    return Result.fail(`it is malformed: ${decoded.failure.message.replace(/\s+/g, " ")}`)
  }
  const operation = decoded.success
  const { document, schemes } = context
  const notes: Array<string> = []

  let security = operation.security ? schemes.rule(operation.security, notes) : context.security
  const parameters = []
  for (const parameter of operation.parameters ?? []) {
    const place = parameter.in.toLowerCase()
    if (!isLocation(place)) {
      return Result.fail(`its parameter ${parameter.name} is in "${place}", which is not supported`)
    }
    const withCredential = schemes.absorb(security, { ...parameter, in: place })
    if (withCredential === undefined) parameters.push({ ...parameter, in: place })
    security = withCredential ?? security
  }

  const path = cleanPath(endpoint.path, parameters)
  let body = operation.requestBody && readBody(document, operation.requestBody, notes)
  if (body !== undefined && (method === "GET" || method === "HEAD")) {
    notes.push(`The body is left out: a ${method} request cannot carry one.`)
    body = undefined
  }
  const { ownServers } = context
  const server = ownServers && chooseServer(operation.servers ?? [], ownServers.base)
  return Result.succeed({
    method,
    path,
    inputs: readInputs(document, path, parameters, { hasBody: body !== undefined, notes }),
    body,
    accept: acceptOf(operation),
    server: server === context.server ? undefined : server,
    security: Equal.equals(security, context.security) ? undefined : security,
    notes: Arr.dedupe(notes)
  })
}

const toVersion3 = Effect.fnUntraced(function* ({ document, url }: Loaded) {
  const version = document.openapi ?? document.swagger
  const major = Predicate.isObject(version)
    ? undefined
    : /^\s*([23])(\.|$)/.exec(String(version))?.[1]
  if (major === undefined) {
    return yield* new UserError({
      message:
        version === undefined
          ? "This is no OpenAPI description: it has no `openapi` or `swagger` key."
          : `Version ${JSON.stringify(version)} is not supported.`,
      fix: "Name a description in OpenAPI 3.0 or 3.1, or in Swagger 2.0."
    })
  }
  const endpoints = listEndpoints(document)
  return major === "2" ? yield* upgradeSwagger(document, endpoints, url) : { document, endpoints }
})

export const readApi = Effect.fn("readApi")(function* (
  loaded: Loaded,
  options: { readonly name: Spellings; readonly baseUrl: string | undefined }
): Effect.fn.Return<Api, UserError> {
  const { document, endpoints } = yield* toVersion3(loaded)
  const root = yield* Effect.mapError(
    Schema.decodeUnknownEffect(OpenApi.Root)(document),
    (error) =>
      new UserError({
        message: `The description is malformed: ${error.message}`,
        fix: "Check it with an OpenAPI validator."
      })
  )
  const notes: Array<string> = []
  const source = loaded.url && loaded.url.origin + loaded.url.pathname
  const servers = root.servers?.length ? root.servers : [{ url: "/" }]
  const server = options.baseUrl ?? chooseServer(servers, source)
  const schemes = readSchemes(document, root.components?.securitySchemes ?? {}, options.name)
  const ownRules = endpoints.map(({ operation }) => operation.security)
  const security = defaultRule(schemes, root.security, ownRules, notes)
  const ownServers = options.baseUrl === undefined ? { base: source ?? server } : undefined
  const context = { document, server, security, schemes, ownServers }

  const ids = new Set<string>()
  const operations = endpoints.map((endpoint): Operation => {
    const { method, path } = endpoint
    const heading = OpenApi.decodeOrUndefined(OpenApi.Heading, endpoint.operation) ?? {}
    const ownId = heading.operationId && !ids.has(heading.operationId) ? heading.operationId : ""
    ids.add(ownId)
    return {
      id: ownId || `${method} ${path}`,
      hasOwnId: ownId !== "",
      method,
      path,
      tags: heading.tags ?? [],
      summary: heading.summary ?? "",
      description: heading.description ?? "",
      deprecated: heading.deprecated ?? false,
      call: readCall(endpoint, context)
    }
  })
  if (operations.length === 0) {
    return yield* new UserError({
      message: "The description has no operations.",
      fix: "Name the file that holds `paths`. Webhooks and callbacks do not become tools."
    })
  }
  const { credentials } = schemes
  const title = root.info?.title
  return { title, server, credentials, security, operations, notes: Arr.dedupe(notes), document }
})
