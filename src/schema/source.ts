import { Codegen, Predicate } from "effect"
import type { Schema } from "effect"

/** The names that a piece of code needs, by module. */
export type Imports = Readonly<Record<string, ReadonlyArray<string>>>

/** What generated files import, and the globals that their code relies on. */
export const TAKEN_NAMES: ReadonlyArray<string> = [
  ["Effect", "Schema", "Tool", "McpSchema", "Format", "McpToolkit", "ToolRefusal"],
  ["Array", "Date", "Error", "Infinity", "JSON", "NaN", "Object", "Promise", "ReadonlyArray", "URL"]
].flat()

export const isList = (value: unknown): value is ReadonlyArray<Schema.Json> => Array.isArray(value)

/**
 * A JSON value as an expression. `JSON.stringify` would let a `__proto__` key set the prototype.
 */
export const printValue = (value: Schema.Json): string => {
  if (isList(value)) return `[${value.map(printValue).join(", ")}]`
  if (value === null || !Predicate.isObjectKeyword(value)) return Codegen.literal(value)
  const entries = Object.entries(value).map(
    ([key, member]) => `${Codegen.propertyKey(key)}: ${printValue(member)}`
  )
  return entries.length === 0 ? "{}" : `{ ${entries.join(", ")} }`
}

export const printAccess = (target: string, key: string): string =>
  Codegen.propertyKey(key) === key ? `${target}.${key}` : `${target}[${Codegen.literal(key)}]`

/** Indents every line but the first, for code that starts in the middle of a line. */
export const indentRest = (code: string): string => code.replaceAll("\n", "\n  ")

export const mergeImports = (...all: ReadonlyArray<Imports>): Imports => {
  const merged: Record<string, Array<string>> = {}
  for (const imports of all) {
    for (const module in imports) {
      for (const name of imports[module]!) {
        const names = (merged[module] ??= [])
        if (!names.includes(name)) names.push(name)
      }
    }
  }
  for (const module in merged) merged[module]!.sort()
  return merged
}

const distance = (module: string): number =>
  module.startsWith(".") ? 2 : module.startsWith("#") ? 1 : 0

/** Import statements: packages first, then the kit, then the project's own files. */
export const printImports = (...all: ReadonlyArray<Imports>): string =>
  Object.entries(mergeImports(...all))
    .sort(([a], [b]) => distance(a) - distance(b) || (a < b ? -1 : 1))
    .map(([module, names]) => `import { ${names.join(", ")} } from ${Codegen.literal(module)}`)
    .join("\n")
