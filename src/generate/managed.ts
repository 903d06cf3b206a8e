import type * as Plan from "../plan/Plan.ts"
import type { Manifest } from "../project/Manifest.ts"
import { FEATURES } from "./feature.ts"
import { kitFiles, renderFolder } from "./templates.ts"

const BASE_KIT = ["", "guard", "testing", "testing/audit"]

/** Every file that this version owns in a project with these features: the kit and the tools' settings. */
export const managedFiles = (features: Manifest["features"]): ReadonlyArray<Plan.Write> => {
  const folders = FEATURES.filter(({ name }) => features.includes(name)).flatMap(({ kit }) => kit)
  return [
    ...renderFolder("managed", {}, "managed"),
    ...[...new Set([...BASE_KIT, ...folders])].flatMap(kitFiles)
  ]
}
