/** Which of a project's packages go into the bundle, and how the bundle finds the others. */
import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, symlinkSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path"
import type { Plugin } from "rolldown"

/** What package.json asks for, such as `^1.2.0` or `workspace:*`, by the name of the package. */
type Ranges = Readonly<Record<string, string>>

export interface PackageJson {
  readonly name?: string
  readonly version?: string
  readonly dependencies?: Ranges
  readonly optionalDependencies?: Ranges
  readonly devDependencies?: Ranges
  readonly peerDependencies?: Ranges
  readonly peerDependenciesMeta?: Readonly<Record<string, { readonly optional?: boolean }>>
  readonly [key: string]: unknown
}

export interface Package {
  /** The real path, with links followed. */
  readonly folder: string
  readonly json: PackageJson
}

export interface Dependency {
  readonly name: string
  readonly range: string
  readonly isOptional: boolean
  readonly neededBy: Package
  readonly installed: Package | undefined
}

/** Drops the byte order mark that some editors write. */
export const readText = (file: string): string => new TextDecoder().decode(readFileSync(file))

export const packageAt = (folder: string): Package => ({
  folder: realpathSync(folder),
  json: JSON.parse(readText(join(folder, "package.json")))
})

/** The package that Node loads for `name` from a file in the folder `from`. */
export const findPackage = (from: string, name: string): Package | undefined => {
  const folder = resolve(from, "node_modules", name)
  if (existsSync(join(folder, "package.json"))) return packageAt(folder)
  return dirname(from) === from ? undefined : findPackage(dirname(from), name)
}

/** What a package needs at run time. */
export const dependenciesOf = (neededBy: Package): ReadonlyArray<Dependency> => {
  const { dependencies, optionalDependencies = {}, peerDependencies = {} } = neededBy.json
  const peers = Object.entries(peerDependencies).filter(
    ([name]) => !neededBy.json.peerDependenciesMeta?.[name]?.optional
  )
  const ranges = { ...Object.fromEntries(peers), ...dependencies, ...optionalDependencies }
  return Object.entries(ranges).map(([name, range]) => ({
    name,
    range,
    isOptional: name in optionalDependencies,
    neededBy,
    installed: findPackage(neededBy.folder, name)
  }))
}

export const isTarball = (range: string): boolean => /^file:.*\.(tgz|tar|tar\.gz)$/.test(range)

/** A package of the same workspace, or any other folder of yours. No registry has it. */
export const isSibling = ({ installed, range }: Dependency): boolean =>
  /^(workspace|link|portal|file):/.test(range)
    ? !isTarball(range)
    : installed !== undefined && !/[\\/]node_modules[\\/]/.test(installed.folder)

const majorOf = (effect: Package | undefined): number => parseInt(effect?.json.version ?? "")

/** A library that depends on another major version of Effect keeps that copy to itself. */
const isBuiltOnEffect = ({ folder, json }: Package, effect: Package | undefined): boolean =>
  json.peerDependencies?.["effect"] !== undefined ||
  (json.dependencies?.["effect"] !== undefined &&
    majorOf(findPackage(folder, "effect")) === majorOf(effect))

/** These must share the server's one copy of Effect, or cannot be installed anywhere else. */
export const isAlwaysBundled = (dependency: Dependency, root: string): boolean =>
  dependency.name === "effect" ||
  isSibling(dependency) ||
  (dependency.installed !== undefined &&
    isBuiltOnEffect(dependency.installed, findPackage(root, "effect")))

/**
 * The packages that the server loads from node_modules: the project's `dependencies`. Where one of
 * them is always bundled, its own `dependencies` take its place.
 */
export const outsidePackages = (root: string): ReadonlyArray<Dependency> => {
  const project = packageAt(root)
  const { bundled = [], packageJson } = JSON.parse(readText(join(root, "effect-mcp.json")))
  const wholly = new Set<string>([...bundled, ...Object.keys(packageJson.devDependencies ?? {})])
  const outside = new Map<string, Dependency>()
  // A Map's loop also visits what is added during it, so the project's own versions come first.
  const inside = new Map([[project.folder, project]])
  for (const each of inside.values()) {
    for (const dependency of dependenciesOf(each)) {
      const { installed, name } = dependency
      if (wholly.has(name) || outside.has(name)) continue
      if (!isAlwaysBundled(dependency, project.folder)) outside.set(name, dependency)
      else if (installed) inside.set(installed.folder, installed)
    }
  }
  return [...outside.values()]
}

const REQUIRED = "\0required:"

const moduleTypeIn = (folder: string): unknown => {
  if (existsSync(join(folder, "package.json"))) return packageAt(folder).json["type"]
  return dirname(folder) === folder ? undefined : moduleTypeIn(dirname(folder))
}

/** Whether `require` gives the same file as `import`, and that file is no ES module. */
const isCommonJs = (id: string, importer: string, file: string): boolean => {
  const isScript =
    file.endsWith(".js") &&
    moduleTypeIn(dirname(file)) !== "module" &&
    !/^export\b/m.test(readText(file))
  try {
    return (isScript || /\.(cjs|json)$/.test(file)) && createRequire(importer).resolve(id) === file
  } catch {
    return false
  }
}

/**
 * A rolldown plugin that leaves the imports of these packages to Node. Where the project cannot see
 * one, as with a sibling's dependency under pnpm, the output folder gets a link to it.
 */
