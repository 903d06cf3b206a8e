/** An operation's request body as the input `body`, with the kit function that encodes it. */
import { Record } from "effect"
import { list, record } from "../kit/internal/json.ts"
import { explainDiscriminator } from "./discriminator.ts"
import type * as OpenApi from "./document.ts"
import { base64, isBinary } from "./files.ts"
import { described, listStyle, styleOf } from "./inputs.ts"
import { readMultipart, withUpload } from "./multipart.ts"
import {
  anyFields,
  type Encoded,
  encoderOf,
  encoders,
  fieldsOf,
  isExact,
  type Offer,
  takesFields
} from "./offers.ts"
import { encodePatch, isJsonPatch } from "./patches.ts"
import { follow, type JsonObject, variantsOf } from "./references.ts"

export interface Body extends Omit<Encoded, "remark"> {
  readonly required: boolean
  readonly schema: JsonObject
}

const isDescribed = (document: unknown, schema: unknown): boolean => {
  const target = follow(document, schema)
  const parts = list(target?.allOf).map((member) => follow(document, member))
  return [record(schema), target, ...parts].some((each) => each?.description)
}

const hasStyle = (encoding: OpenApi.Encoding) =>
  "style" in encoding || "explode" in encoding || "allowReserved" in encoding

const defaultTypes = {
  json: "application/json",
  text: "text/plain",
  binary: "application/octet-stream",
  multipart: "multipart/form-data",
  form: undefined
}

const ownTypeOf = ({ encoder, mediaType }: Offer) =>
  isExact(mediaType) && mediaType !== defaultTypes[encoder] ? [mediaType] : []

const encode = (document: unknown, offer: Offer, notes: Array<string>): Encoded => {
  const { encoder, encoding = {}, mediaType, schema, target } = offer
  const options = ownTypeOf(offer)
  switch (encoder) {
    case "json":
      return { encoder, options, schema, remark: explainDiscriminator(document, target) }
    case "binary":
      return { encoder, options, schema: base64, remark: `The bytes of ${mediaType}, in base64.` }
    case "text":
      if (target?.type === "string" && !isBinary(target)) return { encoder, options, schema }
      if (target !== undefined && !isBinary(target)) {
        notes.push(`The body is taken as ${mediaType} text, and is not checked against its schema.`)
      }
      return { encoder, options, schema: { type: "string" }, remark: `The text of ${mediaType}.` }
    case "form": {
      if (target?.type === "string") return { encoder: "text", options: [mediaType], schema }
      const fields = fieldsOf(document, schema)
      const styles = Record.map(Record.filter(encoding, hasStyle), (each, name) =>
        listStyle(document, fields[name], styleOf("query", each))
      )
      if (!takesFields(offer)) notes.push("The form body names no fields, so it takes any object.")
      return {
        encoder,
        options: Record.size(styles) > 0 ? [styles] : [],
        schema: target && takesFields(offer) ? schema : anyFields
      }
    }
    case "multipart": {
      const { parts, schema } = readMultipart(document, offer, notes)
      const types = options.map((type) => type.replace(/\s*;.*/, ""))
      const isPlain = Record.size(parts) + types.length === 0
      return { encoder, schema, options: isPlain ? [] : [parts, ...types] }
    }
  }
}

const rank = ({ encoder, mediaType }: Offer) =>
  mediaType === "application/json"
    ? -1
    : encoders.indexOf(encoder) + (isJsonPatch(mediaType) ? 0.5 : 0)

/** Whether the description gives the body anything to hold. */
export const hasContent = (document: unknown, { content = {} }: OpenApi.RequestBody): boolean =>
  Object.values(content)
    .flatMap((media) => variantsOf(document, media?.schema))
    .some(
      ({ additionalProperties, properties, type = "object" }) =>
        type !== "object" ||
        Record.size(record(properties)) + Record.size(record(additionalProperties)) > 0
    )

export const readBody = (
  document: unknown,
  method: string,
  { content = {}, description, required = false }: OpenApi.RequestBody,
  notes: Array<string>
): Body | undefined => {
  const offers = Object.entries(content)
    .map(([mediaType, media]): Offer => {
      const target = follow(document, media?.schema)
      return { ...media, mediaType, target, encoder: encoderOf(mediaType, target) }
    })
    .sort((a, b) => rank(a) - rank(b))
  const [best, ...others] = offers
  if (best === undefined) return undefined

  const patch = method === "PATCH" ? encodePatch(document, offers) : undefined
  const { remark, schema, ...body } = withUpload(
    document,
    patch ?? encode(document, best, notes),
    others
  )
  const isRaw = ({ encoder, target }: Offer) => encoder === "binary" || isBinary(target)
  const raw =
    body.parts || best.encoder === "multipart" || isRaw(best) ? undefined : others.find(isRaw)
  if (raw !== undefined && patch === undefined) {
    notes.push(`The body is sent as ${best.mediaType}, and cannot be sent as ${raw.mediaType}.`)
  }
  const text = remark
    ? [description || best.target?.description, remark].filter(Boolean).join("\n\n")
    : description || (isDescribed(document, schema) ? undefined : "The request body.")
  return { ...body, required, schema: described(document, schema, text) }
}
