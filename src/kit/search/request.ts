/** Reads a request: which words to look for, and whether it asks something or orders something. */
import { Array as Arr } from "effect"
import { isVerb } from "./entries.ts"
import { synonymsOf } from "./thesaurus.ts"
import { isStopWord, termOf, termsOf, wordsOf } from "./words.ts"

export interface Word {
  /** Its own term, and the one that it makes with the next word, as "log in" makes "login". */
  readonly terms: ReadonlyArray<string>
  /** Each is one or more terms, with spaces between them. */
  readonly synonyms: ReadonlyArray<string>
  readonly weight: number
}

const MAX_LENGTH = 500

const PREAMBLE =
  /^(please |hey |just |(can|could|would|will) (you|we) |(i|we) (want|need|would like|d like|have) to |how (do|can) (i|we) |how to |help me |let me )*/
const QUESTION =
  /^(what|which|who|whose|when|where|why|how|is|are|am|was|were|do(?! not)|does|did|has|have (i|we|you|they|any\w*)|any\w*|can i|show|list|get(?! rid| back| notified| alerted)|find|search|look|see|view|read|check|fetch|retrieve|download|display|count|pull up|(tell|give) me)\b/

const ASKS_FOR_MANY =
  /^(who(?! am)|which|any)\b|\b(are|all|every)\b|^(\w+ ){1,4}(?!details)\w{2,}[^\Wsui]s\b/

/** The form of a value tells what kind of thing the tool must take. */
const VALUES: ReadonlyArray<readonly [kinds: string, form: RegExp]> = [
  ["url", /https?:\/\//],
  ["email user", /\w@[\w-]+\.\w/],
  ["user", /(?<!\w)@\w/],
  ["channel tag", /(?<!\w)#\p{L}/u],
  ["file", /\w\.(pdf|png|jpe?g|gif|docx?|xlsx?|csv|txt|zip|mp[34]|mov|md|json)\b/i],
  ["domain", /(^|\s)[\w.-]+\.(com|org|net|io|dev|co)\b(?![@.]\w)/],
  ["amount price", /[$€£] ?\d/],
  ["percent", /\d ?%/],
  ["id", /\b[A-Z]{2,}-\d|#\d/],
  ["schedule", /\b(tomorrow|tonight|next (week|month)|\d+ ?[ap]m)\b/i],
  ["schedule", /\b(mon|tues|wednes|thurs|fri|satur|sun)day\b/i]
]

/** A word that the request does not have, but suggests. */
const implied = (words: string): Word => ({ terms: termsOf(words), synonyms: [], weight: 0.5 })

const isParticle = (word: string): boolean => /^(up|down|out|off|on|in|away|back|over)$/.test(word)

/** Nearly every request has one of these, whether or not the tool is about the user. */
const isSelf = (word: string): boolean => /^(i|me|my|mine)$/.test(word)

const wordAt = (words: ReadonlyArray<string>, index: number): Word => {
  const [word = "", ...after] = words.slice(index, index + 5)
  const [next = ""] = after
  const phrases = [
    `${word} ${next}`,
    // "Take the song out" means what "take out the song" does.
    ...after.filter(isParticle).map((particle) => `${word} ${particle}`)
  ]
  const ofPhrases = next === "" ? [] : phrases.flatMap(synonymsOf)
  // "Get rid of" gets nothing, and "set up" sets nothing.
  const isMute = isStopWord(word) || (ofPhrases.length > 0 && isVerb(word))
  const synonyms = (ofPhrases.length > 0 ? ofPhrases : synonymsOf(word)).map((synonym) =>
    termsOf(synonym).join(" ")
  )
  return {
    terms: isMute ? [] : Arr.dedupe([termOf(word), termOf(word + next)]),
    synonyms: Arr.dedupe(synonyms.filter(Boolean)),
    weight: isSelf(word) ? 0.4 : 1
  }
}

export const parseRequest = (
  query: string
): { readonly words: ReadonlyArray<Word>; readonly isQuestion: boolean } => {
  const start = query.slice(0, MAX_LENGTH)
  const text = wordsOf(start).join(" ").replace(PREAMBLE, "")
  const words = text.split(" ")
  const isQuestion = QUESTION.test(text)
  const kinds = VALUES.flatMap(([kind, form]) => (form.test(start) ? kind : []))
  if (isQuestion && ASKS_FOR_MANY.test(text)) kinds.push("list")
  const hints = Arr.dedupe(kinds).map(implied)
  return { words: [...words.map((_, index) => wordAt(words, index)), ...hints], isQuestion }
}
