/** What an artifact says about the packages that stay outside the server's bundle. */
import {
  dependenciesOf,
  type Dependency,
  exactRange,
  isAlwaysBundled,
  isTarball,
  outsidePackages,
  packageAt
} from "../kit/build/packages.ts"
import type { Project } from "../project/Project.ts"

/** No registry has these, so the npm tarball holds them. */
export const fromTarballs = (root: string): ReadonlyArray<Dependency> =>
  outsidePackages(root).filter(({ range }) => isTarball(range))

const publishedRange = (dependency: Dependency): string => {
  const { installed, range } = dependency
  if (isTarball(range)) return installed?.json.version ?? "*"
  return range.startsWith("catalog:") ? exactRange(dependency) : range
}

/** The package.json to publish. It asks only for what npm can install outside the workspace. */
export const publishedPackageJson = ({ packageJson, root }: Project): object => {
  const project = packageAt(root)
  const own = dependenciesOf(project).filter(
    (each) => !isAlwaysBundled(each, project.folder) && !isTarball(each.range)
  )
  const needed = [...own, ...outsidePackages(root)]
  const section = (isOptional: boolean) => {
    const entries = needed
      .filter((each) => each.isOptional === isOptional)
      .map((each) => [each.name, publishedRange(each)])
    return entries.length > 0 ? Object.fromEntries(entries) : undefined
  }
  const carried = fromTarballs(root).map(({ name }) => name)
  return {
    ...packageJson,
    dependencies: section(false),
    optionalDependencies: section(true),
    ...(carried.length > 0 && { bundleDependencies: carried }),
    // Peers are among the dependencies now, and the build tools may be `workspace:*`.
    peerDependencies: undefined,
    devDependencies: undefined
  }
}
