import { Effect, Option, Record, Schema, Struct } from "effect"
import { readIfExists } from "../disk.ts"
import { isDeeperThan } from "../kit/internal/json.ts"
import { type ListName, listNames, lists } from "../kit/testing/McpConnection.ts"
import { parseJson, printJson } from "../project/files/json.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { STATELESS } from "./checks/handshake.ts"
import type { Check, Probe } from "./Report.ts"
import { save } from "./save.ts"
import { type Lists, servedChanges } from "./servedChanges.ts"

const FORMAT = 1
const maxDepth = 200

const Items = Schema.optionalKey(Schema.Array(Schema.Record(Schema.String, Schema.Unknown)))
const SnapshotFile = Schema.Struct({
  mcpSnapshot: Schema.Literal(FORMAT),
  ...Record.map(lists, () => Items)
})

export interface Snapshot {
  readonly file: string
  /** Absent until the first run has recorded it. */
  readonly recorded?: Lists
}

/** Refuses a file that is anything else, so that `--update` cannot overwrite it. */
export const readSnapshot = Effect.fnUntraced(function* (
  file: string
): Effect.fn.Return<Snapshot, UserError> {
  const text = yield* tryFiles(`read ${file}`, () => readIfExists(file)?.toString() ?? "")
  if (text.trim() === "") return { file }
  const json = parseJson(file, text)
  if (json instanceof UserError) return yield* json
  const recorded = Schema.decodeUnknownOption(SnapshotFile)(json)
  if (Option.isSome(recorded) && !isDeeperThan(json, maxDepth))
    return { file, recorded: recorded.value }
  return yield* new UserError({
    message: `${file} is not a snapshot of format ${FORMAT}.`,
    fix: "Name another file, or delete this one to record it anew."
  })
})

/** Sizes, dates and digests tell of content, which may change at any time. */
const CONTENT: Partial<Record<ListName, ReadonlyArray<string>>> = {
  resources: ["annotations", "size"],
  skills: ["resources"]
}

/** Sorted, so that the file changes only when the server does. */
const listsOf = ({ served, wholeSchemas }: Probe): Lists =>
  Object.fromEntries(
    listNames.flatMap((name) => {
      const { id } = lists[name]
      const items = served[name]?.toSorted((a, b) => (String(a[id]) < String(b[id]) ? -1 : 1))
      const promised = items?.map((item) => {
        const inputSchema = name === "tools" && wholeSchemas?.get(item.name)
        return {
          ...Struct.omit(item, CONTENT[name] ?? []),
          ...(inputSchema ? { inputSchema } : {})
        }
      })
      return promised?.length ? [[name, promised]] : []
    })
  )

/** A list that could not be read would look like one whose items were all removed. */
const listedAll = (probe: Probe) =>
  probe.checks.some(({ name }) => name === "unknown method") &&
  probe.checks.every(({ findings, name }) => !(name.endsWith("/list") && findings.length > 0)) &&
  !isDeeperThan([probe.served, ...(probe.wholeSchemas?.values() ?? [])], maxDepth)

export const checkSnapshot = Effect.fnUntraced(function* (
  { file, recorded }: Snapshot,
  probe: Probe | undefined,
  update: boolean
): Effect.fn.Return<
  {
    readonly state: "skipped" | "recorded" | "unchanged" | "changed" | "updated"
    readonly checks: ReadonlyArray<Check>
  },
  UserError
> {
  // Some lists are read in a later conversation, which a server that stopped never had.
  const missedLists =
    listNames.some((name) => lists[name].statelessOnly && recorded?.[name]) &&
    !probe?.revisions.includes(STATELESS) &&
    !probe?.checks.some(({ name }) => name === `revision ${STATELESS}`)
  if (!probe || !listedAll(probe) || missedLists) return { state: "skipped", checks: [] }
  const current = listsOf(probe)
  const record = save(file, printJson({ mcpSnapshot: FORMAT, ...current }))
  if (recorded === undefined)
    return yield* Effect.as(record, { state: "recorded" as const, checks: [] })

  const findings = servedChanges(recorded, current)
  if (findings.length === 0 || !update)
    return {
      state: findings.length === 0 ? "unchanged" : "changed",
      checks: [{ name: "changes", findings }]
    }
  yield* record
  const accepted = findings.map((each) => ({
    ...each,
    level: "info" as const,
    fix: "None is needed: --update recorded it."
  }))
  return { state: "updated", checks: [{ name: "changes", findings: accepted }] }
})
