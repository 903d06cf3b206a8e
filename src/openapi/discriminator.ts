/** A discriminator's values are often the names of schemas, which an agent never sees. */
import { Predicate } from "effect"
import { list, literals, record } from "../kit/internal/json.ts"
import { follow, type JsonObject } from "./references.ts"

const COMPONENTS = "#/components/schemas/"

/** A sentence that names the values, unless an alternative lists its own. */
export const explainDiscriminator = (
  document: unknown,
  union: JsonObject | undefined
): string | undefined => {
  const { mapping, propertyName } = record(union?.discriminator)
  if (!Predicate.isString(propertyName)) return undefined
  const members = list(union?.oneOf ?? union?.anyOf)
  const listsValues = (part: unknown) => {
    const property = record(follow(document, part)?.properties)[propertyName]
    return literals(follow(document, property) ?? {}) !== undefined
  }
  const parts = members.flatMap((member) => [member, ...list(follow(document, member)?.allOf)])
  if (parts.some(listsValues)) return undefined

  // A mapping leads to a reference, or to the bare name of a schema.
  const mapped = new Set(Object.values(record(mapping)))
  const unmapped = members
    .map((member) => String(record(member).$ref))
    .filter((reference) => reference.startsWith(COMPONENTS) && !mapped.has(reference))
    .map((reference) => reference.slice(COMPONENTS.length))
    .filter((name) => !mapped.has(name))
  const values = [...Object.keys(record(mapping)), ...unmapped]
  return values.length === 0
    ? undefined
    : `Its ${propertyName} is one of: ${values.map((value) => JSON.stringify(value)).join(", ")}.`
}
