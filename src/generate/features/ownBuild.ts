import { existsSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { UserError } from "../../UserError.ts"
import { addOwnBuild } from "./buildTables.ts"
import type { Feature } from "./Feature.ts"

/** For a feature whose entry, src/NAME.ts, is built by kit/NAME/build/entry.ts. */
export const ownBuild = (name: string): Pick<Feature, "adjusts" | "entries" | "obstacle"> => ({
  entries: { [name]: `src/${name}.ts` },
  adjusts: [addOwnBuild(name, `../${name}/build/entry.ts`)],
  obstacle: ({ root }) => {
    // A configuration that was edited in the first release does not call the kit's.
    const file = join(root, "rolldown.config.mts")
    if (!existsSync(file) || readFileSync(file, "utf8").includes("build/rolldown")) return undefined
    return new UserError({
      message: `Nothing was written. rolldown.config.mts does not use the kit's build, which makes dist/${name}.js.`,
      fix: "Run create-effect-mcp upgrade --force, and move your options over from the .orig copy."
    })
  }
})
