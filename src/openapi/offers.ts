/** The media types that an operation takes for its body. */
import { record } from "../kit/internal/json.ts"
import type { Part } from "../kit/openapi/Body.ts"
import { fitsHeader } from "../kit/openapi/Parameter.ts"
import type * as OpenApi from "./document.ts"
import { isBinary } from "./files.ts"
import { isJsonType } from "./inputs.ts"
import { type JsonObject, variantsOf } from "./references.ts"

/** Best first, for an operation that takes several media types. */
export const encoders = ["json", "form", "multipart", "text", "binary"] as const

export interface Offer extends NonNullable<OpenApi.Media> {
  readonly mediaType: string
  readonly target: JsonObject | undefined
  readonly encoder: (typeof encoders)[number]
}

/** What the agent sends, and how the tool passes it on. */
export interface Encoded {
  readonly schema: unknown
  /** `Body[encoder](input.body, ...options)` in the kit. */
  readonly encoder: Offer["encoder"] | "patch"
  readonly options: ReadonlyArray<unknown>
  /** Set where a body that holds a file is sent as multipart instead. */
  readonly parts?: Readonly<Record<string, Part>>
  /** Added to the body's description. */
  readonly remark?: string | undefined
}

export const encoderOf = (mediaType: string, schema: JsonObject | undefined): Offer["encoder"] => {
  if (isJsonType(mediaType)) return "json"
  if (/x-www-form-urlencoded/i.test(mediaType)) return "form"
  if (/^multipart\//i.test(mediaType)) return "multipart"
  if (/^text\/|[/+-](xml|yaml|ndjson|jsonl|graphql|jwt|sql)\b/i.test(mediaType)) return "text"
  if (schema === undefined || isBinary(schema)) return "binary"
  // The API wants the base64 itself, whatever the media type says.
  if ([schema.format, schema.contentEncoding].some((name) => name === "byte" || name === "base64"))
    return "text"
  if (/^(\*|application)\/\*/.test(mediaType)) return "json"
  return schema.type === "string" && !/^(image|audio|video)\/|octet-stream/.test(mediaType)
    ? "text"
    : "binary"
}

export const fieldsOf = (document: unknown, schema: unknown): JsonObject =>
  Object.fromEntries(
    variantsOf(document, schema).flatMap((each) => Object.entries(record(each.properties)))
  )

export const isExact = (mediaType: string) =>
  /^[^*,]+\/[^*,]+$/.test(mediaType) && fitsHeader(mediaType)

export const anyFields = { type: "object" }

export const takesFields = ({ target }: Offer) =>
  target?.type === undefined || [target.type].flat().includes("object")
