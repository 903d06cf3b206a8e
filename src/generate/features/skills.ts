import { list } from "../../kit/internal/json.ts"
import * as Plan from "../../plan/Plan.ts"
import { parseJson } from "../../project/files/json.ts"
import { setJsonKey } from "../../project/files/jsonText.ts"
import { UserError } from "../../UserError.ts"
import { renderFolder } from "../templates.ts"
import { addEmbedder } from "./buildTables.ts"
import { addExtension } from "./edits.ts"
import type { Feature } from "./Feature.ts"

/** A skill's scripts are served as their authors wrote them. */
const ignoreSkills = (path: string): Plan.Edit =>
  Plan.edit(path, (text = "{}") => {
    const config = parseJson(path, text)
    if (config instanceof UserError) return config
    const patterns = list(config["ignorePatterns"])
    if (patterns.includes("/skills")) return text
    return setJsonKey(text, ["ignorePatterns"], [...patterns, "/skills"])
  })

export const skills: Feature = {
  name: "skills",
  description: "Serve Agent Skills: instructions that an agent loads on demand",
  kit: ["skills", "skills/build"],
  adjusts: [
    addEmbedder("folder", "../skills/build/folder.ts"),
    ignoreSkills(".oxfmtrc.json"),
    ignoreSkills(".oxlintrc.json")
  ],
  plan: () => [...renderFolder("skills", {}, "generated"), addExtension("skills")],
  next: () => ["create-effect-mcp add-skill refund-policy", "Read docs/skills.md"]
}
