/** Turns names, descriptions and requests into the terms that the search compares. */
import { stemmer } from "stemmer"

/** Scripts that put no spaces between words are compared by pairs of characters. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]/u
const WORD = new RegExp(`${UNSPACED.source}+|(?:(?!${UNSPACED.source})[\\p{L}\\p{N}])+`, "gu")

const pairsOf = (run: string): ReadonlyArray<string> =>
  Array.from({ length: Math.max(run.length - 1, 1) }, (_, index) => run.slice(index, index + 2))

/** In lower case and without accents. `listPets` and `list_pets` are two words each. */
export const wordsOf = (text: string): ReadonlyArray<string> =>
  (
    text
      .normalize("NFKD")
      .replace(/[\u0300-\u036f]|['’]s\b/g, "")
      .normalize("NFC")
      .replace(/(?<=\p{Ll})(?=\p{Lu}\p{Ll})/gu, " ")
      .toLowerCase()
      .match(WORD) ?? []
  ).flatMap((word) => (UNSPACED.test(word) ? pairsOf(word) : word))

const STOP_WORDS = new Set(
  `a an the this that these those of to in on at for from by with into about as and or but
  is are was were be been am do does did has have had will would can could should please it its
  there here some any so just still now want need we us our you your he she they them his
  her their what which who whom when where why how if then than t up out off s one thing things
  today yesterday tomorrow`.split(/\s+/)
)

export const isStopWord = (word: string): boolean => STOP_WORDS.has(word)

/** Forms that the stemmer misses, or would take for another word. */
const IRREGULAR = new Map(
  Object.entries({
    settings: "setting",
    children: "child",
    people: "person",
    statuses: "statu",
    sent: "send",
    made: "make",
    said: "sai",
    paid: "pai",
    bought: "bui",
    sold: "sell",
    wrote: "write"
  })
)

/** Descriptions repeat their words, and stemming each time would take much of the first search. */
const stems = new Map<string, string>()
const MAX_STEMS = 20_000

/** One term for all forms of an English word. */
export const termOf = (word: string): string => {
  const term = stems.get(word) ?? IRREGULAR.get(word) ?? stemmer(word)
  if (stems.size < MAX_STEMS) stems.set(word, term)
  return term
}

export const termsOf = (text: string): Array<string> =>
  wordsOf(text)
    .filter((word) => !isStopWord(word))
    .map(termOf)