export const leaveOutside = (outside: ReadonlyArray<Dependency>): Plugin => ({
  name: "leave-outside",
  resolveId: {
    filter: {
      id: new RegExp(`^(${outside.map(({ name }) => name.replaceAll(".", "\\.")).join("|")})(/|$)`)
    },
    async handler(id, importer, { kind }) {
      const wanted = outside.find(({ name }) => `${id}/`.startsWith(`${name}/`))
      if (wanted === undefined) return null
      const { installed, name } = wanted
      if (!installed || !importer || !isAbsolute(importer)) return { id, external: true }
      // Bundled code that needs another version of the package gets that one, in the bundle.
      const found = findPackage(dirname(importer), name) ?? installed
      if (found.folder !== installed.folder) return null

      // Node's `import` is stricter than TypeScript: it misses many named exports of CommonJS,
      // and it wants a file's extension.
      const target = kind === "require-call" ? null : await this.resolve(id, importer)
      if (!target || target.external) return { id, external: true }
      if (isCommonJs(id, importer, target.id)) return `${REQUIRED}${id}.cjs`
      const path = relative(installed.folder, target.id).replaceAll(sep, "/")
      const namesFile = id !== name && !("exports" in installed.json)
      return { id: namesFile ? `${name}/${path}` : id, external: true }
    }
  },
  load: {
    filter: { id: /^.required:/ },
    handler: (id) =>
      `module.exports = require(${JSON.stringify(id.slice(REQUIRED.length, -".cjs".length))})`
  },
  writeBundle({ dir = "dist" }) {
    for (const { installed, name } of outside) {
      const isFound = () => findPackage(resolve(dir), name)?.folder === installed?.folder
      if (installed === undefined || isFound()) continue
      const link = join(dir, "node_modules", name)
      rmSync(link, { recursive: true, force: true })
      if (isFound()) continue
      mkdirSync(dirname(link), { recursive: true })
      symlinkSync(installed.folder, link, "junction")
    }
  }
})

const tarballName = (name: string): string => `${name.replace("@", "").replace("/", "-")}.tgz`

/** What asks npm for the very version that is installed here. An address stays as it is. */
export const exactRange = ({ installed, name, range }: Dependency): string => {
  if (installed === undefined || /^(?!npm:|catalog:).*[:/]/.test(range)) return range
  const { name: realName, version } = installed.json
  return realName === name ? `${version}` : `npm:${realName}@${version}`
}

/** In place of a lock file: whatever accepts a version that is installed here gets that version. */
const overrides = (outside: ReadonlyArray<Dependency>): Record<string, string> => {
  const pins: Record<string, string> = {}
  const all = new Map(
    outside.flatMap(({ installed }) => (installed ? [[installed.folder, installed]] : []))
  )
  for (const each of all.values()) {
    for (const dependency of dependenciesOf(each)) {
      const { installed, name } = dependency
      if (installed === undefined) continue
      all.set(installed.folder, installed)
      const version = exactRange(dependency)
      // npm refuses an override for a direct dependency.
      if (/^\d/.test(version) && !outside.some((direct) => direct.name === name))
        pins[`${name}@${version}`] = version
    }
  }
  return pins
}

/**
 * A rolldown plugin that makes dist/ a package of its own, which runs wherever it is copied. If
 * packages stay outside the bundle, `npm install` in that copy fetches them.
 */
export const standalone = (outside: ReadonlyArray<Dependency>): Plugin => ({
  name: "standalone",
  generateBundle() {
    const emit = (fileName: string, source: string | Uint8Array) =>
      this.emitFile({ type: "asset", fileName, source })
    const ranges = (isOptional: boolean) =>
      Object.fromEntries(
        outside
          .filter((each) => each.isOptional === isOptional)
          .map((each) => [
            each.name,
            isTarball(each.range) ? `file:${tarballName(each.name)}` : exactRange(each)
          ])
      )
    const packages = outside.length > 0 && {
      dependencies: ranges(false),
      optionalDependencies: ranges(true),
      overrides: overrides(outside),
      allowScripts: packageAt(".").json["allowScripts"]
    }
    emit("package.json", `${JSON.stringify({ type: "module", ...packages }, null, 2)}\n`)
    for (const { name, neededBy, range } of outside.filter((each) => isTarball(each.range)))
      emit(tarballName(name), readFileSync(resolve(neededBy.folder, range.slice("file:".length))))
  }
})

export const SECOND_EFFECT = "The server would hold a second copy of Effect"

const copyOf = (file: string): string | undefined =>
  /^.*[\\/]node_modules[\\/]effect(?=[\\/])/.exec(file)?.[0]

/** A rolldown plugin that stops the build if code that the server uses has an Effect of its own. */
export const oneEffect: Plugin = {
  name: "one-effect",
  buildEnd() {
    const own = findPackage(process.cwd(), "effect")
    for (const id of this.getModuleIds()) {
      const folder = copyOf(id)
      if (own === undefined || folder === undefined || folder === own.folder) continue
      const other = packageAt(folder)
      // A library may use another major version in private.
      const importer = this.getModuleInfo(id)?.importers.find(
        (file) =>
          copyOf(file) !== folder &&
          (majorOf(other) === majorOf(own) || !file.includes("node_modules"))
      )
      if (importer === undefined) continue
      this.error(
        `${SECOND_EFFECT}: ${relative(".", importer)} imports effect ${other.json.version} from ${relative(".", folder)}, and this project has ${own.json.version}. Schemas and services do not work across copies. Give that package "effect": "${own.json.version}" too, and install again.`
      )
    }
  }
}
