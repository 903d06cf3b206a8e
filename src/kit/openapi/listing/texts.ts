/** Takes out of descriptions what a name, or the text beside them, already says. */
import type { Node } from "../../internal/json.ts"

const LINK = /(?<![\w\]`])\[([^[\]\n]+)\]\((?:[^\s()]|\([^\s()]*\))+\)/g

/** Each with the white space that follows it. */
const sentencesOf = (text: string): ReadonlyArray<string> =>
  text.split(/(?=\S)(?<=[.!?]\s{1,4}|\n\n)/)

/** "See [Paging](…) for more details." */
const isPointer = (sentence: string): boolean =>
  /\b(for (more|further) (details|info(rmation)?)|(learn|read) more)\b/i.test(sentence) &&
  /^\W*(see|refer|for|learn|read|to learn|please|check)\b/i.test(sentence) &&
  sentence.search(LINK) !== -1

/** A model cannot follow a link, so only its words stay, unless they just send the reader there. */
export const plainText = (text: string): string =>
  sentencesOf(text)
    .filter((sentence) => !isPointer(sentence))
    .join("")
    .replace(LINK, "$1")
    .replace(/(?<!\S)\*\*(\w[\w ]*:?)\*\*/g, "$1")
    .replace(/(?<=[.:,]) {2,}/g, " ")
    .trim()

const wordsOf = (text: string): ReadonlyArray<string> =>
  text
    .replace(/(?<=\p{Ll})(?=\p{Lu})/gu, " ")
    .toLowerCase()
    .match(/[\p{L}\p{N}]+/gu) ?? []

const FILLER = /^(an?|the|of|for|this|to|be)$/

/** The words that carry a meaning, roughly by their stems. */
const gist = (text: string): ReadonlyArray<string> =>
  wordsOf(text)
    .filter((word) => !FILLER.test(word))
    .map((word) => (word === "identifier" ? "id" : word.replace(/(?<=...)ed?$/, "")))

const MAX_ECHO = 120

/** Such a name does not say what it belongs to, so "The ID of the user" adds something. */
const BARE = /^(\w{0,2}id|name|key|type|slug|code|number|value|token|url|path|\w{0,2})$/i

/**
 * "The ID of the page" tells nothing more about `page_id`, but it does about `page`. The words of
 * `subject`, which is what the tool is called, tell nothing more either.
 */
const isEcho = (text: string, key: string, subject = ""): boolean => {
  // "The server to restore to" gives a direction.
  if (text.length > MAX_ECHO || /\bto\W*$/.test(text)) return false
  const [name, words] = [gist(key), gist(text)]
  if (!name.every((word) => words.includes(word))) return false
  const head = gist(text.split(/ (?:of|for|to) /i)[0] ?? "").at(-1) ?? ""
  // "API" does explain a name of one word, such as `key`.
  const implied = key === "body" ? "request" : name.length > 1 ? "api" : ""
  const known = [...name, ...gist(`${implied} ${BARE.test(key) ? "" : subject}`)]
  return name.includes(head) && words.every((word) => known.includes(word))
}

const PAGING_KEY =
  /^((start|next|page)[_-]?)?cursor$|^(page[_-]?(token|size)|per[_-]?page|limit|max[_-]?results)$/i

/** What every API says of such a parameter. A number, or the name of a field, is not among it. */
const PAGING_WORDS = `if not supplied provided specified then is that will in from on per by after starting used
  this endpoint api request response previous next first full list page pages results result items
  objects entries records cursor token value number maximum max size limit limits return returns
  returned include desired fetch retrieve single pagination paginated optional`

let pagingGist: ReadonlySet<string> | undefined

const isAboutPaging = (sentence: string, key: string): boolean =>
  PAGING_KEY.test(key) &&
  !/[a-z](_|[A-Z])/.test(sentence.replaceAll(key, "")) &&
  gist(sentence).every((word) => (pagingGist ??= new Set(gist(PAGING_WORDS))).has(word))

const VALUES =
  /^(?:the )?(?:only )?(?:possible|allowed|valid|supported) (?:\S+ )?values?\b[\w ]*?(?: is| are| include|:)(.+)/is

/** "Possible values are `a` or `b`", where an `enum` or a field of the object already has them. */
const repeatsValues = (sentence: string, { enum: values, properties }: Node): boolean => {
  const [, given] = VALUES.exec(sentence) ?? []
  if (given === undefined) return false
  const words = gist(given).filter((word) => word !== "or" && word !== "and")
  const known = gist(JSON.stringify(values ?? properties ?? ""))
  return (
    words.length > 0 &&
    words.every((word) => known.includes(word)) &&
    // Fewer values than the `enum` has are a rule of their own.
    (values === undefined || known.every((word) => words.includes(word)))
  )
}

export const isDeprecated = ({ deprecated, description }: Node): boolean =>
  deprecated === true ||
  /^\W*deprecated(\W*$|[*_ ]*[.:,!)-]| (in|since|as of)\b)/i.test(String(description))

/** Of something that should not be used, a model needs to know only what to use in its place. */
export const deprecationOf = (description: string): string =>
  sentencesOf(/deprecat/i.test(description) ? description : `Deprecated. ${description}`)
    .filter((sentence) => /deprecat|instead|\buse\b|favou?r|replaced|supersed/i.test(sentence))
    .join("")
    .trim()

/** The description of the field `key`, without what its name and the rest of its schema say. */
export const withoutEchoes = (field: Node, key: string, subject: string): string => {
  const description = String(field["description"])
  // Of "The timeout (in seconds)" and "A URL that is called at the end", the second part is enough.
  const [, start = "", aside, clause] =
    /^([\w ]+?) (?:\(([^()]+)\)\.?$|(?:that|which) ((?:should|must|will|is|are) .+))/s.exec(
      description
    ) ?? []
  return sentencesOf(isEcho(start, key, subject) ? (aside ?? clause ?? "") : description)
    .filter(
      (sentence) =>
        // It leads into a list.
        /:\s*$/.test(sentence) ||
        !(
          isEcho(
            "enum" in field ? sentence.replace(/^possible values\b/i, key) : sentence,
            key,
            subject
          ) ||
          isAboutPaging(sentence, key) ||
          repeatsValues(sentence, field)
        )
    )
    .join("")
    .trim()
}

/** Words that nearly every operation's text could have. */
const GENERIC = /^(gets?|retrieves?|returns?|fetch(es)?|single|requested|specified|given)$/

/** Of a short first line and the text below it, drops the one that says nothing more. */
export const withoutRepeat = (name: string, description: string): string => {
  const [, heading = "", rest = ""] = /^(?!Deprecated)(.{1,80})\n\n([^]+)$/.exec(description) ?? []
  const said = new Set(wordsOf(`${name} ${heading}`))
  const isEmpty = (word: string) =>
    FILLER.test(word) || GENERIC.test(word) || said.has(word.replace(/s$/, "")) || said.has(word)
  if (heading !== "" && wordsOf(rest).every(isEmpty)) return heading
  const words = heading.toLowerCase().match(/[\p{L}\p{N}]{3,}/gu) ?? []
  const below = `${name} ${rest}`.toLowerCase()
  // By their stems, roughly. One word in three may be a synonym.
  const repeated = words.filter((it) => /^(the|single)$/.test(it) || below.includes(it.slice(0, 4)))
  return words.length > 0 && repeated.length * 3 >= words.length * 2 ? rest : description
}
