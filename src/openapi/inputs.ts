/** An operation's parameters as the inputs of its tool. */
import { Predicate, Struct } from "effect"
import { isInputName } from "../generate/items/names.ts"
import type { Style } from "../kit/openapi/Parameter.ts"
import type * as OpenApi from "./document.ts"
import { isToken, makeUnique, toInputName } from "./names.ts"
import { follow, type JsonObject } from "./references.ts"

export type Location = "path" | "query" | "header" | "cookie"

export interface Input {
  /** What the agent calls it. */
  readonly name: string
  readonly wireName: string
  readonly in: Location
  readonly required: boolean
  readonly schema: JsonObject
  /** Only what differs from the location's default. */
  readonly style: Style
  /** It is sent as one JSON text. */
  readonly isJson: boolean
}

const delimited = ["spaceDelimited", "pipeDelimited", "tabDelimited"] as const

/** The default comes first. */
const stylesOf: Record<Location, ReadonlyArray<NonNullable<Style["style"]>>> = {
  path: ["simple", "label", "matrix", ...delimited],
  query: ["form", "deepObject", ...delimited],
  header: ["simple", ...delimited],
  cookie: ["form"]
}

export const isLocation = (place: string): place is Location => Object.hasOwn(stylesOf, place)

export const isJsonType = (mediaType: string): boolean => /[/+]json\s*(;|$)/i.test(mediaType)

export const styleOf = (place: Location, declared: OpenApi.Encoding): Style => {
  const [standard] = stylesOf[place]
  const style = stylesOf[place].find((each) => each === declared.style) ?? standard
  const explode = style === "deepObject" ? undefined : declared.explode
  return {
    ...(style !== undefined && style !== standard && { style }),
    ...(explode !== undefined && explode !== (style === "form") && { explode }),
    ...(declared.allowReserved && place === "query" && { allowReserved: true })
  }
}

/** The schema of an input, under the description of its parameter or body if there is one. */
export const described = (
  document: unknown,
  schema: unknown,
  description: string | undefined
): JsonObject => {
  const target = follow(document, schema)
  return {
    // An id is often read-only in a reply, and is still needed in a path.
    ...(target?.readOnly === true
      ? { ...target, readOnly: false }
      : Predicate.isObject(schema) && schema),
    ...(description && { description })
  }
}

/** OpenAPI has the first two ignored, and the rest belong to the connection. */
const managedHeaders =
  /^(accept|content-type|content-length|host|connection|keep-alive|transfer-encoding|upgrade|expect)$/i

export const placeholdersOf = (path: string): Array<string> =>
  Array.from(path.matchAll(/\{([^{}]+)\}/g), (match) => match[1] ?? "")

export const readInputs = (
  document: unknown,
  path: string,
  declared: ReadonlyArray<OpenApi.Parameter & { readonly in: Location }>,
  options: { readonly hasBody: boolean; readonly notes: Array<string> }
): Array<Input> => {
  const inPath = [...new Set(placeholdersOf(path))].map((name): (typeof declared)[number] => ({
    ...declared.find((parameter) => parameter.in === "path" && parameter.name === name),
    name,
    in: "path",
    required: true
  }))
  const others = declared.filter(({ in: place, name }) => {
    if (place === "header" && !isToken(name)) {
      options.notes.push(`The header ${name} is left out: no header can have that name.`)
      return false
    }
    return place !== "path" && !(place === "header" && managedHeaders.test(name))
  })
  const parameters = [...inPath, ...others]

  // A name that is valid as it stands goes to its first owner, before any renamed one can take it.
  const owners = new Map(parameters.toReversed().map((parameter) => [parameter.name, parameter]))
  if (options.hasBody) owners.delete("body")
  const taken = new Set([...owners.keys(), ...(options.hasBody ? ["body"] : [])])
  const unique = makeUnique(taken)
  const nameOf = (parameter: OpenApi.Parameter) => {
    if (owners.get(parameter.name) === parameter && isInputName(parameter.name))
      return parameter.name
    const plain = toInputName(parameter.name)
    const isFree = isInputName(plain) && !taken.has(plain)
    return unique(isFree ? plain : `${plain || "value"}_${parameter.in}`)
  }

  return parameters.map((parameter) => {
    const [mediaType, media] = Object.entries(parameter.content ?? {})[0] ?? []
    const schema = parameter.schema ?? media?.schema ?? (media ? {} : { type: "string" })
    const { description, type } = follow(document, schema) ?? {}
    const name = nameOf(parameter)
    const origin = `The ${parameter.in} parameter ${parameter.name}.`
    const isUnexplained = name !== parameter.name && !description
    const style = styleOf(parameter.in, parameter)
    const isScalar = Predicate.isString(type) && type !== "array" && type !== "object"
    return {
      name,
      wireName: parameter.name,
      in: parameter.in,
      required: parameter.required ?? false,
      schema: {
        ...(parameter.example !== undefined && { example: parameter.example }),
        ...(parameter.deprecated && { deprecated: true }),
        ...described(
          document,
          schema,
          parameter.description || (isUnexplained ? origin : undefined)
        )
      },
      // `explode` does nothing to a single value, and would only clutter the code.
      style: isScalar ? Struct.omit(style, ["explode"]) : style,
      isJson: mediaType !== undefined && isJsonType(mediaType)
    }
  })
}
