import { Array as Arr, String as Str } from "effect"

/** `Str.kebabCase` would make `sha-256` of `sha256`, and drop letters outside ASCII. */
const kebabCase = Str.noCase({
  delimiter: "-",
  splitRegExp: [/([\p{Ll}\d])(\p{Lu})/gu, /(\p{Lu})(\p{Lu}\p{Ll})/gu],
  stripRegExp: /[^\p{L}\p{M}\p{N}]+/gu
})

/**
 * A distinct kebab-case word for each name. Names that would share a word keep their own spelling,
 * since numbers would swap their meaning when another is added.
 */
export const spellings = (names: ReadonlyArray<string>): ReadonlyMap<string, string> =>
  new Map(
    Object.entries(Arr.groupBy(names, kebabCase)).flatMap(([word, group]) =>
      group.map((name) => [name, group.length === 1 && word !== "" ? word : name] as const)
    )
  )

/** The command in the package's `bin`. */
export const commandName = (packageName: string): string =>
  `${packageName.replace(/^@.*\//, "")}-cli`
