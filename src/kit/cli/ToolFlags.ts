import { Option, Predicate, Record } from "effect"
import { Flag } from "effect/cli"
import { dereference, list, literals, members, type Node, record } from "../internal/json.ts"
import { fromText } from "../ToolInputSchema.ts"
import { spellings } from "./names.ts"

/** The command line's own flags. A parameter with such a name becomes `--param-<name>`. */
const RESERVED = new Set(["args", "help", "log-level"])
const IS_FLAG_NAME = /^[^\s=-][^\s=]*$/
const MAX_CHOICES_LENGTH = 200

const types = (nodes: ReadonlyArray<Node>): ReadonlySet<unknown> =>
  new Set(nodes.flatMap((node) => node["type"] ?? "any").filter((type) => type !== "null"))

const isOnly = (nodes: ReadonlyArray<Node>, ...wanted: ReadonlyArray<string>): boolean =>
  types(nodes).size > 0 && [...types(nodes)].every((type) => wanted.includes(String(type)))

/** The schema of an item, for a list of plain values: its flag is given once for each. */
const plainItems = (nodes: ReadonlyArray<Node>, root: Node): ReadonlyArray<Node> | undefined => {
  const arrays = nodes.filter((node) => node["type"] === "array")
  if (!isOnly(nodes, "array") || arrays.some((node) => "prefixItems" in node)) return undefined
  const items = arrays.flatMap((node) => members(node["items"], root))
  return isOnly(items, "string", "number", "integer", "boolean") ? items : undefined
}

const metavar = (nodes: ReadonlyArray<Node>): string => {
  // `Schema.Number` also lists "NaN" and "Infinity" as strings.
  const open = types(nodes.filter((node) => literals(node) === undefined))
  const [type = "string"] = open.size > 0 ? open : types(nodes)
  return open.size > 1 || ["object", "array", "any"].includes(String(type)) ? "json" : String(type)
}

const describe = (nodes: ReadonlyArray<Node>, values: ReadonlyArray<Node>): string => {
  const find = (keyword: string) => nodes.find((node) => keyword in node)?.[keyword]
  const choices = values.every((node) => literals(node) !== undefined || node["type"] === "null")
    ? values.flatMap((node) => literals(node) ?? []).join(", ")
    : ""
  return [
    find("description"),
    choices !== "" && choices.length <= MAX_CHOICES_LENGTH && `(one of: ${choices})`,
    find("default") !== undefined && `(default: ${JSON.stringify(find("default"))})`
  ]
    .filter(Predicate.isString)
    .join(" ")
}

const toFlag = (name: string, key: string, root: Node): Flag.Flag<Option.Option<unknown>> => {
  const schema = record(root["properties"])[key]
  const nodes = members(schema, root)
  const items = plainItems(nodes, root)
  const values = items ?? nodes
  const help = [
    describe([dereference(schema, root), ...nodes], values),
    items && "(repeat for each item)",
    list(root["required"]).includes(key) && "(required)"
  ]
  const description = help.filter(Boolean).join(" ")

  if (isOnly(nodes, "boolean")) {
    return Flag.Boolean(name).pipe(Flag.withDescription(description), Flag.optional)
  }
  const single = Flag.String(name).pipe(
    Flag.withDescription(description),
    Flag.withMetavar(metavar(values)),
    Flag.map((text) => fromText(text, values))
  )
  if (items === undefined) return Flag.optional(single)
  return Flag.map(Flag.atLeast(single, 0), (all) =>
    all.length === 0 ? Option.none() : Option.some(all)
  )
}

/** A parameter whose name cannot be a flag, such as one with only spaces, is left to `--args`. */
const flagNames = (inputSchema: Node): ReadonlyArray<readonly [key: string, name: string]> => {
  const words = spellings(Object.keys(record(inputSchema["properties"])))
  const taken = new Set(words.values())
  return [...words].flatMap(([key, word]) => {
    const name = RESERVED.has(word) ? `param-${word}` : word
    const isUsable = IS_FLAG_NAME.test(name) && (name === word || !taken.has(name))
    return isUsable ? [[key, name] as const] : []
  })
}

/** A flag for each top-level parameter, by its key. None is required, since `--args` may hold it. */
export const make = (inputSchema: Node): Record<string, Flag.Flag<Option.Option<unknown>>> =>
  Record.fromIterableWith(flagNames(inputSchema), ([key, name]) => [
    key,
    toFlag(name, key, inputSchema)
  ])

/**
 * Writes `--mode -c` as `--mode=-c`, since the parser takes any word with a dash for a flag. One of
 * the command's own flags stays a flag: the value before it was forgotten.
 */
export const joinValues = (words: ReadonlyArray<string>, root: Node): ReadonlyArray<string> => {
  const flags = flagNames(root)
  const names = new Set([...RESERVED, ...flags.flatMap(([, name]) => [name, `no-${name}`])])
  const isOwnFlag = (word: string) => word === "-h" || names.has(/^--([^=]+)/.exec(word)?.[1] ?? "")
  const takingValues = new Set(
    flags
      .filter(([key]) => !isOnly(members(record(root["properties"])[key], root), "boolean"))
      .map(([, name]) => `--${name}`)
  )
  const joined: Array<string> = []
  for (const word of words) {
    const isValue =
      takingValues.has(joined.at(-1) ?? "") && word.startsWith("-") && !isOwnFlag(word)
    joined.push(isValue ? `${joined.pop()}=${word}` : word)
  }
  return joined
}
