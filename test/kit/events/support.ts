import { Effect, Schema } from "effect"
import { Server } from "#kit"
import { EventHub, McpEvent, McpEvents } from "#kit/events"
import type { McpConnection } from "#kit/testing"

export const noteAdded = McpEvent.make("note.added", {
  description: "A note was added.",
  parameters: Schema.Struct({ tag: Schema.optionalKey(Schema.String) }),
  payload: Schema.Struct({ tag: Schema.String, n: Schema.Int }),
  filter: (payload, { tag }) => tag === undefined || payload.tag === tag
})

export const addNotes = (from: number, to: number, tag = "a") =>
  Effect.forEach(
    Array.from({ length: to - from + 1 }, (_, index) => from + index),
    (n) => noteAdded.publish({ tag, n }),
    { discard: true }
  )

/** An event over a table whose row numbers are its cursors, with switches for its failures. */
export const makeTable = () => {
  const table = { rows: [] as Array<number>, purged: 0, isDown: false }
  const event = McpEvent.fromSource("row.added", {
    description: "A row was added.",
    payload: Schema.Struct({ n: Schema.Int }),
    latest: () => Effect.sync(() => String(table.rows.length)),
    read: Effect.fn(function* ({ after, limit }) {
      if (table.isDown) return yield* Effect.fail(new Error("SECRET connection string"))
      const start = Number(after)
      if (!(start >= table.purged)) {
        return yield* new McpEvent.CursorExpired({ resumeAt: String(table.purged) })
      }
      const entries = table.rows.slice(start, start + limit).map((n, index) => ({
        id: `row-${start + index + 1}`,
        cursor: String(start + index + 1),
        payload: { n }
      }))
      return { entries }
    })
  })
  const insert = (...rows: Array<number>) =>
    Effect.andThen(
      Effect.sync(() => table.rows.push(...rows)),
      event.notify
    )
  return { table, event, insert }
}

export const serverOf = (
  events: McpEvent.Index,
  more: Server.Server["extensions"] = {}
): Server.Server => ({
  name: "events-test",
  version: "1.0.0",
  tools: {},
  resources: {},
  prompts: {},
  services: { EventHub },
  extensions: { events: McpEvents.extension(events), ...more }
})

/** Opens a stream, and gives its notifications one by one. */
export const openStream = Effect.fnUntraced(function* (
  client: McpConnection.McpConnection,
  params: McpConnection.Fields
) {
  const { id, response } = yield* client.startRequest("events/stream", params)
  const taken = new Set<unknown>()
  const isOwn = ({ params: fields }: McpConnection.Message) =>
    (fields?.["_meta"] as McpConnection.Fields | undefined)?.[
      "io.modelcontextprotocol/subscriptionId"
    ] === id
  const next = client
    .awaitMessage("a notification", (message) => isOwn(message) && !taken.has(message))
    .pipe(
      Effect.map((message): McpConnection.Fields => {
        taken.add(message)
        return { type: message.method?.replace("notifications/events/", ""), ...message.params }
      })
    )
  return {
    id,
    response,
    next,
    count: Effect.map(client.sentSoFar, (all) => all.filter(isOwn).length)
  }
})
