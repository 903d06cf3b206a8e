import { textIn } from "../disk.ts"
import { dependenciesOf, packageAt } from "../kit/build/packages.ts"
import { stringLiterals, stringValue } from "../project/source/sourceText.ts"
import type { Project } from "../project/Project.ts"

/**
 * The `dependencies` that this upgrade must record to keep them in the bundle. A kit without
 * packages.ts bundles them all, except those that the project's configuration names as `external`.
 */
export const bundledSoFar = ({ manifest, root }: Project): ReadonlyArray<string> => {
  if ("kit/build/packages.ts" in manifest.managed) return []
  const config = textIn(root, "rolldown.config.mts") ?? ""
  const named = stringLiterals(config).map(stringValue)
  return dependenciesOf(packageAt(root))
    .map(({ name }) => name)
    .filter((name) => !named.includes(name))
}
