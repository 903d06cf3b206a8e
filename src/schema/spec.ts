/** The values of `--param` and its siblings, as one JSON Schema. */
import { Effect } from "effect"
import type { JsonSchema } from "effect"
import { UserError } from "../UserError.ts"
import { GRAMMAR, parseField, SpecError } from "./field.ts"
import type { Field } from "./field.ts"

interface Group {
  readonly isList: boolean
  readonly members: Map<string, Group | Field>
}

const insert = (root: Group, field: Field): void => {
  let group = root
  for (const [index, { isList, name, position }] of field.path.entries()) {
    const isLast = index === field.path.length - 1
    const existing = group.members.get(name)
    if (existing !== undefined && (isLast || "path" in existing)) {
      throw new SpecError(`"${name}" is already declared`, position)
    }
    if (existing !== undefined && "members" in existing && existing.isList !== isList) {
      throw new SpecError(
        `"${name}" is already declared ${isList ? "without" : "with"} []`,
        position
      )
    }
    const member = existing ?? (isLast ? field : { isList, members: new Map() })
    group.members.set(name, member)
    if ("members" in member) group = member
  }
}

const fieldsOf = (member: Group | Field): Array<Field> =>
  "path" in member ? [member] : [...member.members.values()].flatMap(fieldsOf)

/** The steps from `depth` down to the first list, whose items have no say in what is required. */
const stepsFrom = ({ path }: Field, depth: number): Field["path"] => {
  const steps = path.slice(depth)
  return steps.slice(0, steps.findIndex(({ isList }) => isList) + 1 || undefined)
}

const toSchema = (member: Group | Field, depth: number): JsonSchema.JsonSchema => {
  if ("path" in member) return member.schema
  const properties: Array<[string, JsonSchema.JsonSchema]> = []
  const required: Array<string> = []
  for (const [name, child] of member.members) {
    const fields = fieldsOf(child)
    const isMarked = fields.some(({ path }) => path[depth]!.isOptional)
    const below = fields.filter((field) => !stepsFrom(field, depth).some((step) => step.isOptional))
    const isRequired =
      !isMarked &&
      below.some((field) => stepsFrom(field, depth).at(-1)!.isList || !("default" in field.schema))
    // A group that can be left out still has to hand over the defaults of its fields.
    const hasDefaults = !isMarked && !isRequired && "members" in child && below.length > 0
    properties.push([name, { ...toSchema(child, depth + 1), ...(hasDefaults && { default: {} }) }])
    if (isRequired) required.push(name)
  }
  const object = {
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required }),
    additionalProperties: false
  }
  return member.isList ? { type: "array", items: object } : object
}

export const parseSpecs = Effect.fnUntraced(function* (
  specs: ReadonlyArray<string>,
  flag: string = "--param"
): Effect.fn.Return<JsonSchema.JsonSchema, UserError> {
  const root: Group = { isList: false, members: new Map() }
  for (const spec of specs) {
    try {
      insert(root, parseField(spec))
    } catch (error) {
      if (!(error instanceof SpecError)) throw error
      const pointer = `  ${spec.replace(/\s/gu, " ")}\n  ${" ".repeat(error.position)}^`
      return yield* new UserError({
        message: `Cannot read ${flag} at character ${error.position + 1}: ${error.message}.\n\n${pointer}\n`,
        fix: GRAMMAR
      })
    }
  }
  return toSchema(root, 0)
})
