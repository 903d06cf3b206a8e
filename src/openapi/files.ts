/** How an agent sends the bytes that a body's schema asks for. */
import { Predicate, Record } from "effect"
import { record } from "../kit/internal/json.ts"
import { DOCUMENT_LIMITS } from "../schema/document.ts"
import type * as OpenApi from "./document.ts"
import { follow, type JsonObject, variantsOf } from "./references.ts"

export const isBinary = (schema: JsonObject | undefined): boolean =>
  schema !== undefined &&
  (schema.format === "binary" ||
    schema.format === "file" ||
    schema.type === "file" ||
    schema.contentEncoding === "binary" ||
    ("contentMediaType" in schema && !("contentEncoding" in schema)))

export const base64 = { type: "string", contentEncoding: "base64", examples: ["SGVsbG8="] }

/** To be merged into the document, so that the schema of a file is written once. */
export const ownSchemas = {
  "x-multipart": {
    FilePart: {
      type: "object",
      properties: {
        base64: { ...base64, description: "The file's bytes." },
        filename: { type: "string", description: "By default, the name of the field." },
        mediaType: { type: "string", examples: ["image/png"] }
      },
      required: ["base64"]
    }
  }
}

export const file = (description?: unknown): JsonObject => ({
  $ref: "#/x-multipart/FilePart",
  ...(Predicate.isString(description) && { description })
})

/** Generators describe a framework's class for an uploaded file by its getters, as if it were JSON. */
const isFileClass = (node: unknown, { properties }: JsonObject) =>
  /\/(\w*MultipartFile|I?FormFile|FilePart|UploadFile|FormDataBodyPart|InputStream)$/.test(
    String(record(node).$ref)
  ) || Object.keys(record(properties)).some((key) => /^(inputStream|originalFilename)$/.test(key))

/** A field of a multipart body as one file or a list of them, or undefined if it is neither. */
export const asFiles = (document: unknown, field: unknown): JsonObject | undefined => {
  const isFile = (node: unknown) =>
    variantsOf(document, node).some((each) => isBinary(each) || isFileClass(node, each))
  const { description } = follow(document, field) ?? {}
  if (isFile(field)) return file(description)
  const array = variantsOf(document, field).find(({ items }) => isFile(items))
  return array && { description, ...array, items: file() }
}

const FILE_NAMES = /^(files?|attachments?|uploads?|image|photo|document)(\[\d*\])?$|[_-]file$/i
const BINARY_TYPES = /^(image|audio|video)\/|\/(octet-stream|pdf|zip)/i

const combinators = ["allOf", "anyOf", "oneOf"] as const

/** The schema with an object for each file field, or the same schema when it has none. */
export const withFiles = (
  document: unknown,
  { encoding = {}, schema: root }: NonNullable<OpenApi.Media>,
  found: Set<string>
): unknown => {
  const toFile = (field: unknown, name: string): unknown => {
    const schema = follow(document, field)
    if (schema === undefined || schema.readOnly === true) return undefined
    const { description, items, type } = schema
    // In 3.1, a part of no type is raw bytes.
    const isUntyped = Object.keys(schema).every((key) => key === "description" || key === "title")
    const declared = isUntyped ? file(description) : asFiles(document, field)
    if (declared !== undefined) return declared

    // Where only the name or the media type speaks of a file, the declared value stays allowed.
    const one = (type === "array" ? follow(document, items) : schema) ?? {}
    const isVague = !["properties", "enum", ...combinators].some((key) => key in one)
    const isHinted = FILE_NAMES.test(name) || BINARY_TYPES.test(encoding[name]?.contentType ?? "")
    if (!isHinted || !isVague || !/^(string|object|undefined)$/.test(String(one.type))) return
    const either = one.type === "string" ? { anyOf: [file(), { type: "string" }] } : file()
    return type === "array" ? { ...schema, items: either } : { description, ...either }
  }
  const rewritten = new Map<unknown, unknown>()
  const rewrite = (node: unknown, depth: number): unknown => {
    if (depth > DOCUMENT_LIMITS.depth) return node
    const key = Predicate.hasProperty(node, "$ref") ? node.$ref : node
    if (rewritten.has(key)) return rewritten.get(key) ?? node
    rewritten.set(key, undefined)
    const schema = follow(document, node) ?? {}
    const changes: JsonObject = {}
    const fields = record(schema.properties)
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
