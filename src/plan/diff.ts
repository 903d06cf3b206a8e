import { TextDiff } from "effect"
import { isUtf8 } from "node:buffer"
import type { FileChange } from "./resolve.ts"

export type Action = "create" | "update" | "delete"

export const actionOf = ({ after, before }: FileChange): Action =>
  before === undefined ? "create" : after === undefined ? "delete" : "update"

/** One change as a unified diff. */
export const diff = (change: FileChange): string => {
  const { after, before, path, secret } = change
  const fromFile = before ? `a/${path}` : "/dev/null"
  const toFile = after ? `b/${path}` : "/dev/null"
  const isBinary = [before, after].some((content) => content && !isUtf8(content))
  if (secret || isBinary) {
    return `--- ${fromFile}\n+++ ${toFile}\n(${secret ? "may hold secrets" : "binary"}: not shown)\n`
  }
  const edits = TextDiff.lines(before?.toString() ?? "", after?.toString() ?? "")
  return TextDiff.unified(edits, { fromFile, toFile })
}
