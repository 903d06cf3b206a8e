import { Cache, Context, Effect, Record, type Schema } from "effect"
import { Tool } from "effect/ai"
import { ProblemDetails } from "effect/http"
import { HttpApi, HttpApiEndpoint, HttpApiGroup, HttpApiSchema, OpenApi } from "effect/http-api"
import type { Endpoint } from "../endpoints/Endpoint.ts"
import type { Gate } from "../http/index.ts"
import { list, type Node } from "../internal/json.ts"
import { Deferral } from "../internal/seams.ts"
import type { Caller } from "../Policy.ts"
import { Problem } from "../remote/Problem.ts"
import type * as Server from "../Server.ts"
import * as SurfaceCall from "../surface/SurfaceCall.ts"
import * as ToolJsonSchema from "../ToolJsonSchema.ts"

export const GROUP = "endpoints"
export const SECURITY_SCHEME = "token"
export const EVENT_STREAM = "text/event-stream"

type Access = Pick<Gate["Service"], "publicUrl" | "requiresToken">

const PROBLEMS = [
  [400, "InvalidArguments", "The arguments do not fit the schema."],
  [401, "Unauthorized", "The token is missing or not valid."],
  [403, "Forbidden", "The token lacks a scope, or the caller may not do this."],
  [413, "TooLarge", "The body is too large."],
  [422, "ToolFailed", "The tool failed in a way that it declares."],
  [429, "TooManyCalls", "The rate limit is reached."],
  [500, "InternalError", "An internal error, whose cause is only logged."]
] as const

const problemReferences = ({ requiresToken }: Access): Node =>
  Record.fromIterableWith(
    PROBLEMS.filter(([status]) => requiresToken || (status !== 401 && status !== 403)),
    ([status, name]) => [String(status), { $ref: `#/components/responses/${name}` }]
  )

/** The schema is inline, since a tool's own schema may have any name. */
const problemResponses = (): Node => {
  const schema = ToolJsonSchema.fromSchema(Problem, { strict: false })
  const content = { [ProblemDetails.contentType]: { schema } }
  return Record.fromIterableWith(PROBLEMS, ([, name, description]) => [
    name,
    { description, content }
  ])
}

/** A tool that has a JSON Schema in place of an Effect one is described by that. */
const requestBody = ({ inputSchema, tool }: Endpoint, derived: Node): Node => ({
  ...derived,
  ...(Tool.isDynamic(tool) &&
    tool.jsonSchema && { content: { "application/json": { schema: tool.jsonSchema } } }),
  required: list(inputSchema["required"]).length > 0
})

const toHttpEndpoint = (endpoint: Endpoint, access: Access) => {
  const { path, scopes, streams, tool } = endpoint
  const hasParameters = tool.parametersSchema !== (Tool.EmptyParams as Schema.Top)
  const accepted = Context.get(tool.annotations, Deferral)?.accepted
  const result = streams
    ? HttpApiSchema.asJson({ contentType: EVENT_STREAM })(tool.successSchema)
    : (accepted?.pipe(HttpApiSchema.status(202)) ?? tool.successSchema)

  return HttpApiEndpoint.post(tool.name, path, {
    ...(hasParameters && { payload: tool.parametersSchema }),
    success: result.ast._tag === "Void" ? HttpApiSchema.NoContent : result
  }).annotateMerge(
    OpenApi.annotations({
      summary: Context.getOrUndefined(tool.annotations, Tool.Title),
      description: Tool.getDescription(tool),
      transform: (operation) => ({
        ...operation,
        tags: [path.split("/")[2]],
        security: access.requiresToken ? [{ [SECURITY_SCHEME]: scopes }] : [],
        ...(hasParameters && { requestBody: requestBody(endpoint, operation["requestBody"]) }),
        responses: { ...operation["responses"], ...problemReferences(access) }
      })
    })
  )
}

/** The endpoints as an `HttpApi`, from which Effect derives the routes and the OpenAPI document. */
export const make = (server: Server.Server, endpoints: ReadonlyArray<Endpoint>, access: Access) => {
  const group = HttpApiGroup.make(GROUP, { topLevel: true }).add(
    ...(endpoints.map((endpoint) => toHttpEndpoint(endpoint, access)) as [
      ReturnType<typeof toHttpEndpoint>
    ])
  )
  const securitySchemes = access.requiresToken
    ? { [SECURITY_SCHEME]: { type: "http", scheme: "bearer" } }
    : {}

  return HttpApi.make(server.name)
    .add(group)
    .annotateMerge(
      OpenApi.annotations({
        title: server.name,
        version: server.version,
        description: server.description,
        servers: [{ url: access.publicUrl ?? "/" }],
        transform: ({ tags: _tags, ...document }) => ({
          ...document,
          components: { ...document["components"], responses: problemResponses(), securitySchemes }
        })
      })
    )
}

/** Callers differ in what they see, but only in a few ways. */
const KEPT_DESCRIPTIONS = 8

/** Describes the endpoints that the current caller sees, and keeps that for others who see the same. */
export const forCaller = <A, R>(
  endpoints: ReadonlyArray<Endpoint>,
  describe: (visible: ReadonlyArray<Endpoint>) => Effect.Effect<A, never, R>
): Effect.Effect<Effect.Effect<A, never, Caller>, never, R> =>
  Effect.map(
    Cache.make({
      capacity: KEPT_DESCRIPTIONS,
      lookup: (tags: string) => {
        const chosen = new Set(tags.split(" "))
        return describe(endpoints.filter(({ tag }) => chosen.has(tag)))
      }
    }),
    (cache) =>
      Effect.flatMap(SurfaceCall.visible(endpoints, "rest"), (visible) =>
        Effect.uninterruptible(Cache.get(cache, visible.map(({ tag }) => tag).join(" ")))
      )
  )
