import { Array as Arr, Effect, Option, Schema } from "effect"
import { McpSchema, Tool } from "effect/ai"
import * as McpToolkit from "../McpToolkit.ts"
import { Caller, forbid } from "../Policy.ts"
import * as Surface from "../Surface.ts"
import { ToolRefusal } from "../ToolFailure.ts"
import { freeKey } from "./Body.ts"
import { FieldPaths, missingNote, select } from "./fields.ts"
import { Page, parseCursor, READ_MORE, show } from "./Page.ts"
import { type Key, PageStore } from "./PageStore.ts"
import { merge, sizeOf } from "./split.ts"

const ReadMore = Tool.make(READ_MORE, {
  description: "Get the next page of a long result that was cut. It does not run the call again.",
  parameters: Schema.Struct({
    cursor: Schema.String.annotate({ description: "From the notice of the page before" }),
    fields: Schema.optionalKey(FieldPaths)
  }),
  success: McpSchema.CallToolResult,
  failure: ToolRefusal
})
  .annotate(Tool.Readonly, true)
  .annotate(Tool.Idempotent, true)
  .annotate(Tool.OpenWorld, false)
  // It checks those of the tool that gave the result.
  .annotate(McpToolkit.Scopes, [])
  // The other surfaces get results whole.
  .annotate(Surface.OptOut, ["rest", "rpc", "cli"])

const decodePage = Schema.decodeEffect(Schema.fromJsonString(Page))

/** Another caller's cursor gets the same answer, which tells nothing of their result. */
const gone = () =>
  ToolRefusal.refuse(
    "There is no page at this cursor. It is mistyped, or the result has expired.",
    {
      hint: "Call the first tool again, unless that would repeat a change."
    }
  )

const read = Effect.fnUntraced(function* (key: Key, number: number) {
  const store = yield* PageStore
  const text = yield* Effect.orDie(store.get(key, number - 1))
  return Option.isNone(text) ? yield* gone() : yield* Effect.orDie(decodePage(text.value))
})

/** Pages shrink to their fields, so as many as fit are joined. */
const selectFrom = Effect.fnUntraced(function* (
  key: Key,
  first: Page,
  fields: ReadonlyArray<string>
) {
  const { others, value, ...selected } = select(first.value, fields)
  let { missing } = selected
  let last = first
  let size = sizeOf(value) + sizeOf(first.continues)
  while (last.number < last.of) {
    const page = yield* read(key, last.number + 1)
    const next = select(page.value, fields)
    size += sizeOf(next.value)
    if (size > first.room) break
    merge(value, next.value, page.continues)
    missing = Arr.intersection(missing, next.missing)
    last = page
  }
  // A path may well be on another page, so the note is added only where it displaces nothing.
  const room = Math.floor((first.room - sizeOf(value)) / 2)
  const note = missing.length > 0 && room > 40 && missingNote({ missing, others }, room)
  return {
    ...last,
    continues: first.continues,
    value: note ? { [freeKey(value, "_fields")]: note, ...value } : value
  }
})

/** The tool that gives the later pages of a result. Without it in src/tools/index.ts, none is cut. */
export const readMore = McpToolkit.handler(
  ReadMore,
  Effect.fnUntraced(function* ({ cursor, fields }) {
    const caller = yield* Caller
    const { id, number } = parseCursor(cursor) ?? (yield* gone())
    const key = { owner: Caller.ownerOf(caller), id }
    const page = yield* read(key, number)
    if (!Caller.holds(caller, page.scopes)) {
      return yield* forbid(Caller.requirement("This result", page.scopes), page.scopes)
    }
    return show(fields?.length && !page.isText ? yield* selectFrom(key, page, fields) : page, id)
  })
)
