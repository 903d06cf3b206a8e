/** Swagger 2.0 as OpenAPI 3.0. */
import { Effect, Predicate, Struct } from "effect"
import { record, valueAt } from "../kit/internal/json.ts"
import { UserError } from "../UserError.ts"
import type { Endpoint } from "./endpoints.ts"
import type { JsonObject } from "./references.ts"

const styles = new Map([
  ["ssv", "spaceDelimited"],
  ["pipes", "pipeDelimited"],
  ["tsv", "tabDelimited"]
])

/** The converter passes over a location in another letter case, and loses its format. */
const spellLocation = (parameter: JsonObject): JsonObject => ({
  ...parameter,
  in: String(parameter.in).trim().toLowerCase().replace("formdata", "formData")
})

/** The converter knows no default for form fields, and only the formats that OpenAPI 3 kept. */
const spellOutFormat = (parameter: JsonObject): JsonObject => {
  if (parameter.type !== "array") return parameter
  const { collectionFormat = "csv" } = parameter
  const style = styles.get(String(collectionFormat))
  return { ...parameter, collectionFormat, ...(style && { style, explode: false }) }
}

/** The converter drops `tsv` from a form field, since OpenAPI 3 has no word for it. */
const keepTabs = (operation: JsonObject, parameters: ReadonlyArray<JsonObject>): void => {
  const tabbed = parameters
    .filter((each) => each.in === "formData" && each.style === "tabDelimited")
    .map(({ explode, name, style }) => [name, { style, explode }])
  if (tabbed.length === 0) return
  for (const form of Object.values(record(valueAt(operation, ["requestBody", "content"]))))
    Object.assign(record(form), {
      encoding: { ...record(record(form)["encoding"]), ...Object.fromEntries(tabbed) }
    })
}

/**
 * Takes the endpoints beside the document, because the converter loses form fields that come
 * from a reference or from the path.
 */
export const upgradeSwagger = Effect.fnUntraced(function* (
  swagger: JsonObject,
  endpoints: ReadonlyArray<Endpoint>,
  url: URL | undefined
) {
  const { upgradeFromTwoToThree } = yield* Effect.promise(
    () => import("@scalar/openapi-upgrader/2.0-to-3.0")
  )
  const { consumes, produces, schemes } = swagger
  const convert = (document: JsonObject): JsonObject =>
    upgradeFromTwoToThree({ ...document, swagger: "2.0" })

  const document = yield* Effect.try({
    try: () =>
      convert({
        ...Struct.omit(swagger, ["paths", "parameters", "responses"]),
        host: swagger.host ?? url?.host,
        // With no scheme named, the converter would send credentials in the clear.
        schemes:
          Array.isArray(schemes) && schemes.length > 0
            ? schemes
            : [url?.protocol.slice(0, -1) ?? "https"]
      }),
    catch: (error) =>
      new UserError({
        message: `The Swagger 2.0 description could not be converted: ${String(error)}`,
        fix: "Check it with a Swagger validator."
      })
  })

  const upgrade = (endpoint: Endpoint): Endpoint => {
    const parameters = (endpoint.operation.parameters as Array<JsonObject>)
      .map(spellLocation)
      .map(spellOutFormat)
    const own = endpoint.operation.consumes
    const mediaTypes = [own, consumes].find((list) => Array.isArray(list) && list.length > 0)
    const hasFile = parameters.some((parameter) => parameter.type === "file")
    const hasForm = parameters.some((parameter) => parameter.in === "formData")
    const operation = {
      ...endpoint.operation,
      parameters,
      consumes: hasFile
        ? ["multipart/form-data"]
        : hasForm
          ? [mediaTypes ?? [], "application/x-www-form-urlencoded"]
              .flat()
              .filter(isForm)
              .slice(0, 1)
          : mediaTypes
    }
    // The empty definitions make it rewrite references to them.
    const converted = convert({ produces, definitions: {}, paths: { "/": { post: operation } } })
    const result = valueAt(converted, ["paths", "/", "post"]) as JsonObject
    keepTabs(result, parameters)
    // Swagger has no word for a required form: it is one when a field is required.
    if (parameters.some((each) => each.in === "formData" && each.required === true)) {
      result.requestBody = { ...(result.requestBody as JsonObject), required: true }
    }
    return { ...endpoint, operation: result }
  }

  return {
    document,
    endpoints: endpoints.map((endpoint) => {
      try {
        return endpoint.problem === undefined ? upgrade(endpoint) : endpoint
      } catch (error) {
        return { ...endpoint, problem: `it could not be converted (${String(error)})` }
      }
    })
  }
})

const isForm = (mediaType: unknown) => Predicate.isString(mediaType) && /form-/.test(mediaType)
