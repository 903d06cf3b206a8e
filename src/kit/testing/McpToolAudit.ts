/** Checks a served `tools/list` against the specification and the limits of real clients. */
import { Predicate } from "effect"
import { isDeeperThan, type JsonObject, record } from "../internal/json.ts"
import { ABRIDGED_KEY, hasSearch } from "../internal/seams.ts"
import { truncate } from "../ToolFailure.ts"
import { type Finding, findingsOf, rules } from "./audit/findings.ts"
import { checkInput, checkOutput, hasText } from "./audit/schemas.ts"

export type { Finding }

/** Makes the audit stricter or looser than the one that `verify` runs. */
export interface Policy {
  /** Whether inputs should refuse unknown keys. Default: `"closed"`. */
  readonly input?: "closed" | "open" | "any" | undefined
  readonly requireTitle?: boolean | undefined
  readonly requireOutputSchema?: boolean | undefined
  /** Default: true. Only revision 2026-07-28 allows other roots. */
  readonly objectRootedOutput?: boolean | undefined
  /** In characters. Default: 4096. */
  readonly maxDescription?: number | undefined
  /** Asks for all four behaviour hints. */
  readonly requireHints?: boolean | undefined
  /** The server's name in a client, which counts towards the length of a tool's name. */
  readonly serverName?: string | undefined
}

const finding = findingsOf(rules)
const limits = { safeName: 46, name: 58, depth: 128, tools: 128, listBytes: 100_000 }
const hints = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"]

function* checkName(name: string, { serverName = "" }: Policy): Iterable<Finding> {
  if (!/^[\w-]+$/.test(name))
    yield finding("tool-name-invalid", `The name is ${JSON.stringify(truncate(name))}`)
  if (name.length > limits.safeName) {
    const id = name.length > limits.name ? "tool-name-too-long" : "tool-name-long"
    yield finding(id, `The name has ${name.length} characters`)
  } else if (name.length + serverName.length > limits.name) {
    const total = name.length + serverName.length
    yield finding("tool-name-long", `With the server's name it has ${total} characters`)
  }
}

function* checkTool(tool: JsonObject, policy: Policy): Iterable<Finding> {
  const { description, outputSchema } = tool
  const annotations = Predicate.isObject(tool.annotations) ? tool.annotations : {}
  if (description !== undefined && !Predicate.isString(description)) {
    yield finding("tool-malformed", "The description is not a string")
  } else if (!hasText(description)) {
    yield finding("description-missing", "The tool has no description")
  } else if (description.length > (policy.maxDescription ?? 4096)) {
    yield finding("description-too-long", `The description has ${description.length} characters`)
  }
  const isAbridged = record(tool._meta)[ABRIDGED_KEY] === true
  yield* checkInput(tool.inputSchema, policy.input ?? "closed", isAbridged)
  if (outputSchema !== undefined)
    yield* checkOutput(outputSchema, policy.objectRootedOutput ?? true)
  else if (policy.requireOutputSchema)
    yield finding("output-schema-missing", "The tool has no outputSchema")
  if (policy.requireTitle && !hasText(tool.title) && !hasText(annotations.title)) {
    yield finding("title-missing", "The tool has no title")
  }
  const missing = hints.filter((hint) => !Predicate.isBoolean(annotations[hint]))
  if (policy.requireHints && missing.length > 0)
    yield finding("hints-missing", `Not set: ${missing.join(", ")}`)
}

/** Audits the `tools` of a `tools/list` result from any server. No findings means a clean list. */
export const check = (
  tools: ReadonlyArray<unknown>,
  policy: Policy = {}
): ReadonlyArray<Finding> => {
  const findings: Array<Finding> = []
  const names = new Set<string>()
  let bytes = 0
  for (const [index, tool] of tools.entries()) {
    if (!Predicate.isObject(tool) || !Predicate.isString(tool.name)) {
      findings.push(finding("tool-malformed", `Entry ${index} of the list has no name`))
      continue
    }
    const own = [...checkName(tool.name, policy)]
    if (names.has(tool.name))
      own.push(finding("tool-name-duplicate", "An earlier tool has the same name"))
    names.add(tool.name)
    if (isDeeperThan(tool, limits.depth)) {
      own.push(finding("schema-too-deep", `The definition nests more than ${limits.depth} levels`))
    } else {
      own.push(...checkTool(tool, policy))
      bytes += Buffer.byteLength(JSON.stringify(tool))
    }
    for (const each of own) findings.push({ ...each, tool: truncate(tool.name) })
  }
  // Behind search, most of the tools are not listed to clients.
  if ((tools.length > limits.tools || bytes > limits.listBytes) && !hasSearch(tools)) {
    findings.push(
      finding("tool-list-large", `The list has ${tools.length} tools in ${bytes} bytes`)
    )
  }
  return findings
}
