/** A description as the operations that tools are written for. */
import { Array as Arr, Effect, Equal, Predicate, Result, Schema } from "effect"
import type { HttpMethod } from "effect/http"
import type { Spellings } from "../generate/items/names.ts"
import { list } from "../kit/internal/json.ts"
import type { Security } from "../kit/openapi/Credential.ts"
import { isAlwaysPassedOn } from "../kit/openapi/Reply.ts"
import { UserError } from "../UserError.ts"
import type { Auth } from "./auth.ts"
import { type Body, hasContent, readBody } from "./body.ts"
import * as OpenApi from "./document.ts"
import { type Endpoint, identify, listEndpoints } from "./endpoints.ts"
import { fallbackOf, type Input, isJsonType, isLocation, readInputs } from "./inputs.ts"
import type { Loaded } from "./load.ts"
import { isToken } from "./names.ts"
import { readPath } from "./paths.ts"
import type { JsonObject } from "./references.ts"
import { hasTinyReply } from "./replySize.ts"
import { hasKeyInPath, withoutSecrets } from "./secrets.ts"
import { type Credential, readSchemes, type Schemes } from "./security.ts"
import { readRules, type Rules } from "./securityRules.ts"
import { chooseServer } from "./servers.ts"
import { expandSubtypes } from "./subtypes.ts"
import { upgradeSwagger } from "./swagger.ts"

/** How an operation is called. Optional parts are absent when the API's own apply. */
export interface Call {
  readonly method: HttpMethod.HttpMethod
  readonly path: string
  readonly inputs: ReadonlyArray<Input>
  readonly body: Body | undefined
  readonly accept: string | undefined
  readonly replyHeaders: ReadonlyArray<string> | undefined
  readonly hasTinyReply: boolean
  readonly server: string | undefined
  readonly security: Security | undefined
  /** The OAuth scopes that it needs, by scheme. */
  readonly scopes: ReadonlyArray<readonly [scheme: string, scope: string]>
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
  readonly title: string
  readonly tags: ReadonlyArray<string>
  readonly server: string | undefined
  readonly credentials: ReadonlyArray<Credential>
  readonly security: Security
  readonly operations: ReadonlyArray<Operation>
  readonly notes: ReadonlyArray<string>
  /** What the `$ref`s of the schemas point into. */
  readonly document: JsonObject
}

interface Context extends Pick<Api, "document" | "server"> {
  readonly schemes: Schemes
  readonly rules: Rules
  readonly requirements: OpenApi.Operation["security"]
  /** What relative servers start at. Absent when operations may not have their own. */
  readonly ownServers: { readonly base: string | undefined } | undefined
}

