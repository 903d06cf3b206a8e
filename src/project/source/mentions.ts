import { RegExp as Regex } from "effect"
import { textIn } from "../../disk.ts"
import type { Plan } from "../../plan/Plan.ts"
import { projectFiles } from "./importers.ts"
import { withoutCode } from "./sourceText.ts"

const CODE = /\.[cm]?[jt]sx?$/
const TEXT = /\.(mdx?|txt|html)$|^\.env\.(example|test)$/

/** Each `path:line` at which a string, a comment or a document says `name`, once the plan is done. */
export const mentionsOf = (root: string, name: string, plan: Plan): ReadonlyArray<string> => {
  const word = new RegExp(`(?<![\\w-]|\\w\\.)${Regex.escape(name)}(?![\\w-]|\\.\\w)`)
  const paths = [...projectFiles(root), ".env.example", ".env.test"]
  const texts = new Map(
    paths
      .filter((path) => CODE.test(path) || TEXT.test(path))
      .map((path) => [path, textIn(root, path) ?? ""])
  )
  for (const change of plan) {
    if (change._tag === "Delete") texts.delete(change.path)
    if (change._tag === "Write") texts.set(change.path, String(change.content))
  }
  return [...texts]
    .filter(([, text]) => text.includes(name))
    .flatMap(([path, text]) =>
      (CODE.test(path) ? withoutCode(text) : text)
        .split("\n")
        .flatMap((line, index) => (word.test(line) ? `${path}:${index + 1}` : []))
    )
}
