import { Effect, Result, Schema } from "effect"
import fc from "fast-check"
import { transformSync } from "rolldown/utils"
import * as Format from "../../src/kit/Format.ts"
import { printSchemas } from "../../src/schema/print.ts"
import type { PrintOptions } from "../../src/schema/print.ts"

const strictly = { onExcessProperty: "error" } as const

/** Prints a JSON Schema, runs the printed source, and decodes as the kit does. */
export const compile = (json: unknown, options?: PrintOptions) => {
  const { schemas, definitions, loosened } = printSchemas([{ schema: json }], options)
  const printed = schemas[0]!
  const source = [...definitions.map(({ code }) => code), `const root = ${printed.code}`].join("\n")
  const script = transformSync("schema.ts", source.replace(/^export /gmu, "")).code
  const build = new Function("Schema", "Effect", "Format", `${script}\nreturn root`)
  const schema: Schema.Codec<unknown> = build(Schema, Effect, Format)
  const decode = Schema.decodeUnknownResult(Schema.toCodecJson(schema), strictly)
  return {
    printed,
    definitions,
    loosened,
    source,
    served: () => Schema.toJsonSchemaDocument(schema, strictly),
    decode: (value: unknown) => Result.getOrThrow(decode(value)),
    decodes: (value: unknown) => Result.isSuccess(decode(value))
  }
}

/** Text that breaks careless escaping. */
export const awkwardText = fc
  .array(
    fc.oneof(
      fc.constantFrom(
        '"',
        "'",
        "`",
        "${x}",
        "{{x}}",
        "*/",
        "\\",
        "\n",
        "\r\n",
        "\u2028",
        "$&",
        " "
      ),
      fc.string({ unit: "grapheme", maxLength: 4 })
    ),
    { maxLength: 8 }
  )
  .map((parts) => `a${parts.join("")}z`)

const key = fc.constantFrom("a", "b", "c")
const small = fc.integer({ min: 0, max: 3 })

/** Values from so small a world that random schemas often accept them. */
export const smallValue = fc.letrec<{ value: unknown }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 2 },
    fc.constantFrom(null, true, false, 0, 1, 2, 3, -1, 1.5, "", "a", "ab", "b", "😀", "a/b"),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(key, tie("value"), { noNullPrototype: true })
  )
})).value

const type = fc.constantFrom("null", "boolean", "integer", "number", "string", "array", "object")
const some = <A>(keywords: Record<string, fc.Arbitrary<A>>) =>
  fc
    .subarray(Object.entries(keywords), { maxLength: 3 })
    .chain((picked) => fc.record(Object.fromEntries(picked)))

const { schema } = fc.letrec<{ schema: unknown; guarded: unknown }>((tie) => {
  const list = fc.array(tie("schema"), { minLength: 1, maxLength: 3 })
  const typed = (name: string, keywords: Record<string, fc.Arbitrary<unknown>>) =>
    fc
      .tuple(
        fc.constantFrom({ type: name }, { type: name }, { type: [name, "null"] }, {}),
        some(keywords)
      )
      .map(([head, rest]) => ({ ...head, ...rest }))
  const notes = { default: smallValue, examples: fc.array(smallValue, { maxLength: 2 }) }
  return {
    guarded: fc.oneof(
      tie("schema"),
      fc.record({ $ref: fc.constantFrom("#/$defs/A", "#/$defs/B") })
    ),
    schema: fc.oneof(
      { maxDepth: 3 },
      fc.oneof(
        fc.boolean(),
        fc.record({ type }),
        fc.record({ const: smallValue }),
        fc.record({
          enum: fc.uniqueArray(smallValue, {
            minLength: 1,
            maxLength: 3,
            selector: (v) => typeof v
          })
        }),
        typed("string", {
          minLength: small,
          maxLength: small,
          pattern: fc.constantFrom("^a", "b$", "a/"),
          ...notes
        }),
        ...["integer", "number"].map((name) =>
          typed(name, {
            minimum: small,
            maximum: small,
            exclusiveMinimum: small,
            exclusiveMaximum: small,
            multipleOf: fc.constantFrom(0.5, 2),
            format: fc.constant("int32"),
            ...notes
          })
        )
      ),
      typed("array", {
        items: tie("guarded"),
        prefixItems: list,
        minItems: small,
        maxItems: small,
        uniqueItems: fc.boolean(),
        ...notes
      }),
      fc
        .tuple(
          fc.dictionary(key, tie("guarded")),
          typed("object", {
            required: fc.uniqueArray(key),
            additionalProperties: tie("guarded"),
            patternProperties: fc.record({ "^a": tie("schema") }),
            propertyNames: fc.constant({ pattern: "[ab]" }),
            minProperties: small,
            maxProperties: small,
            ...notes
          })
        )
        .map(([properties, rest]) => ({ properties, ...rest })),
      some<unknown>({ allOf: list, anyOf: list, oneOf: list, type, not: tie("schema") })
    )
  }
})

/** A JSON Schema with two definitions that may refer to each other. */
export const anySchema = fc
  .tuple(schema, schema, schema, fc.constantFrom({}, { $ref: "#/$defs/A" }))
  .map(([root, A, B, ref]) => ({ ...ref, allOf: [root], $defs: { A, B } }))
