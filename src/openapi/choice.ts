/** Which operations become tools. */
import { Array as Arr, Effect, Schema } from "effect"
import { nameKey } from "../project/source/items.ts"
import { UserError } from "../UserError.ts"
import type { Operation } from "./api.ts"
import { isReadOnly } from "./endpoints.ts"

/** Cursor's limit was 40 tools, and every tool takes room in the model's context. */
export const MAX_UNASKED = 40

export const Choice = Schema.Struct({
  tag: Schema.Array(Schema.String),
  operation: Schema.Array(Schema.String),
  exclude: Schema.Array(Schema.String),
  readOnly: Schema.Boolean,
  all: Schema.Boolean
})
export type Choice = typeof Choice.Type

export const isOpen = ({ all, operation, readOnly, tag }: Choice): boolean =>
  !all && !readOnly && tag.length + operation.length === 0

export interface Chosen {
  readonly operations: ReadonlySet<Operation>
  /** By `--operation`. */
  readonly named: ReadonlySet<Operation>
  readonly excluded: ReadonlySet<Operation>
}

/** Finds operations by any of their labels: as typed, else in any spelling, else as a list with commas. */
const finder = (
  operations: ReadonlyArray<Operation>,
  labels: (each: Operation) => ReadonlyArray<string>
) => {
  const index = (keyOf: (label: string) => string) => {
    const found = new Map<string, Set<Operation>>()
    for (const operation of operations) {
      for (const key of labels(operation).map(keyOf)) {
        found.set(key, (found.get(key) ?? new Set()).add(operation))
      }
    }
    return (word: string) => found.get(keyOf(word))
  }
  const [exactly, anyhow] = [index(String), index(nameKey)]
  const find = (word: string): Array<{ word: string; found: Set<Operation> | undefined }> => {
    const found = exactly(word) ?? anyhow(word)
    return found || !word.includes(",")
      ? [{ word, found }]
      : word.split(",").filter(Boolean).flatMap(find)
  }
  return find
}

export const choose = Effect.fnUntraced(function* (
  names: ReadonlyMap<Operation, string>,
  choice: Choice,
  /** A remembered choice may name what the description no longer has. */
  options: { readonly remembered: Choice | undefined }
): Effect.fn.Return<Chosen, UserError> {
  const all = [...names.keys()]
  const idsOf = (each: Operation) => [each.id, names.get(each) ?? "", `${each.method} ${each.path}`]
  const tags = Arr.dedupe(all.flatMap((operation) => operation.tags))

  const lookUp = Effect.fnUntraced(function* (flag: "tag" | "operation" | "exclude") {
    if (choice[flag].length === 0) return new Set<Operation>()
    const find = finder(all, flag === "tag" ? ({ tags }) => tags : idsOf)
    const unknown = choice[flag]
      .filter((word) => !options.remembered?.[flag].includes(word))
      .flatMap(find)
      .find(({ found }) => found === undefined)
    if (unknown === undefined) {
      return new Set(choice[flag].flatMap(find).flatMap(({ found = [] }) => [...found]))
    }
    return yield* new UserError({
      message: `The description has no ${flag === "tag" ? "tag" : "operation"} ${JSON.stringify(unknown.word)}.`,
      fix:
        flag === "tag" && tags.length > 0
          ? `It has: ${tags.join(", ")}`
          : "See what it has with --list."
    })
  })
  const [tagged, named, excluded] = [
    yield* lookUp("tag"),
    yield* lookUp("operation"),
    yield* lookUp("exclude")
  ]

  const isNarrowed = choice.tag.length + choice.operation.length > 0
  const operations = all.filter(
    (each) =>
      (!isNarrowed || tagged.has(each) || named.has(each)) &&
      !excluded.has(each) &&
      (!choice.readOnly || isReadOnly(each.method))
  )
  return { operations: new Set(operations), named, excluded }
})
