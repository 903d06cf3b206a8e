/** Encodes what leaves the process: results, arguments and the public fields of failures. */
import {
  Effect,
  Function,
  Predicate,
  Record,
  Schema,
  SchemaAST,
  SchemaGetter,
  Struct
} from "effect"
import type { Tool } from "effect/ai"

/** Writes what JSON lacks as Effect's own schemas for those types do, so that nothing is lost. */
function replacer(this: Record<string, unknown>, key: string, value: unknown): unknown {
  // `toJSON` has already run on `value`, and Node's byte arrays have one.
  const original = this[key]
  if (original instanceof Uint8Array)
    return Schema.encodeSync(Schema.Uint8ArrayFromBase64)(original)
  if (value instanceof Map || value instanceof Set) return [...value]
  const isBeyondJson = Predicate.isNumber(value)
    ? !Number.isFinite(value)
    : Predicate.isBigInt(value)
  return isBeyondJson ? String(value) : value
}

const isOpen = (ast: SchemaAST.AST): boolean =>
  SchemaAST.isUnknown(ast) || SchemaAST.isAny(ast) || SchemaAST.isObjectKeyword(ast)

/** JSON would drop a key whose value is `undefined`, and the served schema requires this one. */
const orNull = Schema.Any.pipe(
  Schema.encodeTo(Schema.Any, {
    decode: SchemaGetter.passthrough(),
    encode: SchemaGetter.transform((value) => value ?? null)
  })
).ast

const field = ({ name, type }: SchemaAST.PropertySignature) =>
  new SchemaAST.PropertySignature(
    name,
    isOpen(type) && !type.context?.isOptional ? orNull : passingOpen(type)
  )

/** An encoded schema whose open parts become `Any`, which the JSON codec passes on unchecked. */
const passingOpen: (ast: SchemaAST.AST) => SchemaAST.AST = Function.memoize((ast) => {
  const rest = [ast.annotations, ast.checks, undefined, ast.context] as const
  if (isOpen(ast)) return new SchemaAST.Any(...rest)
  switch (ast._tag) {
    case "Objects":
      return new SchemaAST.Objects(
        ast.propertySignatures.map(field),
        ast.indexSignatures.map(
          ({ parameter, type }) => new SchemaAST.IndexSignature(parameter, passingOpen(type))
        ),
        ...rest
      )
    case "Arrays":
      return new SchemaAST.Arrays(
        ast.isMutable,
        ast.elements.map(passingOpen),
        ast.rest.map(passingOpen),
        ...rest
      )
    case "Union":
      return new SchemaAST.Union(ast.types.map(passingOpen), ast.options, ...rest)
    case "Suspend":
      return new SchemaAST.Suspend(() => passingOpen(ast.thunk()), ...rest)
    case "Declaration":
      return new SchemaAST.Declaration(ast.typeParameters.map(passingOpen), ast.run, ...rest)
    default:
      return ast
  }
})

const isJson = Schema.is(Schema.Json)

/**
 * A value's JSON form. Effect's JSON codec refuses a Date, a BigInt or a class instance under
 * `Schema.Unknown`, which database rows are full of, so such a value takes a slower way.
 */
export const encodeJson = <S extends Schema.Constraint>(
  schema: S
): ((value: unknown) => Effect.Effect<unknown, Schema.SchemaError, S["EncodingServices"]>) => {
  const directly = Schema.encodeUnknownEffect(Schema.toCodecJson(schema))
  const leniently = Effect.fnUntraced(function* (value: unknown) {
    const encoded = yield* Schema.encodeUnknownEffect(schema)(value)
    const open = Schema.make<Schema.Codec<unknown>>(passingOpen(SchemaAST.toEncoded(schema.ast)))
    const nearlyJson = yield* Schema.encodeUnknownEffect(Schema.toCodecJson(open))(encoded)
    return JSON.parse(JSON.stringify(nearlyJson, replacer) ?? "null")
  })
  return (value) =>
    Effect.matchEffect(directly(value), {
      onSuccess: (json) => (isJson(json) ? Effect.succeed(json) : leniently(value)),
      onFailure: () => leniently(value)
    })
}

/**
 * Arguments in their wire form, or a message. JSON goes as it is, so that the pipeline judges it as
 * it would an agent's.
 */
export const argumentsJson = (
  parameters: Schema.Constraint,
  args: unknown
): Effect.Effect<unknown, string> => {
  if (Schema.is(Schema.Json)(args)) return Effect.succeed(args)
  const codec = Schema.toCodecJson(Schema.toEncoded(parameters))
  return Effect.mapError(
    Schema.encodeUnknownEffect(codec)(args, { onExcessProperty: "error", errors: "all" }),
    ({ message }) => `Invalid arguments.\n${message}`
  )
}

export interface Public {
  readonly "~public": true
}

/** Under this key of its `_meta`, a failed MCP result has the public fields. */
export const FIELDS_META_KEY = "create-effect-mcp/fields"

type Member = Schema.Top & Pick<Schema.Struct<Schema.Struct.Fields>, "fields">

export interface PublicMember {
  /** The class, or the tagged struct. */
  readonly schema: Member
  readonly tag: unknown
  readonly fields: Schema.Struct<Schema.Struct.Fields>
}

const membersOf = (schema: Schema.Top): ReadonlyArray<PublicMember> => {
  if ("members" in schema) return (schema.members as Array<Schema.Top>).flatMap(membersOf)
  const { fields: all = {} } = schema as Partial<Member>
  const fields = Record.filter(all, (field) => "~public" in field)
  const tag = all["_tag"]?.ast
  return tag?._tag !== "Literal" || Record.isEmptyRecord(fields)
    ? []
    : [{ schema: schema as Member, tag: tag.literal, fields: Schema.Struct(fields) }]
}

export const publicMembers = (tool: Tool.Any): ReadonlyArray<PublicMember> =>
  membersOf(tool.failureSchema)

/** The JSON of a declared failure's public fields, if it has any. */
export const encodeFields = (
  tool: Tool.Any,
  error: unknown
): Effect.Effect<Schema.JsonObject | undefined, Schema.SchemaError, unknown> => {
  const member = publicMembers(tool).find(({ schema }) => Schema.is(schema)(error))
  if (member === undefined) return Effect.undefined
  const own = Struct.pick(error as Record<string, unknown>, Object.keys(member.fields.fields))
  return encodeJson(member.fields)(own) as Effect.Effect<Schema.JsonObject, Schema.SchemaError>
}
