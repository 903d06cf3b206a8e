import { Effect, String as Str } from "effect"
import type { ItemKind } from "../../project/source/itemKinds.ts"
import { UserError } from "../../UserError.ts"

/**
 * VS Code allows 64 characters, of which its prefix takes up to 18. Cursor and Codex are similar.
 */
const MAX_TOOL_NAME = 46
const MAX_NAME = 64

const RESERVED_WORDS = new Set(
  `arguments await break case catch class const continue debugger default delete do else enum eval
  export extends false finally for function if implements import in instanceof interface let new null
  package private protected public return static super switch then this throw true try typeof
  undefined var void while with yield globalThis require exports`.split(/\s+/)
)

export interface Spellings {
  readonly snake: string
  readonly kebab: string
  /** Usable as a variable: a reserved word ends in an underscore. */
  readonly camel: string
  readonly pascal: string
  readonly sentence: string
}

/** An import spells each of its thousands of names many times. */
const spelled = new Map<string, Spellings>()

/** Digits stay with the word before them, so that `s3_upload` keeps its name. */
export const spell = (name: string): Spellings => {
  const known = spelled.get(name)
  if (known) return known
  const words = name
    .replace(
      /(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z]\d*)(?=[A-Z])|(?<=[A-Z])(?=[A-Z](?!s\b|s[^a-z])[a-z])/g,
      " "
    )
    .toLowerCase()
    .split(/[^a-z\d]+/)
    .filter(Str.isNonEmpty)
  const pascal = words
    .map(Str.capitalize)
    .join("")
    .replace(/^(?=\d)/, "_")
  const camel = Str.uncapitalize(pascal)
  const spellings = {
    snake: words.join("_"),
    kebab: words.join("-"),
    camel: RESERVED_WORDS.has(camel) ? `${camel}_` : camel,
    pascal,
    sentence: Str.capitalize(words.join(" "))
  }
  spelled.set(name, spellings)
  return spellings
}

/** The name of an event. Its dots are kept, and each part between them becomes snake_case. */
export const dottedName = (typed: string): string =>
  typed
    .split(".")
    .map((part) => spell(part).snake)
    .filter(Str.isNonEmpty)
    .join(".")

const flawOf = (kind: ItemKind, typed: string): string | undefined => {
  const stray = /[^\w\s.-]/u.exec(typed)?.[0]
  if (stray !== undefined)
    return `it holds "${stray}", and clients take only ASCII letters, digits and _`
  if (!/^[a-z]/i.test(typed)) return "it must start with a letter"
  const { kebab, snake } = spell(typed)
  const limit = kind === "tool" ? MAX_TOOL_NAME : MAX_NAME
  if (snake.length > limit)
    return `it has ${snake.length} characters, and clients drop or cut names over ${limit}`
  if (kebab === "index") return "index.ts is the file that lists them all"
  if (/^(?:con|prn|aux|nul|com\d|lpt\d)$/.test(kebab))
    return `Windows cannot hold a file named ${kebab}.ts`
  return undefined
}

/** A name as the user typed it, in each spelling. */
export const parseName = (kind: ItemKind, typed: string): Effect.Effect<Spellings, UserError> => {
  const flaw = flawOf(kind, typed.trim())
  if (flaw === undefined) return Effect.succeed(spell(typed))
  return Effect.fail(
    new UserError({
      message: `Cannot name the ${kind} ${JSON.stringify(typed)}: ${flaw}.`,
      fix: "Choose another name, such as search_notes."
    })
  )
}

/** Clients drop other names, and `input.constructor` finds something even when it is left out. */
export const isInputName = (name: string): boolean =>
  /^[\w.-]{1,64}$/.test(name) && !(name in Object.prototype)

/** `name`, with `suffix` added for as long as it is taken. */
export const freeName = (name: string, suffix: string, taken: ReadonlyArray<string>): string =>
  taken.includes(name) ? freeName(name + suffix, suffix, taken) : name

/** Names as they can be typed in `MCP_TOOLSETS` and a URL: the tag "Pet Store" is `pet-store`. */
export const toolsetNames = (given: ReadonlyArray<string>): ReadonlyArray<string> => [
  ...new Set(
    given.flatMap(
      (text) =>
        text
          .toLowerCase()
          .match(/[\p{L}\p{M}\p{N}_.]+/gu)
          ?.join("-") ?? []
    )
  )
]
