import { Effect } from "effect"
import { existsSync } from "node:fs"
import * as Plan from "../plan/Plan.ts"
import { foldersUpFrom } from "../disk.ts"
import { setJsonKey } from "../project/files/jsonText.ts"
import { attempt } from "../project/process/run.ts"

/** The Yarn that launched this command, or else the one that will install the project. */
const yarnVersion = Effect.fnUntraced(function* (root: string) {
  const launcher = /^yarn\/(\S+)/.exec(process.env["npm_config_user_agent"] ?? "")?.[1]
  if (launcher !== undefined) return launcher
  const cwd = foldersUpFrom(root).find((folder) => existsSync(folder)) ?? root
  const { output } = yield* attempt({ command: "yarn", args: ["--version"], cwd })
  return /^\d+\.\d+\.\d+\S*$/m.exec(output)?.[0]
})

/** Without this field, Corepack runs Yarn 1, which cannot read a later Yarn's lock file. */
export const pinYarn = (root: string): Effect.Effect<Plan.Plan> =>
  Effect.map(yarnVersion(root), (version) =>
    version === undefined || version.startsWith("1.")
      ? []
      : [
          Plan.edit("package.json", (text = "") =>
            setJsonKey(text, ["packageManager"], `yarn@${version}`)
          )
        ]
  )
