/** An operation's parameters as the inputs of its tool. */
import { Predicate, type Schema, Struct } from "effect"
import { isInputName } from "../generate/items/names.ts"
import { literals } from "../kit/internal/json.ts"
import { fitsHeader, type Style, toHeaderText } from "../kit/openapi/Parameter.ts"
import type * as OpenApi from "./document.ts"
import { isToken, makeUnique, toInputName } from "./names.ts"
import { type Path, placeholdersOf, spansSegments } from "./paths.ts"
import { follow, type JsonObject, variantsOf } from "./references.ts"

export type Location = "path" | "query" | "header" | "cookie"

type Parameter = OpenApi.Parameter & { readonly in: Location }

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
  /** What a header holds when the agent leaves it out. */
  readonly fallback?: Schema.Json
  /** The fallback is its only possible value, so the agent is not asked. */
  readonly isFixed?: boolean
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

/** APIs that choose their version by a header give it a default, and still insist on getting it. */
export const fallbackOf = (
  document: unknown,
  { required, schema }: OpenApi.Parameter
): Pick<Input, "fallback" | "isFixed"> => {
  const variants = variantsOf(document, schema)
  const isChoice = variants.some((each) => "anyOf" in each || "oneOf" in each)
  const values = isChoice ? undefined : variants.map(literals).find(Predicate.isNotUndefined)
  const only = values?.length === 1 ? values[0] : undefined
  const given = variants.find((each) => "default" in each)?.default
  // An optional header with one value and no default is a switch, such as `Prefer: respond-async`.
  const fallback = required || given !== undefined ? (only ?? given) : undefined
  const text = toHeaderText(fallback)
  return text && fitsHeader(text)
    ? { fallback: fallback as Schema.Json, isFixed: only !== undefined }
    : {}
}

/** An object in the default style becomes parameters of its own, and a list in it must repeat. */
export const listStyle = (document: unknown, schema: unknown, style: Style): Style => {
  const isExploded = style.style === undefined && style.explode === undefined
  const isObject = (each: JsonObject) =>
    "properties" in each || "additionalProperties" in each || [each.type].flat().includes("object")
  return isExploded && variantsOf(document, schema).some(isObject)
    ? { ...style, repeatLists: true }
    : style
}

const styleFor = (document: unknown, parameter: Parameter, { greedy }: Path): Style => {
  const style = styleOf(parameter.in, parameter)
  if (parameter.in === "query") return listStyle(document, parameter.schema, style)
  const isLong = greedy.has(parameter.name) || spansSegments(document, parameter)
  return parameter.in === "path" && style.style === undefined && isLong
    ? { keepSlashes: true }
    : style
}

export const readInputs = (
  document: unknown,
  path: Path,
  declared: ReadonlyArray<Parameter>,
  options: { readonly hasBody: boolean; readonly notes: Array<string> }
): Array<Input> => {
  const inPath = [...new Set(placeholdersOf(path.template))].map((name): Parameter => ({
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
    const style = styleFor(document, parameter, path)
    const header = parameter.in === "header" ? fallbackOf(document, parameter) : {}
    const isScalar = Predicate.isString(type) && type !== "array" && type !== "object"
    return {
      name,
      wireName: parameter.name,
      in: parameter.in,
      required: (parameter.required ?? false) && header.fallback === undefined,
      ...header,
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
