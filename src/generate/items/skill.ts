import { Codegen } from "effect"
import * as Plan from "../../plan/Plan.ts"
import { yamlName } from "../../project/source/frontmatter.ts"
import { SKILLS } from "../../project/source/ownedFiles.ts"
import { printValue } from "../../schema/source.ts"
import { render } from "../templates.ts"
import { type Item, itemPaths, specifierFor } from "./Item.ts"
import { freeName, type Spellings } from "./names.ts"

/** A skill that exists: its files to copy, or its folder in the project, from the project's root. */
export type SkillSource =
  | { readonly files: ReadonlyMap<string, Plan.Content> }
  | { readonly folder: string }

export interface SkillOptions {
  readonly name: Spellings
  readonly description: string | undefined
  readonly scopes: ReadonlyArray<string>
  readonly from: SkillSource | undefined
}

const newSkill = ({ description, name }: SkillOptions): SkillSource => {
  const text = render("items/SKILL.md.hbs", {
    name: yamlName(name.kebab),
    description: JSON.stringify(
      description ?? `${name.sentence}. Say here what the skill does, and when to use it.`
    ),
    title: name.sentence
  })
  return { files: new Map([["SKILL.md", text]]) }
}

export const skillItem = (options: SkillOptions): Item => {
  const { from = newSkill(options), name, scopes } = options
  const folder = "folder" in from ? from.folder : `${SKILLS}/${name.kebab}`
  const file = itemPaths("skill", name.kebab).source
  const exportName = freeName(name.camel, "Skill", ["files"])
  const data = {
    exportName,
    imported: exportName === "skill" ? exportName : `${exportName} as skill`,
    file,
    name: Codegen.literal(name.kebab),
    scopes: scopes.length > 0 && printValue(scopes),
    specifier: Codegen.literal(`folder:${specifierFor(file, folder)}`)
  }
  const files = "files" in from ? [...from.files] : []
  return {
    kind: "skill",
    name: name.kebab,
    exportName,
    uri: `skill://${name.kebab}/SKILL.md`,
    source: render("items/skill.ts.hbs", data),
    test: render("items/skill.test.ts.hbs", data),
    assets: files.map(([path, content]) =>
      Plan.write(`${folder}/${path}`, content, { track: "generated" })
    ),
    notes:
      options.from && files.length > 0
        ? [`The skill was copied to ${folder}: the server serves that copy.`]
        : []
  }
}
