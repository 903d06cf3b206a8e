/** What the ranking knows of each tool before any request. */
import { termsOf, wordsOf } from "./words.ts"

export interface Entry {
  readonly name: string
  readonly title: string
  readonly description: string
  /** The words of its parameters. */
  readonly inputs: string
  readonly toolsets: ReadonlyArray<string>
  readonly isReadOnly: boolean
}

export interface Traits {
  readonly entry: Entry
  /** The terms of its name. */
  readonly name: ReadonlyArray<string>
  /** The terms of its title, or of its first sentence. */
  readonly title: ReadonlyArray<string>
  /** Whether it answers questions. Many APIs search with POST, which does not count as read-only. */
  readonly reads: boolean
  /** How many tools' names mention the rarest thing in its own. An API's main objects have many tools. */
  readonly commonness: number
}

const READING = /^(get|list|retriev|fetch|read|show|search|find|view|return)$/
const WRITING =
  /^(creat|add|new|insert|post|updat|edit|modifi|patch|chang|set|put|replac|delet|del|remov|destroi)$/

/** A term in more than this share of the names, such as "api", tells nothing. */
const MAX_SHARE = 0.6

export const isVerb = (term: string): boolean => READING.test(term) || WRITING.test(term)

export const MAX_DETAILS = 1500

const SENTENCE_END = /(?<!Deprecated|\be\.g|\bi\.e)[.!?](?=\s)|。|\n\s*\n/

/** The first sentence or paragraph, which says what the tool does. */
export const summaryOf = (description: string): string => {
  const text = description.trim().slice(0, MAX_DETAILS)
  const end = text.search(SENTENCE_END)
  return (end === -1 ? text : text.slice(0, end + 1)).replace(/\s+/g, " ").trim()
}

export const traitsOf = (entries: ReadonlyArray<Entry>): ReadonlyArray<Traits> => {
  const names = entries.map(({ name }) => [...new Set(termsOf(name))])
  const counts = new Map<string, number>()
  for (const term of names.flat()) counts.set(term, (counts.get(term) ?? 0) + 1)
  const countOf = (term: string) => counts.get(term) ?? 0
  const isThing = (term: string) =>
    !isVerb(term) && term !== "id" && countOf(term) < MAX_SHARE * entries.length

  return entries.map((entry, index) => {
    const name = names[index] ?? []
    const title = termsOf(entry.title || summaryOf(entry.description))
    const things = name.filter(isThing)
    // The name is not stemmed here, as "lists" in a name is a thing. A POST may also read.
    const verb =
      [...title.slice(0, 1), ...wordsOf(entry.name)].find((it) => it !== "post" && isVerb(it)) ?? ""
    return {
      entry,
      name,
      title,
      reads: entry.isReadOnly || READING.test(verb),
      commonness: things.length > 0 ? Math.min(...things.map(countOf)) : 1
    }
  })
}
