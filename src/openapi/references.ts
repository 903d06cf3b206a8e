import { Predicate } from "effect"
import { list, refPath, resolveRef } from "../kit/internal/json.ts"

export type JsonObject = Record<string, unknown>

/** A fragment that is no JSON Pointer is kept whole, so that it leads nowhere. */
export const pathOf = (fragment: string): ReadonlyArray<string> => refPath(fragment) ?? [fragment]

/**
 * The object that a chain of `$ref`s ends at, under the keys that stand beside them.
 * Undefined when the chain leads nowhere or in a circle.
 */
export const follow = (document: unknown, start: unknown): JsonObject | undefined => {
  const seen = new Set<string>()
  let value = start
  let siblings: JsonObject = {}
  while (Predicate.isObject(value)) {
    const { $ref, ...rest } = value
    siblings = { ...rest, ...siblings }
    if (!Predicate.isString($ref)) return siblings
    if (seen.has($ref)) return undefined
    seen.add($ref)
    value = resolveRef(document, $ref)
  }
  return undefined
}

/** A schema, and all those that it is combined from by `allOf`, `anyOf` and `oneOf`. */
export const variantsOf = (document: unknown, schema: unknown): Array<JsonObject> => {
  const pending = new Set([schema])
  const found: Array<JsonObject> = []
  for (const node of pending) {
    const target = follow(document, node)
    if (target === undefined) continue
    found.push(target)
    for (const member of [target.allOf, target.anyOf, target.oneOf].flatMap(list))
      pending.add(member)
  }
  return found
}
