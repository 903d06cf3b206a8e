/** Makes one result fit: it keeps the fields that were asked for, and cuts the rest into pages. */
import { Effect, Number as Num } from "effect"
import { McpSchema } from "effect/ai"
import { Caller } from "../Policy.ts"
import { type Block, type Body, bodyOf, freeKey, textOf } from "./Body.ts"
import { missingNote, select } from "./fields.ts"
import { requiredKeys } from "./outputSchema.ts"
import { NOTICE_KEY, NOTICE_ROOM, type Page, show, toResult } from "./Page.ts"
import type { PageStore } from "./PageStore.ts"
import { sizeOf, split } from "./split.ts"

export interface Options {
  readonly store: PageStore["Service"]
  readonly limit: number
  readonly fields: ReadonlyArray<string>
  readonly scopes: ReadonlyArray<string>
  readonly describe: () => McpSchema.Tool
  /** The handler built the content, so a text in it may be JSON. */
  readonly isOwnContent: boolean
}

const MAX_NOTE = 1000

const lengthOf = (blocks: ReadonlyArray<Block>): number =>
  Num.sumAll(blocks.map((block) => (textOf(block)?.length ?? -1) + 1))

const isWithin = ({ content, structuredContent }: McpSchema.CallToolResult, limit: number) =>
  lengthOf(content) - 1 <= limit && sizeOf(structuredContent ?? null) <= limit

const withFields = (body: Body, fields: ReadonlyArray<string>): Body => {
  const { value, ...selection } = select(body.value, fields)
  if (selection.missing.length === 0) return { ...body, value }
  const note = missingNote(selection, MAX_NOTE)
  return { ...body, value: { [freeKey(value, "_fields")]: note, ...value } }
}

const paginate = ({ beside, isText, value }: Body, options: Options): ReadonlyArray<Page> => {
  const { describe, limit, scopes } = options
  const room = Math.floor(limit) - NOTICE_ROOM - lengthOf(beside)
  const required = new Set([NOTICE_KEY, ...requiredKeys(describe().outputSchema)])
  // As a handler returned it, a value can hold `undefined`.
  const parts = split(JSON.parse(JSON.stringify(value)), room, required)
  const sizes = parts.map((part) => sizeOf(part.value))
  let characters = Num.sumAll(sizes)
  let items = Num.sumAll(parts.map((part) => part.items))
  return parts.map(({ continues, ...part }, index) => {
    characters -= sizes[index] ?? 0
    items -= part.items
    const place = { number: index + 1, of: parts.length, left: { characters, items } }
    return { value: part.value, continues, ...place, isText, room, scopes }
  })
}

/** Gives the id of the kept result. A call that has done its work must not fail over this. */
const keep = Effect.fnUntraced(
  function* (pages: ReadonlyArray<Page>, { store }: Options) {
    const id = crypto.randomUUID().replaceAll("-", "").slice(-16)
    const texts = pages.map((page) => JSON.stringify(page))
    yield* store.put({ owner: Caller.ownerOf(yield* Caller), id }, texts)
    return id
  },
  (keeping, _, { describe }) =>
    Effect.catch(keeping, (error) =>
      Effect.as(Effect.logWarning(`A result of ${describe().name} was not kept.`, error), undefined)
    )
)

const cut = Effect.fnUntraced(function* (result: McpSchema.CallToolResult, options: Options) {
  const { isOwnContent, limit } = options
  const fields = result.isError ? [] : options.fields
  const whole = bodyOf(result, {
    maxRemark: limit / 10,
    // A text of several lines is cut at its lines, so that it comes back exactly as it was.
    isJson: (text) => fields.length > 0 || (isOwnContent && !text.trimEnd().includes("\n"))
  })
  if (whole.isText && isWithin(result, limit)) return result
  const body = fields.length > 0 && !whole.isText ? withFields(whole, fields) : whole

  const isShort = !body.isText && sizeOf(body.value) + lengthOf(body.beside) <= limit
  const pages = isShort ? [] : paginate(body, options)
  const first = pages[0] ? show(pages[0], yield* keep(pages, options)) : toResult(body.value)
  // Claude Code shows its model only the structured form, which would hide the images.
  const hidesMedia = result.structuredContent === undefined && body.beside.length > 0
  return new McpSchema.CallToolResult({
    ...result,
    content: [...first.content, ...body.beside],
    ...(!hidesMedia && { structuredContent: first.structuredContent })
  })
})

export const fit = (
  result: McpSchema.CallToolResult,
  options: Options
): Effect.Effect<McpSchema.CallToolResult, never, Caller> =>
  options.fields.length === 0 && isWithin(result, options.limit)
    ? Effect.succeed(result)
    : cut(result, options)
