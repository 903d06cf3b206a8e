import { findRoot } from "../../project/Project.ts"
import { UserError } from "../../UserError.ts"

/** Words that other tools use for what this one does with no command at all. */
const NOT_COMMANDS = new Set(["help", "version", "init", "new", "create"])

/** Edits between two words, where swapping two neighbours is one edit. */
const distance = (a: string, b: string): number => {
  const rows: Array<Array<number>> = []
  const at = (i: number, j: number): number => (i === 0 || j === 0 ? i + j : (rows[i]?.[j] ?? 0))
  for (let i = 1; i <= a.length; i++) {
    const row: Array<number> = (rows[i] = [])
    for (let j = 1; j <= b.length; j++) {
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]
      const replace = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1)
      row[j] = Math.min(
        at(i - 1, j) + 1,
        at(i, j - 1) + 1,
        replace,
        swapped ? at(i - 2, j - 2) + 1 : Infinity
      )
    }
  }
  return at(a.length, b.length)
}

const suggestionsFor = (typed: string, commands: ReadonlyArray<string>): ReadonlyArray<string> => {
  const word = typed.toLowerCase()
  const near = commands.filter((command) => distance(word, command) <= (command.length < 6 ? 1 : 2))
  if (near.length > 0)
    return near.toSorted((a, b) => distance(word, a) - distance(word, b)).slice(0, 1)
  return /^add($|[-_])/.test(word) ? commands.filter((command) => command.startsWith("add-")) : []
}

/** Refuses a first word that is more likely a command than a folder. A path is always a folder. */
export const mistypedCommand = (
  word: string | undefined,
  commands: ReadonlyArray<string>
): UserError | undefined => {
  if (!word || word.startsWith("-") || commands.includes(word)) return undefined
  if (/^\.{1,2}$/.test(word) || (/[\\/]/.test(word) && !word.startsWith("@"))) return undefined
  const force = `To create a project in a folder of that name: create-effect-mcp ./${word}`
  const suggestions = suggestionsFor(word, commands)
  if (suggestions.length > 0) {
    return new UserError({
      message: `"${word}" is not a command. Did you mean ${suggestions.join(", ")}?`,
      fix: force
    })
  }
  if (NOT_COMMANDS.has(word.toLowerCase())) {
    const message = `"${word}" is not a command. Create a server with create-effect-mcp my-server, or see create-effect-mcp --help.`
    return new UserError({ message, fix: force })
  }
  const root = findRoot(process.cwd())
  if (root === undefined) return undefined
  const message = `"${word}" is not a command, and ${root} is already a project. Its commands: ${commands.join(", ")}.`
  return new UserError({ message, fix: force })
}
