/** Operations as tools, with a module for each named schema that they use. */
import { Effect } from "effect"
import type { Item } from "../../generate/items/Item.ts"
import { spell, type Spellings, toolsetNames } from "../../generate/items/names.ts"
import { type Hints, toolItem } from "../../generate/items/tool.ts"
import { isIdempotent } from "../../kit/openapi/Exchange.ts"
import type { Loosened } from "../../schema/print.ts"
import { type Imports, mergeImports, printImports } from "../../schema/source.ts"
import type { Api, Call, Operation } from "../api.ts"
import { isReadOnly } from "../endpoints.ts"
import { makeUnique } from "../names.ts"
import type { Scopes } from "../record.ts"
import { printInputs } from "./inputSchemas.ts"
import { printRequest } from "./request.ts"
import { IMPORTED, serviceClass } from "./service.ts"
import { printTest } from "./test.ts"

export interface NamedCall {
  readonly name: string
  readonly operation: Operation
  readonly call: Call
}

export interface Written {
  readonly tools: ReadonlyArray<Item>
  readonly schemas: ReadonlyArray<{ readonly path: string; readonly content: string }>
  readonly loosened: ReadonlyArray<Loosened>
}

const MAX_TITLE = 80

export const schemaFolder = (name: Spellings): string => `src/schemas/${name.kebab}`

/** POST says nothing of what it does, so it keeps MCP's cautious default: destructive. */
const hintsOf = (method: string): Hints => ({
  ...(isReadOnly(method) ? { readOnly: true } : method !== "POST" && { destructive: true }),
  ...(isIdempotent(method) && { idempotent: true })
})

/** For an operation that has no words of its own: "List pets (Shelter). Sends GET /pets." */
const makeUpDescription = ({ hasOwnId, id, method, path, tags }: Operation): string => {
  const action = hasOwnId ? spell(id).sentence : ""
  const area = tags.length > 0 ? ` (${tags.join(", ")})` : ""
  return action ? `${action}${area}. Sends ${method} ${path}.` : `${method} ${path}${area}`
}

const describe = (operation: Operation): string => {
  const { deprecated, description, summary } = operation
  const parts = description.startsWith(summary) ? [description] : [summary, description]
  const text = parts.filter(Boolean).join("\n\n") || makeUpDescription(operation)
  return deprecated ? `Deprecated. ${text}` : text
}

export const writeTools = Effect.fnUntraced(function* (
  api: Api,
  apiName: Spellings,
  calls: ReadonlyArray<NamedCall>,
  { readScopes, writeScopes }: Scopes = {}
): Effect.fn.Return<Written> {
  const service = serviceClass(apiName)
  const printed = printInputs(api, calls, [service, ...IMPORTED])

  // Windows cannot hold a file with one of these names.
  const uniqueFile = makeUnique(["con", "prn", "aux", "nul"])
  const files = new Map(
    printed.definitions.map(({ name }) => [name, `${uniqueFile(spell(name).kebab)}.ts`])
  )
  const importsOf = (folder: string, names: ReadonlyArray<string>): Imports =>
    Object.fromEntries(names.map((name) => [`${folder}/${files.get(name)}`, [name]]))

  const tools = yield* Effect.forEach(
    calls,
    Effect.fnUntraced(function* ({ call, name, operation }, index) {
      const hasInput = call.inputs.some(({ isFixed }) => !isFixed) || call.body !== undefined
      const parameters = hasInput ? printed.schemas[index] : undefined
      const request = printRequest(call)
      const test = yield* printTest(api, apiName, { name, call, parameters })
      const { summary } = operation
      const item = toolItem({
        name,
        description: describe(operation),
        title:
          summary !== "" && summary.length <= MAX_TITLE && !summary.includes("\n")
            ? summary
            : undefined,
        parameters,
        // No output schema: clients would reject a real reply that differs from its description.
        success: { code: "McpSchema.CallToolResult", imports: { "effect/ai": ["McpSchema"] } },
        hints: hintsOf(call.method),
        scopes: isReadOnly(call.method) ? readScopes : writeScopes,
        toolsets: toolsetNames(operation.tags),
        listing: isReadOnly(call.method) && call.hasTinyReply ? "compactWithoutFields" : "compact",
        imports: mergeImports(
          { "#kit/openapi": request.names, [`../services/${apiName.kebab}.ts`]: [service] },
          importsOf(`../schemas/${apiName.kebab}`, parameters?.uses ?? [])
        ),
        handler: {
          input: hasInput ? "input" : "",
          body: `const api = yield* ${service}\nreturn yield* api.call(${request.code})`
        },
        test: test.source
      })
      const skipped = test.isSkipped ? ["No valid input was found, so its test is skipped."] : []
      return { ...item, notes: [...call.notes, ...skipped] }
    })
  )

  const schemas = printed.definitions.map(({ code, imports, name, uses }) => ({
    path: `${schemaFolder(apiName)}/${files.get(name)}`,
    content: `${printImports(imports, importsOf(".", uses))}\n\n${code}\n`
  }))
  // The kit tells a body with files from a plain one, so it is no loss that both may fit.
  const uploads = new Set(calls.flatMap(({ call, name }) => (call.body?.parts ? name : [])))
  const loosened = printed.loosened.filter(
    ({ at, keyword }) => keyword !== "oneOf" || !uploads.has(at.replace(/\/properties\/body$/, ""))
  )
  return { tools, schemas, loosened }
})
