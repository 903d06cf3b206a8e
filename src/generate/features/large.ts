import { existsSync, readdirSync } from "node:fs"
import { join, posix } from "node:path"
import type { Plan } from "../../plan/Plan.ts"
import type { Project } from "../../project/Project.ts"
import { addPlugin } from "./buildTables.ts"
import type { Feature } from "./Feature.ts"

export const large: Feature = {
  name: "large",
  description: "Start quickly with a hundred tools or more",
  hidden: true,
  kit: ["large", "large/build"],
  adjusts: [addPlugin("deferTools", "../large/build/deferTools.ts")]
}

/** With fewer files, the start gains less than the build loses. */
const MIN_FILES = 100
const TOOLS = "src/tools"

/** Whether the project lacks `large`, and has enough tools for it once the plan is applied. */
export const needsLarge = ({ manifest, root }: Project, plan: Plan = []): boolean => {
  if (manifest.features.includes(large.name)) return false
  const files = new Set(existsSync(join(root, TOOLS)) ? readdirSync(join(root, TOOLS)) : [])
  for (const { _tag, path } of plan.filter(({ path }) => posix.dirname(path) === TOOLS))
    files[_tag === "Delete" ? "delete" : "add"](posix.basename(path))
  return files.size >= MIN_FILES
}