const sendable = ["GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "QUERY"] as const

const TRANSPORT_HEADERS =
  /^(access-control-.*|content-(type|length|encoding)|cache-control|connection|date|server|set-cookie|vary)$/i

const acceptOf = (document: JsonObject, operation: OpenApi.Operation): string | undefined => {
  const { parameters = [], responses = {} } = operation
  const header = parameters.find((each) => each.in === "header" && /^accept$/i.test(each.name))
  const declared = header && fallbackOf(document, header).fallback
  if (Predicate.isString(declared)) return declared
  const types = Object.entries(responses)
    .filter(([status]) => status.startsWith("2"))
    .flatMap(([, reply]) => Object.keys(reply.content ?? {}))
    .filter((type) => /^[\w*.+-]+\/[\x20-\x7e]+$/.test(type))
  if (types.every((type) => type === "*/*") || types.includes("application/json")) return undefined
  return types.find(isJsonType) ?? Arr.dedupe(types).join(", ")
}

/** Those that say something of the result, and that the kit does not pass on by itself. */
const replyHeadersOf = ({ responses = {} }: OpenApi.Operation): Array<string> | undefined => {
  const names = Object.entries(responses)
    .filter(([status]) => status.startsWith("2"))
    .flatMap(([, reply]) => Object.keys(reply.headers ?? {}))
    .filter((name) => isToken(name) && !isAlwaysPassedOn(name) && !TRANSPORT_HEADERS.test(name))
  return names.length > 0 ? Arr.dedupe(names) : undefined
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
  const { document, rules, schemes } = context
  const notes: Array<string> = []

  let security = rules.of(endpoint, notes)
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

  const path = readPath(endpoint.path, parameters)
  const { requestBody = {} } = operation
  const canHaveBody = method !== "GET" && method !== "HEAD"
  const body = canHaveBody ? readBody(document, method, requestBody, notes) : undefined
  if (!canHaveBody && hasContent(document, requestBody)) {
    notes.push(`The body is left out: a ${method} request cannot carry one.`)
  }
  // Any one alternative is enough, so the first that names a scheme gives its scopes.
  const requirements = operation.security?.length ? operation.security : context.requirements
  const scopes = [...new Map((requirements ?? []).flatMap(Object.entries).reverse())].flatMap(
    ([scheme, names]) => list(names).map((name) => [scheme, String(name)] as const)
  )
  const { ownServers } = context
  const server = ownServers && chooseServer(operation.servers ?? [], ownServers.base, notes)
  return Result.succeed({
    method,
    path: path.template,
    inputs: readInputs(document, path, parameters, { hasBody: body !== undefined, notes }),
    body,
    accept: acceptOf(document, operation),
    replyHeaders: replyHeadersOf(operation),
    hasTinyReply: hasTinyReply(document, operation),
    server: server === context.server ? undefined : server,
    security: Equal.equals(security, rules.standard) ? undefined : security,
    scopes,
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
  options: {
    readonly name: Spellings
    readonly baseUrl?: string | undefined
    readonly auth?: ReadonlyArray<Auth>
  }
): Effect.fn.Return<Api, UserError> {
  const { document: plain, endpoints } = yield* toVersion3(loaded)
  const document = expandSubtypes(plain)
  const root = yield* Effect.mapError(
    Schema.decodeUnknownEffect(OpenApi.Root)(document),
    (error) =>
      new UserError({
        message: `The description is malformed: ${error.message}`,
        fix: "Check it with an OpenAPI validator."
      })
  )
  const notes: Array<string> = []
  const { url } = loaded
  const source = url && url.origin + (hasKeyInPath(url) ? "" : url.pathname)
  const servers = root.servers?.length ? root.servers : [{ url: "/" }]
  const server = options.baseUrl ?? chooseServer(servers, source, notes)
  const declared = root.components?.securitySchemes ?? {}
  const schemes = readSchemes(document, declared, options.name, options.auth ?? [])
  const rules = readRules(schemes, root.security, endpoints, notes)
  const ownServers = options.baseUrl === undefined ? { base: source ?? server } : undefined
  const context = { document, server, schemes, rules, requirements: root.security, ownServers }

  const operations = identify(endpoints).map(({ endpoint, heading, ...id }): Operation => {
    const { method, path } = endpoint
    return {
      ...id,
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
  // The user is not asked for a credential that no operation would send.
  const ownRules = operations.flatMap(({ call }) => Result.getOrUndefined(call)?.security ?? [])
  const sent = new Set([...rules.standard, ...ownRules].flat())
  const credentials = schemes.credentials
    .filter(({ scheme }) => sent.has(scheme))
    .map((credential) =>
      credential.kind === "oauth"
        ? {
            ...credential,
            tokenUrl: withoutSecrets(credential.tokenUrl, notes),
            refreshUrl: credential.refreshUrl && withoutSecrets(credential.refreshUrl, notes)
          }
        : credential
    )
  return {
    title: root.info?.title || options.name.sentence,
    tags: root.tags?.map(({ name }) => name) ?? [],
    server,
    credentials,
    security: rules.standard,
    operations,
    notes: Arr.dedupe(notes),
    document
  }
})
