/** Names from a description as names that clients accept. */
import { createHash } from "node:crypto"

/** A header's or a cookie's name, by RFC 9110. */
export const isToken = (name: string): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(name)

/** Hands out each name once, and numbers the repeats. */
export const makeUnique = (taken: Iterable<string> = []): ((name: string) => string) => {
  const counts = new Map(Array.from(taken, (name) => [name, 1]))
  return (name) => {
    let candidate = name
    while (counts.has(candidate)) {
      const count = (counts.get(name) ?? 1) + 1
      counts.set(name, count)
      candidate = `${name}_${count}`
    }
    counts.set(candidate, 1)
    return candidate
  }
}

/** Cuts a long name. It ends in a hash of the whole, which other operations do not change. */
export const shorten = (name: string, maxLength: number): string => {
  if (name.length <= maxLength) return name
  const hash = createHash("sha256").update(name).digest("hex").slice(0, 4)
  return `${name.slice(0, maxLength - hash.length - 1).replace(/_+$/, "")}_${hash}`
}

export const withoutAccents = (text: string): string =>
  text.normalize("NFKD").replace(/\p{M}/gu, "")

const comparisons: Record<string, string> = { "<": "lt", ">": "gt", "<=": "lte", ">=": "gte" }

/** `DateCreated<` gives `DateCreated_lt`, and `filter[name]` gives `filter_name`. */
export const toInputName = (name: string): string =>
  shorten(
    withoutAccents(name)
      .replace(/[<>]=?/g, (sign) => `_${comparisons[sign]}_`)
      .split(/[^A-Za-z\d.-]+/)
      .filter((word) => word !== "")
      .join("_"),
    // Leaves room for the location and a number.
    50
  )
