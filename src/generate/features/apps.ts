import { record } from "../../kit/internal/json.ts"
import * as Plan from "../../plan/Plan.ts"
import { parseJson } from "../../project/files/json.ts"
import { setJsonKey } from "../../project/files/jsonText.ts"
import { installedVersion } from "../../project/process/installed.ts"
import { addExport } from "../../project/source/indexFile.ts"
import { indexPath } from "../../project/source/itemKinds.ts"
import { UserError } from "../../UserError.ts"
import { renderFolder } from "../templates.ts"
import { APP_PACKAGES, REACT_PACKAGES } from "../versions.ts"
import { addEmbedder } from "./buildTables.ts"
import { addExtension } from "./edits.ts"
import type { Feature } from "./Feature.ts"

export const apps: Feature = {
  name: "apps",
  description: "Show a tool's result as an interactive view in the chat",
  kit: ["apps", "apps/build", "apps/view", "apps/testing"],
  packages: APP_PACKAGES,
  adjusts: ["view", "extapps"].map((form) => addEmbedder(form, "../apps/build/view.ts")),
  obstacle: ({ packageJson, root }) => {
    const isOwn = ["dependencies", "devDependencies"].some(
      (key) => "zod" in record(packageJson[key])
    )
    const version = isOwn ? installedVersion(root, "zod") : undefined
    if (!/^([0-3]|4\.[01])\./.test(String(version))) return undefined
    return new UserError({
      message: `Nothing was written. The official Apps package needs zod 4.2 or later, and the project has ${version}.`,
      fix: 'Update zod. Code written for version 3 goes on working if it imports "zod/v3".'
    })
  },
  plan: () => [...renderFolder("apps", {}, "generated"), addExtension("apps")],
  example: () => [
    ...renderFolder("apps-starter", {}, "generated"),
    addExport(indexPath("tool"), "worldClock", "./world-clock.ts"),
    addExport(indexPath("app"), "worldClock", "./world-clock.ts")
  ],
  next: ({ manifest }) => [
    ...("src/apps/world-clock.ts" in manifest.generated
      ? ["create-effect-mcp preview world_clock"]
      : []),
    "create-effect-mcp add-app orders",
    "Read docs/apps.md"
  ]
}

const enableJsx = Plan.edit("tsconfig.json", (text = "") => {
  const config = parseJson("tsconfig.json", text)
  if (config instanceof UserError) return config
  if ("jsx" in record(config["compilerOptions"])) return text
  return setJsonKey(text, ["compilerOptions", "jsx"], "react-jsx")
})

export const react: Feature = {
  name: "react",
  description: "Write views in React",
  hidden: true,
  needs: ["apps"],
  kit: ["apps/react"],
  packages: REACT_PACKAGES,
  adjusts: [enableJsx]
}
