/** What differs between two versions of what a server lists, and whether callers survive it. */
import { isDeepStrictEqual } from "node:util"
import { list, record } from "../kit/internal/json.ts"
import { type Fields, type ListName, listNames, lists } from "../kit/testing/McpConnection.ts"
import { truncate } from "../kit/ToolFailure.ts"
import type { Finding } from "./Report.ts"
import { finding } from "./rules.ts"
import { breakingChanges } from "./schemaChanges.ts"

export type Lists = Partial<Record<ListName, ReadonlyArray<Fields>>>

/** A prompt's arguments as a schema, so that they are compared as a tool's are. */
export const inputOf = (item: Fields): Fields => {
  if (item["inputSchema"] !== undefined) return record(item["inputSchema"])
  const args = list(item["arguments"]).map(record)
  return {
    type: "object",
    properties: Object.fromEntries(args.map(({ name }) => [name, { type: "string" }])),
    required: args.filter(({ required }) => required).map(({ name }) => name)
  }
}

const outputOf = (item: Fields) => item["outputSchema"] ?? item["payloadSchema"]

const breaks = (before: Fields, after: Fields): ReadonlyArray<string> => [
  ...breakingChanges("input", inputOf(before), inputOf(after)),
  ...(outputOf(before) === undefined
    ? []
    : outputOf(after) === undefined
      ? ["its result is no longer declared"]
      : breakingChanges("output", outputOf(before), outputOf(after))),
  ...list(before["delivery"])
    .filter((mode) => !list(after["delivery"]).includes(mode))
    .map((mode) => `${mode} delivery was removed`),
  ...(before["mimeType"] === undefined || before["mimeType"] === after["mimeType"]
    ? []
    : [`its MIME type is no longer ${before["mimeType"]}`])
]

const compatible = (before: Fields, after: Fields): ReadonlyArray<string> => {
  const known = record(inputOf(before)["properties"])
  const added = Object.keys(record(inputOf(after)["properties"])).filter(
    (name) => !Object.hasOwn(known, name)
  )
  const changed = Object.keys({ ...before, ...after }).filter(
    (key) =>
      !isDeepStrictEqual(before[key], after[key]) &&
      !(added.length > 0 && ["inputSchema", "arguments"].includes(key))
  )
  return [
    ...added.map((name) => `optional parameter ${name} was added`),
    ...changed.map((key) => `its ${key} changed`)
  ]
}

export const servedChanges = (before: Lists, after: Lists): ReadonlyArray<Finding> =>
  listNames.flatMap((name) => {
    const { id, noun } = lists[name]
    const byId = (items: ReadonlyArray<Fields> = []) =>
      new Map(items.map((item) => [String(item[id]), item]))
    const [old, current] = [byId(before[name]), byId(after[name])]
    return [...new Set([...old.keys(), ...current.keys()])].flatMap((key) => {
      const say = (rule: "snapshot-breaking" | "snapshot-compatible") => (what: string) =>
        finding(rule, `${noun} ${truncate(key)}: ${truncate(what, 400)}`)
      const [was, is] = [old.get(key), current.get(key)]
      if (was === undefined) return say("snapshot-compatible")("added")
      if (is === undefined) return say("snapshot-breaking")("removed")
      if (isDeepStrictEqual(was, is)) return []
      const broken = breaks(was, is)
      return broken.length > 0
        ? broken.map(say("snapshot-breaking"))
        : compatible(was, is).map(say("snapshot-compatible"))
    })
  })
