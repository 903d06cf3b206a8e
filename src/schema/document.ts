/** Reads a JSON or YAML document that a user gave us, within limits. */
import { Effect, FileSystem, Predicate } from "effect"
import type { Schema } from "effect"
import type { ParseError } from "jsonc-parser"
import { UserError } from "../UserError.ts"

/** Depth and values are counted with YAML aliases expanded. */
export const DOCUMENT_LIMITS = { bytes: 16 * 1024 * 1024, depth: 128, values: 2_000_000 } as const

const TOO_LARGE = `it is larger than ${DOCUMENT_LIMITS.bytes / 1024 / 1024} MiB`
const TOO_DEEP = `it is nested more than ${DOCUMENT_LIMITS.depth} levels deep`
const TOO_MANY = `it holds more than ${DOCUMENT_LIMITS.values} values, counting what its aliases repeat`

const refuse = (name: string, reason: string): UserError =>
  new UserError({
    message: `Cannot read ${name}: ${reason}`,
    fix: "Give a JSON or YAML file, saved as UTF-8."
  })

const checkLimits = (root: unknown): void => {
  let values = 0
  const visit = (value: unknown, depth: number): void => {
    if (++values > DOCUMENT_LIMITS.values) throw new Error(TOO_MANY)
    if (!Predicate.isObjectKeyword(value)) return
    if (depth > DOCUMENT_LIMITS.depth) throw new Error(TOO_DEEP)
    for (const member of Object.values(value)) visit(member, depth + 1)
  }
  visit(root, 1)
}

const parseJsonWithComments = async (text: string): Promise<unknown> => {
  const { getNodeValue, parseTree, printParseErrorCode } = await import("jsonc-parser")
  const errors: Array<ParseError> = []
  const tree = parseTree(text, errors, { allowTrailingComma: true })
  const [error] = errors
  if (error === undefined) return tree && getNodeValue(tree)
  const lines = text.slice(0, error.offset).split("\n")
  const position = `line ${lines.length}, column ${lines.at(-1)!.length + 1}`
  throw new Error(`${printParseErrorCode(error.error)} at ${position}`)
}

const parseYaml = async (text: string): Promise<unknown> => {
  const { parse } = await import("yaml")
  // The check for repeated keys is quadratic; as in JSON, the last one wins.
  return parse(text, {
    merge: true,
    uniqueKeys: false,
    maxAliasCount: 10_000,
    logLevel: "error",
    schema: "core"
  })
}

const parse = async (text: string, name: string): Promise<unknown> => {
  if (/\.ya?ml$/iu.test(name) || !/^\s*(?:[{[]|\/[/*])/u.test(text)) return parseYaml(text)
  try {
    return JSON.parse(text)
  } catch {
    return parseJsonWithComments(text)
  }
}

/** `name` is the file or address that the bytes came from. Aliases share objects in the result. */
export const parseDocument = (
  bytes: Uint8Array,
  name: string
): Effect.Effect<Schema.Json, UserError> =>
  Effect.tryPromise({
    try: async () => {
      if (bytes.length > DOCUMENT_LIMITS.bytes) throw new Error(TOO_LARGE)
      const document = await parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes), name)
      if (Predicate.isNullish(document)) throw new Error("it is empty")
      checkLimits(document)
      return document as Schema.Json
    },
    catch: (error) => {
      const reason = Predicate.isError(error) ? error.message : String(error)
      return refuse(name, reason.includes("call stack size") ? TOO_DEEP : reason.trimEnd())
    }
  })

export const readDocument = Effect.fn("readDocument")(
  function* (path: string) {
    const fs = yield* FileSystem.FileSystem
    const { size, type } = yield* fs.stat(path)
    if (type === "Directory") return yield* refuse(path, "it is a folder")
    if (size > DOCUMENT_LIMITS.bytes) return yield* refuse(path, TOO_LARGE)
    return yield* parseDocument(yield* fs.readFile(path), path)
  },
  (effect, path) =>
    Effect.catchTag(effect, "PlatformError", ({ reason, message }) =>
      Effect.fail(refuse(path, reason._tag === "NotFound" ? "there is no such file" : message))
    )
)
