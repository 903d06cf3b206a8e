/** A description's pattern may backtrack for hours, so one that could is run under a time limit. */
import { Schema, type SchemaAST } from "effect"
import * as Format from "../kit/Format.ts"

/** False only for a pattern whose time is plainly in proportion to the text. */
export const mayBacktrack = (pattern: string): boolean => {
  const bare = pattern
    .replace(/\\[pPu]\{[^}]*\}|\\.|\[(?:\\.|[^\]\\])*\]/gsu, "x")
    .replace(/\(\?/g, "(")
  const choices = bare.match(/[*+?|]|\{\d*,/g)?.length ?? 0
  if (choices === 0) return false
  return choices > 1 || !bare.startsWith("^") || /\)[*+{]/.test(bare)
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
