/** Ranks tools for a request in a user's words. MiniSearch scores each of its words, by BM25. */
import MiniSearch, { type SearchResult } from "minisearch"
import { type Entry, isVerb, MAX_DETAILS, summaryOf, type Traits, traitsOf } from "./entries.ts"
import { parseRequest, type Word } from "./request.ts"
import { termsOf } from "./words.ts"

/** The tools that have any word of the request, best first. For a blank request it gives them all. */
export type Search = (query: string) => ReadonlyArray<Entry>

/** Tuned on many APIs, and measured on others by the benchmark's scenario `searchQuality`. */
const WEIGHTS = {
  fields: { summary: 0.9, all: 1.2, inputs: 0.9 },
  synonym: 0.75,
  /** Of a synonym such as "create", which very many words lead to. */
  verbSynonym: 0.45,
  /** Of a word that only starts as the one asked for, and of one that differs in a letter. */
  nearWord: 0.6,
  /** For a tool that reads if the request asks something, and for another if it does not. */
  rightKind: 3,
  /** For a tool that deletes or undoes, if the request does not ask for that. */
  unaskedRemoval: 0.6,
  deprecated: 0.7,
  /** An exponent. */
  commonness: 0.1
}

const REMOVAL =
  /^(del|delet|remov|destroi|revok|disabl|un(follow|subscrib|assign|link|pin|ban|block))$/

const makeIndex = (entries: ReadonlyArray<Entry>): MiniSearch => {
  const index = new MiniSearch({
    fields: Object.keys(WEIGHTS.fields),
    tokenize: termsOf,
    searchOptions: {
      tokenize: (terms) => terms.split(" "),
      combineWith: "AND",
      boost: WEIGHTS.fields,
      // A word that a description repeats says little more than one that it has once.
      bm25: { k: 0.6, b: 0.5, d: 0.5 },
      weights: { prefix: 1, fuzzy: 1 }
    }
  })
  index.addAll(
    entries.map(({ description, inputs, name, title, toolsets }, id) => ({
      id,
      inputs,
      summary: `${name} ${title} ${summaryOf(description)}`,
      all: `${name} ${title} ${toolsets.join(" ")} ${description.slice(0, MAX_DETAILS)}`
    }))
  )
  return index
}

/** The tools that have the word, or something like it. A tool can come more than once. */
const matchesOf = (index: MiniSearch, word: Word): ReadonlyArray<SearchResult> => {
  const weighted = (results: ReadonlyArray<SearchResult>, weight: number) =>
    // MiniSearch adds the scores of a phrase's terms up, and multiplies by their number too.
    results.map((it) => ({ ...it, score: (weight * it.score) / it.queryTerms.length ** 1.5 }))
  const exact = word.terms.flatMap((term) => index.search(term))
  const related = word.synonyms.map((terms) => index.search(terms))
  // A rare synonym of a common word is no strong evidence.
  const rarity = (count: number) =>
    Math.log(1 + (index.documentCount - count + 0.5) / (count + 0.5))
  const common = rarity(new Set([...exact, ...related.flat()].map(({ id }) => id)).size)
  const isUnknown = exact.length + related.flat().length === 0
  const near = word.terms
    .filter(({ length }) => length > 3)
    .flatMap((term) =>
      index.search(term, { prefix: true, fuzzy: isUnknown && term.length > 4 && 1 })
    )
  return [
    ...exact,
    ...related.flatMap((it, at) =>
      weighted(
        it,
        (isVerb(word.synonyms[at] ?? "") ? WEIGHTS.verbSynonym : WEIGHTS.synonym) *
          (common / rarity(it.length)) ** 0.4
      )
    ),
    ...weighted(near, WEIGHTS.nearWord)
  ]
}

interface Tally {
  /** The best score for each word of the request that the tool has. */
  readonly scores: Map<Word, number>
  readonly terms: Set<string>
}

const scoreOf = (tool: Traits, { scores, terms }: Tally, isQuestion: boolean): number => {
  const covered = (all: ReadonlyArray<string>) =>
    all.filter((term) => terms.has(term)).length / (all.length || 1)
  const isUnaskedRemoval = tool.name.some((term) => REMOVAL.test(term) && !terms.has(term))
  return (
    [...scores.values()].reduce((sum, score) => sum + score) *
    Math.sqrt(scores.size) *
    (1 + covered(tool.name) + covered(tool.title)) *
    tool.commonness ** WEIGHTS.commonness *
    (tool.reads === isQuestion ? WEIGHTS.rightKind : 1) *
    (isUnaskedRemoval ? WEIGHTS.unaskedRemoval : 1) *
    (tool.entry.description.startsWith("Deprecated") ? WEIGHTS.deprecated : 1)
  )
}

export const make = (entries: ReadonlyArray<Entry>): Search => {
  const index = makeIndex(entries)
  const tools = traitsOf(entries)

  return (query) => {
    if (/^[\s*]*$/.test(query)) return entries
    const { isQuestion, words } = parseRequest(query)
    const tallies = new Map<number, Tally>()
    for (const word of words) {
      for (const { id, score, terms } of matchesOf(index, word)) {
        const tally = tallies.get(id) ?? { scores: new Map(), terms: new Set() }
        tallies.set(id, tally)
        tally.scores.set(word, Math.max(tally.scores.get(word) ?? 0, word.weight * score))
        for (const term of terms) tally.terms.add(term)
      }
    }
    return tools
      .flatMap((tool, id) => {
        const tally = tallies.get(id)
        if (!tally) return []
        const { entry } = tool
        const isNamed = entry.name.toLowerCase() === query.trim().toLowerCase()
        return [{ entry, score: isNamed ? Number.MAX_VALUE : scoreOf(tool, tally, isQuestion) }]
      })
      .toSorted((a, b) => b.score - a.score)
      .map(({ entry }) => entry)
  }
}
