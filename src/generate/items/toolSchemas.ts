/** A tool's parameters and result as source, refused where clients would drop the tool. */
import { Effect, type JsonSchema } from "effect"
import {
  type PrintedDefinition,
  type PrintedSchema,
  type PrintOptions,
  printSchemas
} from "../../schema/print.ts"
import { UserError } from "../../UserError.ts"
import { isInputName } from "./names.ts"

export interface GivenSchema {
  readonly schema: JsonSchema.JsonSchema
  /** Where it was read, unless it came from SPECs. */
  readonly file?: string | undefined
}

export interface ToolSchema<Root> {
  readonly root: Root
  readonly definitions: ReadonlyArray<PrintedDefinition>
  readonly notes: ReadonlyArray<string>
}

const print = Effect.fnUntraced(function* (
  { file, schema }: GivenSchema,
  options: PrintOptions
): Effect.fn.Return<ToolSchema<PrintedSchema>, UserError> {
  const { definitions, loosened, schemas } = printSchemas([{ schema }], options)
  const root = schemas[0]!
  const broken = loosened.find(({ keyword }) => keyword === "$ref" || keyword === "type")
  if (broken !== undefined) {
    return yield* new UserError({
      message: `Cannot use ${file}: at ${broken.at}, ${broken.reason}.`,
      fix:
        broken.keyword === "type"
          ? "The types are string, number, integer, boolean, array, object and null."
          : "Make every reference point into the same file, as #/$defs/Name does."
    })
  }
  if (!root.isObject) {
    return yield* new UserError({
      message: `Cannot use ${file}: clients need an object, or a union of objects, at the root.`,
      fix: 'Put the value under a key: { "type": "object", "properties": { "value": ... } }'
    })
  }
  const notes = loosened.map(
    ({ at, keyword, reason }) => `Looser than ${keyword} at ${file}${at}: ${reason}.`
  )
  return { root, definitions, notes }
})

/** The root is `undefined` for a schema that takes nothing. */
export const printParameters = Effect.fnUntraced(function* (
  given: GivenSchema,
  reserved: ReadonlyArray<string>
): Effect.fn.Return<ToolSchema<PrintedSchema | undefined>, UserError> {
  // `properties: {}` is how a tool without parameters is usually described.
  const { additionalProperties, patternProperties, properties } = given.schema
  const saysNone =
    properties !== undefined && (additionalProperties ?? patternProperties) === undefined
  const printed = yield* print(given, { reserved })
  const { isClosed, keys } = printed.root
  if (keys.length === 0 && (isClosed || saysNone))
    return { ...printed, root: undefined, definitions: [] }
  const dropped = keys.find((key) => !isInputName(key))
  if (dropped === undefined) return printed
  return yield* new UserError({
    message: `Cannot use ${given.file}: clients drop or misread a parameter named ${JSON.stringify(dropped)}.`,
    fix: "Rename it, with at most 64 ASCII letters, digits, underscores, dots and hyphens."
  })
})

export const printResult = (
  given: GivenSchema,
  reserved: ReadonlyArray<string>
): Effect.Effect<ToolSchema<PrintedSchema>, UserError> =>
  print(given, { reserved, fillDefaults: false })
