/** Reads the folder that `add-skill --from` names. */
import { Effect } from "effect"
import { Skill } from "effect/ai"
import { existsSync, realpathSync } from "node:fs"
import { basename, dirname, isAbsolute, join } from "node:path"
import { pathFrom } from "../disk.ts"
import type { SkillSource } from "../generate/items/skill.ts"
import { readFolder } from "../kit/skills/build/readFolder.ts"
import { isIgnored, isIgnoredInProject } from "../project/process/git.ts"
import { withSkillName } from "../project/source/frontmatter.ts"
import { SKILLS } from "../project/source/ownedFiles.ts"
import { UserError } from "../UserError.ts"

export interface SkillFolder {
  /** The one in its SKILL.md. */
  readonly name: string
  /** The skill under a name. One outside the project, or with another name, is copied. */
  readonly as: (name: string) => SkillSource
}

export const readSkillFolder = Effect.fnUntraced(function* (
  root: string,
  typed: string
): Effect.fn.Return<SkillFolder, UserError> {
  const folder = basename(typed) === "SKILL.md" ? dirname(typed) : typed
  if (!existsSync(join(folder, "SKILL.md"))) {
    return yield* new UserError({
      message: `Cannot serve ${typed}: ${existsSync(folder) ? "it holds no SKILL.md" : "there is no such folder"}.`,
      fix: "Name the folder of one skill, which has its SKILL.md at the top."
    })
  }
  const [real, realRoot] = [realpathSync(folder), realpathSync(root)]
  const files = yield* Effect.try({
    try: () => readFolder(real),
    catch: (error) =>
      new UserError({
        message: Object(error).message,
        fix: "Take that out of the folder, or out of a copy of it."
      })
  })

  const path = pathFrom(realRoot, real)
  const isBuiltOrInstalled = /(^|\/)node_modules\/|^dist\//.test(`${path}/`)
  const isOutside = isBuiltOrInstalled || isAbsolute(path) || /^\.\.(\/|$)/.test(path)
  // `readFolder` has asked the folder's repository about single files, but a project may have none.
  const ignored = isOutside
    ? yield* Effect.filter(isBuiltOrInstalled ? [] : ["SKILL.md"], (file) =>
        isIgnored(join(real, file))
      )
    : yield* Effect.filter(files.keys(), (file) => isIgnoredInProject(realRoot, join(real, file)), {
        concurrency: 8
      })
  if (ignored[0] !== undefined) {
    return yield* new UserError({
      message: `Cannot serve ${join(folder, ignored[0])}: git ignores it, so it may be private. It would be in the bundle that you publish, and every client could read it.`,
      fix: `If all of the skill may be public, copy it into ${SKILLS}/, and serve the copy.`
    })
  }

  const { frontmatter } = yield* Effect.mapError(
    Skill.fromFiles(Object.fromEntries(files)),
    ({ message }) =>
      new UserError({
        message: `Cannot serve ${typed}: ${message}`,
        fix: "Start SKILL.md with YAML between two --- lines. It needs a name of lowercase letters, digits and hyphens, and a description of at most 1,024 characters."
      })
  )
  return {
    name: frontmatter.name,
    as: (name) => {
      if (name === frontmatter.name) return isOutside ? { files } : { folder: path }
      const renamed = withSkillName(String(files.get("SKILL.md")), name)
      return { files: new Map<string, string | Buffer>(files).set("SKILL.md", renamed) }
    }
  }
})
