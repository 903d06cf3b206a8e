/** Edits that several features make to a project's files. */
import { parseDotenv } from "../../kit/dotenv.ts"
import * as Plan from "../../plan/Plan.ts"
import { appendLines } from "../../project/files/lineEnds.ts"
import { addExport } from "../../project/source/indexFile.ts"

/** Exports `name` from src/extensions/index.ts. By default it comes from the file of that name. */
export const addExtension = (name: string, specifier = `./${name}.ts`): Plan.Edit =>
  addExport("src/extensions/index.ts", name, specifier)

/** Adds the patterns that .gitignore lacks. The pattern for a folder ends in a slash. */
export const ignoreInGit = (...patterns: ReadonlyArray<string>): Plan.Edit =>
  Plan.edit(".gitignore", (text = "") => {
    const lines = text.split("\n").map((line) => line.replace(/^\uFEFF?\/?/, "").trimEnd())
    const missing = patterns.filter((pattern) => {
      const name = pattern.replace(/\/$/, "")
      return ![pattern, name, `${name}*`].some((covering) => lines.includes(covering))
    })
    return missing.length === 0 ? text : appendLines(text, missing)
  })

/** Gives the project's tests a setting, unless .env.test already has it. */
export const setInTests = (name: string, value: string, comment: string): Plan.Edit =>
  Plan.edit(".env.test", (text = "") =>
    name in parseDotenv(text, ".env.test")
      ? text
      : appendLines(text, [`# ${comment}`, `${name}=${value}`])
  )
