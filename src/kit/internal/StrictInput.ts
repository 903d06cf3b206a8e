/** Decodes arguments, and says in one reply all that is wrong with them. */
import {
  Array as Arr,
  Effect,
  Function,
  Order,
  Predicate,
  Schema,
  SchemaAST,
  SchemaIssue
} from "effect"
import { McpSchema } from "effect/ai"
import { truncate } from "../ToolFailure.ts"
import * as ToolInputSchema from "../ToolInputSchema.ts"
import * as ToolJsonSchema from "../ToolJsonSchema.ts"
import { isDeeperThan, list, listedValues, members, type Node, record, valueAt } from "./json.ts"

type Path = ReadonlyArray<PropertyKey>

interface Problem {
  readonly path: Path
  readonly message: string
}

const UNKNOWN_KEY = "Unknown key"

const listIssues = SchemaIssue.makeFormatterStandardSchemaV1({
  leafHook: (issue) =>
    issue._tag === "UnexpectedKey" || (issue._tag === "InvalidType" && SchemaAST.isNever(issue.ast))
      ? UNKNOWN_KEY
      : SchemaIssue.defaultLeafHook(issue)
})

/** The required keys whose listed values differ between a union's objects, with all their values. */
const tagsOf = Function.memoize((union: SchemaAST.AST) => {
  const root = ToolJsonSchema.fromSchema(Schema.make<Schema.Top>(union), { strict: false })
  const objects = members(root, root).filter(({ type }) => type === "object")
  return list(objects[0]?.["required"]).flatMap((name) => {
    const key = String(name)
    const each = objects.map(({ properties, required }) =>
      list(required).includes(key) ? listedValues(record(properties)[key], root) : undefined
    )
    const values = Arr.dedupe(each.flat())
    const isTag = !values.includes(undefined) && each.some((own) => own?.length !== values.length)
    return isTag ? [{ key, values }] : []
  })
})

/** The problems of the member that `value`, which lies at `at`, comes nearest to. */
const ofNearest = (
  union: SchemaAST.AST,
  candidates: ReadonlyArray<ReadonlyArray<Problem>>,
  value: unknown,
  at: Path
): ReadonlyArray<Problem> => {
  if (!Predicate.isObjectOrArray(value)) return candidates.flat()
  const tags = Predicate.isObject(value) ? tagsOf(union) : []
  const wrong = tags.find(({ key, values }) => !values.includes(record(value)[key]))
  if (wrong) {
    const expected = wrong.values.map((each) => JSON.stringify(each)).join(" | ")
    return [{ path: [...at, wrong.key], message: `Expected ${expected}` }]
  }
  const fewest = (counts: (problem: Problem) => boolean) =>
    Order.mapInput(Order.Number, (all: ReadonlyArray<Problem>) => all.filter(counts).length)
  const nearness = Order.combineAll([
    fewest(({ path }) => tags.some(({ key }) => key === path[at.length])),
    fewest(({ message }) => message === UNKNOWN_KEY),
    fewest(() => true)
  ])
  return Arr.sort(candidates, nearness)[0] ?? []
}

/** What is wrong with `input`. Of a union, only the member that the caller meant is heard. */
const problemsOf = (root: SchemaIssue.Issue, input: unknown): ReadonlyArray<Problem> => {
  const visit = (issue: SchemaIssue.Issue, at: Path): ReadonlyArray<Problem> => {
    if (issue._tag === "Pointer") return visit(issue.issue, [...at, ...issue.path])
    if (issue._tag === "Encoding") return visit(issue.issue, at)
    if (issue._tag === "Composite") return issue.issues.flatMap((each) => visit(each, at))
    if (issue._tag === "AnyOf" && issue.issues.length > 0) {
      const candidates = issue.issues.map((each) => visit(each, at))
      return ofNearest(issue.ast, candidates, valueAt(input, at.map(String)), at)
    }
    return listIssues(issue).issues.map(({ message, path = [] }) => ({
      message,
      path: [...at, ...(path as Path)]
    }))
  }
  return visit(root, [])
}

/** Claude Code cuts error text near 11,000 characters. */
const MAX_MESSAGE_LENGTH = 8000
const MAX_PROBLEM_LENGTH = 400
const MAX_EXPLAINED = 20

