/** A page as it is kept, and as it is shown with its notice. */
import { Schema } from "effect"
import { McpSchema } from "effect/ai"
import type { JsonObject } from "../internal/json.ts"
import { freeKey } from "./Body.ts"

export const READ_MORE = "read_more"
export const NOTICE_KEY = "_page"

/** The longest that a notice gets, without the path in `continues`. */
export const NOTICE_ROOM = 300

export const Page = Schema.Struct({
  value: Schema.Record(Schema.String, Schema.Unknown),
  continues: Schema.Array(Schema.Union([Schema.String, Schema.Int])),
  /** From 1. */
  number: Schema.Int,
  of: Schema.Int,
  /** What the later pages hold. */
  left: Schema.Struct({ characters: Schema.Int, items: Schema.Int }),
  isText: Schema.Boolean,
  /** The characters that `value` may take. */
  room: Schema.Int,
  /** Those of the tool that gave the result. */
  scopes: Schema.Array(Schema.String)
})

export type Page = typeof Page.Type

const cursorOf = (id: string, number: number): string => `${id}.${number}`

export const parseCursor = (cursor: string): { id: string; number: number } | undefined => {
  const [, id, number] = /^\s*(\w{1,64})\.(\d{1,9})\s*$/.exec(cursor) ?? []
  return id === undefined ? undefined : { id, number: Number(number) }
}

const noticeOf = ({ continues, left, number, of }: Page, id: string | undefined) => {
  const cursor = id !== undefined && number < of ? cursorOf(id, number + 1) : undefined
  const items = left.items > 0 ? `${left.items} items, ` : ""
  const next = cursor
    ? `Call ${READ_MORE} with cursor "${cursor}".`
    : "The server could not keep that, so ask the tool for less."
  const rest =
    number < of ? `Left: ${items}${left.characters} characters. ${next}` : "Nothing is left."
  const split = continues.length > 0 ? " The first item began on the page before." : ""
  return {
    note: `Page ${number} of ${of} of a long result.${split} ${rest}`,
    ...(cursor && { cursor }),
    ...(continues.length > 0 && { continues })
  }
}

/** Some clients show the model only the text and others only the structured form, so each is whole. */
export const toResult = (value: JsonObject): McpSchema.CallToolResult =>
  new McpSchema.CallToolResult({
    content: [{ type: "text", text: JSON.stringify(value) }],
    structuredContent: value as Schema.Json
  })

/** `id` names the result in the store. Without one, the notice says that the rest was not kept. */
export const show = (page: Page, id: string | undefined): McpSchema.CallToolResult => {
  const notice = noticeOf(page, id)
  // The notice comes first, where a client that cuts even this page leaves it.
  const value = { [freeKey(page.value, NOTICE_KEY)]: notice, ...page.value }
  if (!page.isText) return toResult(value)
  return new McpSchema.CallToolResult({
    content: [
      { type: "text", text: String(page.value["result"] ?? "") },
      { type: "text", text: `[${notice.note}]` }
    ],
    structuredContent: value as Schema.Json
  })
}
