/** Multipart bodies, alone or beside another media type. */
import { Equal, Record } from "effect"
import { list } from "../kit/internal/json.ts"
import type { Part } from "../kit/openapi/Body.ts"
import type * as OpenApi from "./document.ts"
import { asFiles, file, withFiles } from "./files.ts"
import { anyFields, type Encoded, fieldsOf, isExact, type Offer, takesFields } from "./offers.ts"
import { variantsOf } from "./references.ts"

const delimiters = new Map([
  ["form", ","],
  ["spaceDelimited", " "],
  ["pipeDelimited", "|"],
  ["tabDelimited", "\t"]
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

export const readMultipart = (document: unknown, offer: Offer, notes: Array<string>) => {
  const { encoding = {}, schema: declared } = offer
  const files = new Set<string>()
  const whole = asFiles(document, declared)
  const isUnknown = !takesFields(offer) || Record.isEmptyRecord(fieldsOf(document, declared))
  let schema: unknown
  if (whole !== undefined) {
    notes.push('The multipart body names no fields, so files are sent as "file".')
    schema = { ...anyFields, properties: { file: whole }, required: ["file"] }
    files.add("file")
  } else if (isUnknown) {
    notes.push('The multipart body names no fields, so it takes any, and a file as "file".')
    schema = { ...anyFields, properties: { file: file() }, additionalProperties: true }
    files.add("file")
  } else schema = withFiles(document, offer, files)
  const parts = [...new Set([...files, ...Object.keys(encoding)])]
    .map((name) => [name, partOf(encoding[name], files.has(name))] as const)
    .filter(([, part]) => Object.keys(part).length > 0)
  return { schema, files, parts: Object.fromEntries(parts) }
}

/** Lets a JSON or form body hold the files of a multipart one. */
export const withUpload = (
  document: unknown,
  plain: Encoded,
  offers: ReadonlyArray<Offer>
): Encoded => {
  const offer = offers.find(({ mediaType }) => /^multipart\/form-data/i.test(mediaType))
  if (offer === undefined) return plain
  const upload = readMultipart(document, offer, [])
  if (upload.files.size === 0) return plain
  const { parts } = upload
  const required = (schema: unknown) =>
    variantsOf(document, schema).flatMap((each) => list(each.required))
  // One schema is enough where the multipart one only adds files to the other.
  const declared = fieldsOf(document, offer.schema)
  const own = Object.entries(fieldsOf(document, plain.schema))
  const isWider =
    own.length > 0 &&
    own.every(([name, field]) => Equal.equals(field, declared[name])) &&
    Equal.equals(new Set(required(upload.schema)), new Set(required(plain.schema)))
  return {
    ...plain,
    parts,
    schema: isWider ? upload.schema : { oneOf: [plain.schema ?? {}, upload.schema] }
  }
}