/** Gives more lines for a refusal, from the places in `input` that are wrong. */
export type Explain = (
  input: unknown,
  paths: ReadonlyArray<ToolInputSchema.Path>
) => ReadonlyArray<string>

/** The reply to arguments that do not fit `jsonSchema`: every problem at once, within a size limit. */
const invalid = (
  input: unknown,
  jsonSchema: Node,
  found: ReadonlyArray<Problem>,
  explain?: Explain
) => {
  const levels = ToolInputSchema.unknownKeys(input, jsonSchema)
  const problems = new Set<string>()
  for (const { message, path } of found) {
    if (message === UNKNOWN_KEY && levels.length > 0) continue
    const where = ToolInputSchema.formatPath(path)
    problems.add(truncate(where === "" ? message : `${where}: ${message}`, MAX_PROBLEM_LENGTH))
  }
  const parts = [
    ToolInputSchema.formatUnknownKeys(levels),
    ToolInputSchema.formatSome([...problems], String).join("\n")
  ].filter((part) => part !== "")
  const lines = parts.map((part) => truncate(part, MAX_MESSAGE_LENGTH / parts.length))
  const more =
    explain?.(
      input,
      found.slice(0, MAX_EXPLAINED).map(({ path }) => path as ToolInputSchema.Path)
    ) ?? []
  return new McpSchema.InvalidParams({
    message: ["Invalid arguments.", ...lines, ...more].join("\n")
  })
}

/** Decoding recurses, so input nested without bound would overflow the stack. */
const withinDepth =
  <A, R>(decode: Decoder<A, R>): Decoder<A, R> =>
  (input) =>
    isDeeperThan(input, ToolInputSchema.MAX_DEPTH)
      ? Effect.fail(
          new McpSchema.InvalidParams({
            message: `Invalid arguments.\nThey nest deeper than ${ToolInputSchema.MAX_DEPTH} levels.`
          })
        )
      : decode(input)

export type Decoder<A, R = never> = (input: unknown) => Effect.Effect<A, McpSchema.InvalidParams, R>

/** Decodes arguments from their JSON form. `jsonSchema` describes `schema`, and is read only after a failure. */
export const decoder = <S extends Schema.Constraint>(
  schema: S,
  jsonSchema: Node,
  options: { readonly strict: boolean; readonly explain?: Explain | undefined }
): Decoder<S["Type"], S["DecodingServices"]> => {
  const decode = Schema.decodeUnknownEffect(Schema.toCodecJson(schema), {
    onExcessProperty: options.strict ? "error" : "ignore",
    errors: "all"
  })
  return withinDepth((input) =>
    Effect.catch(decode(input), (error) => {
      const cleaned = ToolInputSchema.withoutAbsentNulls(input, jsonSchema)
      return Effect.mapError(
        cleaned === input ? Effect.fail(error) : decode(cleaned),
        ({ issue }) => invalid(cleaned, jsonSchema, problemsOf(issue, cleaned), options.explain)
      )
    })
  )
}

/** The required keys that `input` lacks, for the member of the schema that it is nearest to. */
const missingKeys = (input: unknown, jsonSchema: Node): ReadonlyArray<Problem> => {
  const lacking = members(jsonSchema, jsonSchema).map((member) =>
    list(member["required"])
      .map(String)
      .filter((key) => !Object.hasOwn(record(input), key))
  )
  const [fewest = []] = lacking.toSorted((a, b) => a.length - b.length)
  return fewest.map((key) => ({ path: [key], message: "Missing key" }))
}

/** For a raw JSON Schema, which Effect does not validate: only the keys are checked. */
export const keyChecker = (jsonSchema: Node): Decoder<unknown> =>
  withinDepth((input) => {
    const cleaned = ToolInputSchema.withoutAbsentNulls(input, jsonSchema)
    const missing = missingKeys(cleaned, jsonSchema)
    return missing.length === 0 && ToolInputSchema.unknownKeys(cleaned, jsonSchema).length === 0
      ? Effect.succeed(cleaned)
      : Effect.fail(invalid(cleaned, jsonSchema, missing))
  })
