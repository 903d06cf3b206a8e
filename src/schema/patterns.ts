/** A description's pattern may backtrack for hours, so one that could is run under a time limit. */
import { Schema, type SchemaAST } from "effect"
import * as Format from "../kit/Format.ts"

/** Each `?` or `|` at most doubles the work. */
const MAX_FORKS = 6

const withoutGroups = (bare: string): string => {
  const shorter = bare.replace(/\([^()]*\)/g, "x")
  return shorter === bare ? bare : withoutGroups(shorter)
}

/** False only for a pattern whose time is plainly in proportion to the text. */
export const mayBacktrack = (pattern: string): boolean => {
  const bare = pattern
    .replace(/\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]/gsu, "x")
    .replace(/\(\?/g, "(")
  const repeats = bare.match(/[*+]|\{\d*,/g)?.length ?? 0
  const forks = bare.match(/[?|]/g)?.length ?? 0
  if (repeats + forks === 0) return false
  if (repeats > 1 || forks > MAX_FORKS || /\)[*+{]/.test(bare) || /\\[1-9k]/.test(pattern))
    return true
  // A repeat that is tried from every place in the text takes its length squared.
  return repeats === 1 && (!bare.startsWith("^") || withoutGroups(bare).includes("|"))
}

const checks = new Map<string, SchemaAST.Filter<string>>()

/** The check that the printed schema has. It is kept, so that its time limit is spent only once. */
export const patternCheck = (pattern: string): SchemaAST.Filter<string> => {
  const check =
    checks.get(pattern) ??
    (mayBacktrack(pattern) ? Format.matches(pattern) : Schema.isPattern(new RegExp(pattern, "u")))
  checks.set(pattern, check)
  return check
}
