/** Faults that only a project's files show, since the probe calls no tool and builds no image. */
import { Effect } from "effect"
import { textIn } from "../../disk.ts"
import { outsidePackages } from "../../kit/build/packages.ts"
import type { Listed } from "../../kit/testing/McpConnection.ts"
import type { Project } from "../../project/Project.ts"
import { codeFiles } from "../../project/source/importers.ts"
import { readItems } from "../../project/source/items.ts"
import { stringsAfter } from "../../project/source/sourceText.ts"
import { tryFiles } from "../../tryFiles.ts"
import type { UserError } from "../../UserError.ts"
import type { Finding } from "../Report.ts"
import { finding } from "../rules.ts"
import { checkLibraries } from "./libraries.ts"

const findSuggestions = stringsAfter(/\bsuggestedTool\s*:/)

const unknownSuggestions = (root: string, tools: ReadonlySet<unknown>): ReadonlyArray<Finding> =>
  codeFiles(root, "src").flatMap((path) => {
    const text = textIn(root, path) ?? ""
    const names = text.includes("suggestedTool") ? new Set(findSuggestions(text)) : []
    return [...names]
      .filter((name) => !tools.has(name) && !name.includes("${"))
      .map((name) => finding("suggested-tool-unknown", `${path} suggests the tool ${name}`))
  })

const imageWithoutPackages = (root: string): ReadonlyArray<Finding> => {
  const dockerfile = textIn(root, "Dockerfile")?.replace(/^\s*#.*/gm, "")
  if (dockerfile === undefined || /\b(p?npm|yarn|bun|node_modules)\b/.test(dockerfile)) return []
  const names = outsidePackages(root).map(({ name }) => name)
  return names.length === 0
    ? []
    : [finding("image-lacks-packages", `The Dockerfile does not install ${names.join(", ")}`)]
}

export const checkSource = Effect.fnUntraced(function* (
  project: Project,
  served: ReadonlyArray<Listed>
): Effect.fn.Return<ReadonlyArray<Finding>, UserError> {
  const { root } = project
  // A tool that is hidden from the probe exists all the same.
  const tools = new Set([...served, ...(yield* readItems(root, "tool"))].map(({ name }) => name))
  return yield* tryFiles(`read ${root}`, () => [
    ...unknownSuggestions(root, tools),
    ...imageWithoutPackages(root),
    ...checkLibraries(project)
  ])
})
