/** An operation's request body as the input `body`, with the kit function that encodes it. */
import { Predicate, Record } from "effect"
import type { Part } from "../kit/openapi/Body.ts"
import { fitsHeader } from "../kit/openapi/Parameter.ts"
import { DOCUMENT_LIMITS } from "../schema/document.ts"
import type * as OpenApi from "./document.ts"
import { described, isJsonType, styleOf } from "./inputs.ts"
import { follow, type JsonObject } from "./references.ts"

/** Best first, for an operation that takes several media types. */
const encoders = ["json", "form", "multipart", "text", "binary"] as const

export interface Body {
  readonly required: boolean
  readonly schema: JsonObject
  /** `Body[encoder](input.body, ...options)` in the kit. */
  readonly encoder: (typeof encoders)[number]
  readonly options: ReadonlyArray<unknown>
}

const isBinary = (schema: JsonObject | undefined) =>
  schema !== undefined &&
  (schema.format === "binary" ||
    schema.type === "file" ||
    schema.contentEncoding === "binary" ||
    ("contentMediaType" in schema && !("contentEncoding" in schema)))

const encoderOf = (mediaType: string, schema: JsonObject | undefined): Body["encoder"] => {
  if (isJsonType(mediaType)) return "json"
  if (/x-www-form-urlencoded/i.test(mediaType)) return "form"
  if (/^multipart\//i.test(mediaType)) return "multipart"
  if (/^text\/|[/+-](xml|yaml|ndjson|jsonl|graphql|jwt|sql)\b/i.test(mediaType)) return "text"
  if (schema === undefined || isBinary(schema)) return "binary"
  // The API wants the base64 itself, whatever the media type says.
  if (schema.format === "byte" || schema.contentEncoding === "base64") return "text"
  if (/^(\*|application)\/\*/.test(mediaType)) return "json"
  return schema.type === "string" && !/^(image|audio|video)\/|octet-stream/.test(mediaType)
    ? "text"
    : "binary"
}

const base64 = { type: "string", contentEncoding: "base64", examples: ["SGVsbG8="] }

/** To be merged into the document, so that the schema of a file is written once. */
export const ownSchemas = {
  "x-multipart": {
    FilePart: {
      type: "object",
      properties: {
        base64: { ...base64, description: "The file's bytes." },
        filename: { type: "string" },
        mediaType: { type: "string", examples: ["image/png"] }
      },
      required: ["base64"]
    }
  }
}

const file = (description: unknown): JsonObject => ({
  $ref: "#/x-multipart/FilePart",
  ...(Predicate.isString(description) && { description })
})

const combinators = ["allOf", "anyOf", "oneOf"] as const

/** The schema with an object for each file field, or the same schema when it has none. */
const withFiles = (document: unknown, root: unknown, found: Set<string>): unknown => {
  const toFile = (field: unknown): unknown => {
    const schema = follow(document, field)
    if (schema === undefined || schema.readOnly === true) return undefined
    // In 3.1, a part of no type is raw bytes.
    const isUntyped = Object.keys(schema).every((key) => key === "description" || key === "title")
    const members = combinators.flatMap((key) => [schema[key] ?? []].flat())
    const plain = [schema, ...members.map((member) => follow(document, member))]
    if (isUntyped || plain.some(isBinary)) return file(schema.description)
    const list = plain.find((each) => isBinary(follow(document, each?.items)))
    return list && { description: schema.description, ...list, items: file(undefined) }
  }
  const rewritten = new Map<unknown, unknown>()
  const rewrite = (node: unknown, depth: number): unknown => {
    if (depth > DOCUMENT_LIMITS.depth) return node
    const key = Predicate.hasProperty(node, "$ref") ? node.$ref : node
    if (rewritten.has(key)) return rewritten.get(key) ?? node
    rewritten.set(key, undefined)
    const schema = follow(document, node) ?? {}
    const changes: JsonObject = {}
    const fields = Predicate.isObject(schema.properties) ? schema.properties : {}
    const files = Record.filter(Record.map(fields, toFile), Predicate.isNotUndefined)
    for (const name of Object.keys(files)) found.add(name)
    if (Object.keys(files).length > 0) changes.properties = { ...fields, ...files }
    for (const combinator of combinators) {
      const members = schema[combinator]
      if (!Array.isArray(members)) continue
      const next = members.map((member) => rewrite(member, depth + 1))
      if (next.some((member, index) => member !== members[index])) changes[combinator] = next
    }
    if (Object.keys(changes).length > 0) rewritten.set(key, { ...schema, ...changes })
    return rewritten.get(key) ?? node
  }
  return rewrite(root, 0)
}

const isExact = (mediaType: string) => /^[^*,]+\/[^*,]+$/.test(mediaType) && fitsHeader(mediaType)

const hasStyle = (encoding: OpenApi.Encoding) =>
  "style" in encoding || "explode" in encoding || "allowReserved" in encoding

const delimiters = new Map([
  ["form", ","],
  ["spaceDelimited", " "],
  ["pipeDelimited", "|"]
])

const partOf = (encoding: OpenApi.Encoding = {}, isFile: boolean): Part => {
  const { contentType = "", style = "form", explode = style === "form" } = encoding
  const delimiter = explode || isFile ? undefined : delimiters.get(style)
  return {
    ...(isFile && { file: true }),
    ...(isExact(contentType) && { mediaType: contentType }),
    ...(delimiter !== undefined && { delimiter })
  }
}

const defaultTypes = {
  json: "application/json",
  text: "text/plain",
  binary: "application/octet-stream",
  multipart: "multipart/form-data",
  form: undefined
}

export const readBody = (
  document: unknown,
  { content = {}, description, required = false }: OpenApi.RequestBody,
  notes: Array<string>
): Body | undefined => {
  const rank = (choice: { encoder: Body["encoder"]; mediaType: string }) =>
    choice.mediaType === "application/json" ? -1 : encoders.indexOf(choice.encoder)
  const [best] = Object.entries(content)
    .map(([mediaType, media]) => {
      const target = follow(document, media?.schema)
      return { ...media, mediaType, target, encoder: encoderOf(mediaType, target) }
    })
    .sort((a, b) => rank(a) - rank(b))
  if (best === undefined) return undefined

  const { encoder, encoding = {}, mediaType, target } = best
  const ownType = isExact(mediaType) && mediaType !== defaultTypes[encoder] ? [mediaType] : []
  const make = (schema: unknown, options: ReadonlyArray<unknown>, format?: string): Body => {
    const text = format
      ? [description || target?.description, format].filter(Boolean).join("\n\n")
      : description
    return { required, encoder, options, schema: described(document, schema, text) }
  }
  const anyFields = { type: "object" }

  switch (encoder) {
    case "json":
      return make(best.schema, ownType)
    case "binary":
      return make(base64, ownType, `The bytes of ${mediaType}, in base64.`)
    case "text":
      if (target?.type === "string" && !isBinary(target)) return make(best.schema, ownType)
      if (target !== undefined && !isBinary(target)) {
        notes.push(`The body is taken as ${mediaType} text, and is not checked against its schema.`)
      }
      return make({ type: "string" }, ownType, `The text of ${mediaType}.`)
    case "form": {
      if (target?.type === "string") return { ...make(best.schema, [mediaType]), encoder: "text" }
      const styles = Record.map(Record.filter(encoding, hasStyle), (each) => styleOf("query", each))
      return make(target ? best.schema : anyFields, Record.size(styles) > 0 ? [styles] : [])
    }
    case "multipart": {
      if (isBinary(target)) {
        notes.push('The multipart body names no fields, so its one file is sent as "file".')
        const schema = { ...anyFields, properties: { file: file(undefined) }, required: ["file"] }
        return make(schema, [{ file: { file: true } }])
      }
      if (
        target !== undefined &&
        target.type !== undefined &&
        ![target.type].flat().includes("object")
      ) {
        notes.push("The multipart body names no fields, so it takes any object of text fields.")
        return make(anyFields, [{}, ...ownType])
      }
      const files = new Set<string>()
      const schema = target ? withFiles(document, best.schema, files) : anyFields
      const parts = [...new Set([...files, ...Object.keys(encoding)])]
        .map((name) => [name, partOf(encoding[name], files.has(name))] as const)
        .filter(([, part]) => Object.keys(part).length > 0)
      const options = [
        Object.fromEntries(parts),
        ...ownType.map((type) => type.replace(/\s*;.*/, ""))
      ]
      return make(schema, parts.length + ownType.length > 0 ? options : [])
    }
  }
}
