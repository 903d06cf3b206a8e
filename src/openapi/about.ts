/** What a server says of an imported API. Some clients show their model nothing else at first. */
import { Array as Arr } from "effect"
import { textIn } from "../disk.ts"
import { markdownText } from "../generate/markdown.ts"
import { DEFAULT_DESCRIPTION } from "../generate/project.ts"
import * as Plan from "../plan/Plan.ts"
import { setJsonKey } from "../project/files/jsonText.ts"
import type { Project } from "../project/Project.ts"
import type { Api, Operation } from "./api.ts"

const MAX_TOPICS = 30

const brief = (text: string, max: number) => {
  const line = text.replace(/\s+/g, " ").trim()
  return line.length <= max ? line : `${line.slice(0, max).replace(/\s\S*$/, "")}…`
}

const nameOf = ({ title }: Api) => brief(title.replace(/^the /i, ""), 70)

/** The title and the tags of the tools. A tool without a tag is named itself. */
export const instructionsOf = (
  api: Api,
  tools: ReadonlyArray<{ readonly name: string; readonly operation: Operation }>
): string => {
  const tags = Arr.dedupe(tools.flatMap(({ operation }) => operation.tags))
  const untagged = tools.flatMap(({ name, operation }) => (operation.tags.length > 0 ? [] : name))
  // A tag that no operation has may still be what the untagged ones are about.
  const used = new Set(api.operations.flatMap((operation) => operation.tags))
  const unused = untagged.length > 0 ? api.tags.filter((tag) => !used.has(tag)) : []
  const topics = [...tags, ...unused, ...untagged]
  const named = topics.slice(0, MAX_TOPICS).map((topic) => brief(topic, 50))
  const more = topics.length > MAX_TOPICS ? " and more" : ""
  return `Use this server to work with ${nameOf(api)}. Its tools cover: ${named.join(", ")}${more}.`
}

/** Replaces the description that a new project starts with, and none that the user wrote. */
export const describeProject = ({ packageJson, root }: Project, api: Api): Plan.Plan => {
  const placeholder = Object.values(DEFAULT_DESCRIPTION).find(
    (text) => text === packageJson.description
  )
  if (placeholder === undefined) return []
  const description = `An MCP server for ${nameOf(api)}`
  const inReadme = Plan.edit("README.md", (text = "") =>
    text.replace(new RegExp(`^${placeholder}$`, "m"), () => markdownText(description))
  )
  return [
    Plan.edit("package.json", (text = "") => setJsonKey(text, ["description"], description)),
    ...(textIn(root, "README.md") === undefined ? [] : [inReadme])
  ]
}
