import { Codegen, type JsonSchema, Predicate, type Schema } from "effect"
import { list, type Node, record } from "../../kit/internal/json.ts"
import { printSchemas } from "../../schema/print.ts"
import { indentRest, printAccess, printImports, printValue } from "../../schema/source.ts"
import { render } from "../templates.ts"
import { type Item, itemPaths } from "./Item.ts"
import { dottedName, spell } from "./names.ts"

export interface EventOptions {
  /** As typed. */
  readonly name: string
  readonly description: string | undefined
  readonly parameters: JsonSchema.JsonSchema
  readonly payload: JsonSchema.JsonSchema
  readonly scopes: ReadonlyArray<string>
}

const KINDS: Readonly<Record<string, string>> = {
  string: "text",
  number: "number",
  integer: "number",
  boolean: "boolean"
}

const kindOf = (schema: Node): string | undefined => KINDS[String(schema["type"])]

/** Values of a field to try in a test, beside its sample. */
const valuesLike = (schema: Node, sample: unknown): ReadonlyArray<unknown> => {
  if ("enum" in schema) return list(schema["enum"])
  if (Predicate.isBoolean(sample)) return [sample, !sample]
  if (Predicate.isNumber(sample)) return [sample, sample + 1]
  return Predicate.isString(sample) ? [sample, `${sample}-other`] : []
}

export const eventItem = (options: EventOptions): Item => {
  const { camel: exportName, sentence } = spell(options.name)
  const name = dottedName(options.name)
  const parameters = printSchemas([{ schema: options.parameters }]).schemas[0]!
  const payload = printSchemas([{ schema: options.payload }], { fillDefaults: false }).schemas[0]!
  let chosen = record(parameters.sample())
  let sample = record(payload.sample())

  // A parameter with the name and type of a payload field selects by it; a list,
  // by any of its values.
  const matches = parameters.keys.flatMap((key) => {
    const parameter = record(record(options.parameters["properties"])[key])
    const field = record(record(options.payload["properties"])[key])
    const isList = parameter["type"] === "array"
    const one = isList ? record(parameter["items"]) : parameter
    if (kindOf(one) === undefined || kindOf(one) !== kindOf(field)) return []
    const choose = (value: unknown) => ({ ...chosen, [key]: isList ? [value] : value })
    const values = [...valuesLike(field, sample[key]), ...valuesLike(one, [chosen[key]].flat()[0])]
    const valid = values.filter((value) => payload.accepts({ ...sample, [key]: value }))
    const value = valid.find((it) => parameters.accepts(choose(it)))
    if (value === undefined) return []
    chosen = choose(value)
    sample = { ...sample, [key]: value }

    const [wanted, actual] = [printAccess("parameters", key), printAccess("payload", key)]
    const test = isList ? `${wanted}.some((it) => it === ${actual})` : `${actual} === ${wanted}`
    const isOptional = !parameters.required.includes(key) && !("default" in parameter)
    const condition = isOptional ? `(${wanted} === undefined || ${test})` : test
    return [{ key, condition, other: valid.find((it) => it !== value) }]
  })
  const unused = parameters.keys.filter((key) => !matches.some((match) => match.key === key))
  const differing = matches.find(({ other }) => other !== undefined)

  const file = itemPaths("event", name).source
  const declared = [parameters, payload].filter(({ keys }) => keys.length > 0)
  const data = {
    imports: printImports({ "#kit/events": ["McpEvent"] }, ...declared.map((it) => it.imports)),
    exportName,
    file,
    imported: exportName === "event" ? exportName : `${exportName} as event`,
    name: Codegen.literal(name),
    description: Codegen.literal(options.description ?? sentence),
    scopes: options.scopes.length > 0 && printValue(options.scopes),
    parameters: declared.includes(parameters) && indentRest(parameters.code),
    payload: declared.includes(payload) && indentRest(payload.code),
    condition: matches.map(({ condition }) => condition).join(" && "),
    unused: unused.map(Codegen.literal).join(", "),
    chosen: printValue(chosen as Schema.Json),
    sample: printValue(sample as Schema.Json),
    other: differing && `${Codegen.propertyKey(differing.key)}: ${JSON.stringify(differing.other)}`
  }
  return {
    kind: "event",
    name,
    exportName,
    source: render("items/event.ts.hbs", data),
    test: render("items/event.test.ts.hbs", data),
    notes: unused.map(
      (key) => `No payload field matches the parameter ${key}: use it in the filter, in ${file}.`
    )
  }
}
