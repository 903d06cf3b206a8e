/** The tables in kit/build/ that name what features add to a project's build. */
import * as Plan from "../../plan/Plan.ts"
import { lineEnd } from "../../project/files/lineEnds.ts"
import { UserError } from "../../UserError.ts"

/** Makes the edit that imports `name` into `path`, and lists it below the comment that starts so. */
const addTo =
  (path: string, comment: string) =>
  (name: string, specifier: string): Plan.Edit =>
    Plan.edit(path, (text = "") => {
      const end = lineEnd(text)
      const line = `import { ${name} } from "${specifier}"`
      const place = new RegExp(`^.*// ${comment}.*`, "m")
      if (text.includes(line)) return text
      if (place.test(text))
        return text.replace(place, `$&${end}  ${name},`).replace(/^import /m, `${line}${end}$&`)
      return new UserError({
        message: `Nothing was written. ${path} has lost the comment "${comment}", below which ${name} must be listed.`,
        fix: "Restore the file: create-effect-mcp upgrade --force"
      })
    })

export const addEmbedder = addTo("kit/build/embedFiles.ts", "Features add their forms of import")
export const addOwnBuild = addTo("kit/build/rolldown.ts", "Features add the entries")
export const addPlugin = addTo("kit/build/rolldown.ts", "Features add their plugins")
