/** Request bodies. Each function gives an empty body for `undefined`. */
import { Bytes, Effect, Predicate, Schema } from "effect"
import { Base64 } from "effect/encoding"
import { HttpBody } from "effect/http"
import { ToolRefusal } from "../ToolFailure.ts"
import { requireExact, stringify } from "./exactNumbers.ts"
import * as Parameter from "./Parameter.ts"

/** What `api.call` takes as `body`. */
export type Body = Effect.Effect<HttpBody.HttpBody, ToolRefusal>

/** No body. */
export const empty: Body = Effect.succeed(HttpBody.empty)

/** Text has no way to say `null`, so that gives an empty body too. */
export const text = (value: string | null | undefined, mediaType = "text/plain"): Body =>
  Predicate.isNullish(value) ? empty : Effect.succeed(HttpBody.text(value, mediaType))

/** JSON, in which a bigint keeps every digit. */
export const json = (value: unknown, mediaType = "application/json"): Body =>
  Effect.andThen(requireExact(value), text(stringify(value), mediaType))

/** A list of changes goes as JSON Patch, and an object as `mediaType`. */
export const patch = (value: unknown, mediaType = "application/merge-patch+json"): Body =>
  json(value, Array.isArray(value) ? "application/json-patch+json" : mediaType)

const decodeBase64 = (name: string, base64: string) =>
  Effect.mapError(Effect.fromResult(Base64.decode(base64)), () =>
    ToolRefusal.refuse(`${name} is not valid base64.`, {
      hint: "Send the bytes in standard base64 with padding, and with no data: prefix."
    })
  )

/** The bytes that the base64 stands for. */
export const binary = (base64: string | undefined, mediaType = "application/octet-stream"): Body =>
  base64 === undefined
    ? empty
    : Effect.map(decodeBase64("body", base64), (bytes) => HttpBody.uint8Array(bytes, mediaType))

/** Options by field name. A Map, since a field may be called `constructor`. */
const byField = <A>(options: Readonly<Record<string, A>> = {}) => new Map(Object.entries(options))

const itemsOf = (value: unknown) => [value].flat().filter(Predicate.isNotNullish)

/** For a form whose schema lets through something other than fields. */
const withoutFields = (value: unknown): Body =>
  Predicate.isNullish(value)
    ? empty
    : Effect.fail(
        ToolRefusal.refuse("body must be an object.", {
          hint: "Send the form's fields as its keys."
        })
      )

/** A URL-encoded form. A field without a style repeats for each item, with objects as JSON. */
export const form = (value: unknown, styles?: Readonly<Record<string, Parameter.Style>>): Body => {
  if (!Predicate.isObject(value)) return withoutFields(value)
  const styleOf = byField(styles)
  const pairs = Object.entries(value).flatMap(([name, field]) => {
    const style = styleOf.get(name)
    return Parameter.toPairs(name, style ? Parameter.styled(field, style) : itemsOf(field))
  })
  return Effect.andThen(
    requireExact(value),
    text(pairs.join("&"), "application/x-www-form-urlencoded")
  )
}

/** How one field of a multipart body is sent. */
export interface Part {
  /** The field holds `{ base64, filename?, mediaType? }`, or an array of them. */
  readonly file?: boolean
  readonly mediaType?: string
  /** Joins the items of an array into one part. By default each item is a part. */
  readonly delimiter?: string
}

const isFile = Schema.is(
  Schema.Struct({
    base64: Schema.String,
    filename: Schema.optionalKey(Schema.String),
    mediaType: Schema.optionalKey(Schema.String)
  })
)

const utf8 = (text: string) => new TextEncoder().encode(text)

// The escapes that browsers use, so that a name cannot end its quotes or its line.
const quote = (name: string) => `"${name.replace(/["\r\n]/g, Parameter.escape)}"`

const encodePart = Effect.fnUntraced(function* (name: string, value: unknown, part: Part) {
  const file = part.file && isFile(value) ? value : undefined
  const implied = Predicate.isObjectKeyword(value) ? "application/json" : undefined
  const mediaType =
    file?.mediaType ?? part.mediaType ?? (file ? "application/octet-stream" : implied)
  if (mediaType !== undefined && !Parameter.fitsHeader(mediaType)) {
    return yield* ToolRefusal.refuse(`body.${name}.mediaType is not a media type.`, {
      hint: "Send one such as image/png."
    })
  }
  const head = [
    `Content-Disposition: form-data; name=${quote(name)}`,
    file ? `; filename=${quote(file.filename ?? name)}` : "",
    mediaType ? `\r\nContent-Type: ${mediaType}` : ""
  ].join("")
  const content = file
    ? yield* decodeBase64(`body.${name}.base64`, file.base64)
    : utf8(Parameter.toText(value))
  return Bytes.concat([utf8(`${head}\r\n\r\n`), content])
})

/** A form with files. FormData will not do: it cannot give a part a media type without making it a file. */
export const multipart = Effect.fnUntraced(function* (
  value: unknown,
  parts?: Readonly<Record<string, Part>>,
  mediaType: string = "multipart/form-data"
): Effect.fn.Return<HttpBody.HttpBody, ToolRefusal> {
  if (!Predicate.isObject(value)) return yield* withoutFields(value)
  yield* requireExact(value)
  const partOf = byField(parts)
  const boundary = crypto.randomUUID()
  const chunks: Array<Uint8Array> = []
  for (const [name, field] of Object.entries(value)) {
    const part = partOf.get(name) ?? {}
    const items = itemsOf(field)
    const values =
      part.delimiter && items.length > 0
        ? [items.map(Parameter.toText).join(part.delimiter)]
        : items
    for (const item of values) {
      const encoded = yield* encodePart(name, item, part)
      chunks.push(utf8(`--${boundary}\r\n`), encoded, utf8("\r\n"))
    }
  }
  chunks.push(utf8(`--${boundary}--\r\n`))
  return HttpBody.uint8Array(Bytes.concat(chunks), `${mediaType}; boundary=${boundary}`)
})

/** A multipart body when one of the `parts` holds a file, and `otherwise` when none does. */
export const multipartOr = (
  value: unknown,
  parts: Readonly<Record<string, Part>>,
  otherwise: Body
): Body => {
  const hasFile =
    Predicate.isObject(value) &&
    Object.entries(parts).some(([name, part]) => part.file && itemsOf(value[name]).some(isFile))
  return hasFile ? multipart(value, parts) : otherwise
}
