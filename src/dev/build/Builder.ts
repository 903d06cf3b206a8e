import { dirname, join } from "node:path"
import { stripVTControlCharacters } from "node:util"
import type { ExternalOption, OutputOptions } from "rolldown"
import { pathFrom } from "../../disk.ts"
import { siblingPackageFiles } from "../../project/files/packageFiles.ts"
import { Inputs } from "../Inputs.ts"
import { remove } from "../workFolder.ts"
import { type BuildConfig, configInputs, loadBuildConfig } from "./buildConfig.ts"
import {
  EFFECT_IMPORT,
  type EffectBundle,
  effectBundle,
  effectInputs,
  ensureBuilt,
  fileOf
} from "./effectBundle.ts"

export interface Build {
  /** Each build has its own, since a server may load a chunk long after the next build. */
  readonly folder: string
  readonly file: string
  /** The files of Effect's bundle, which a process can load before the build exists. */
  readonly preload: ReadonlyArray<string>
}

export interface Options {
  readonly root: string
  /** The entry's source file, from the root. */
  readonly source: string
  readonly workFolder: string
  readonly forDebugger: boolean
  readonly onWarning: (text: string) => void
}

const withEffect = (own: ExternalOption = []): ExternalOption =>
  typeof own === "function"
    ? (id, ...rest) => EFFECT_IMPORT.test(id) || own(id, ...rest)
    : [own, EFFECT_IMPORT].flat()

/** The message of a build's failure and its causes, without the bundler's own stack. */
export const describe = (error: unknown): string =>
  error instanceof Error
    ? [stripVTControlCharacters(error.message).trim(), error.cause && describe(error.cause)]
        .filter(Boolean)
        .join("\n")
    : String(error)

/** Builds one entry as the project's configuration says, but with Effect apart and nothing minified. */
export class Builder {
  readonly inputs = new Inputs()
  readonly #configInputs = new Inputs()
  readonly #options: Options
  #config: BuildConfig | undefined
  #effect: EffectBundle | undefined
  #count = 0

  constructor(options: Options) {
    this.#options = options
  }

  /** Whether it succeeds or fails, `inputs` then holds the files that can change the outcome. */
  async build(): Promise<Build> {
    const { root, workFolder } = this.#options
    const folder = join(workFolder, String(++this.#count))
    const read = new Set<string>()
    try {
      const config = await this.#currentConfig()
      let effect = effectBundle(root, this.#effect?.imports ?? [])
      const imports = await this.#bundle(config, effect, folder, read)
      if (imports.some((id) => !effect.imports.includes(id))) {
        effect = effectBundle(root, [...effect.imports, ...imports])
        await this.#bundle(config, effect, folder, read)
      }
      await ensureBuilt(effect, config.rolldown, root, workFolder)
      this.#effect = effect
      const preload = effect.imports.map((id) => fileOf(effect, id))
      return { folder, file: join(folder, "server.js"), preload }
    } catch (error) {
      remove(folder)
      // The fix may be in a file that this build did not reach, or in one that does not exist yet.
      // The root is left out, since loading the configuration writes a file there.
      const folders = [...read].map(dirname).filter((each) => each !== root)
      for (const file of [...folders, ...this.inputs.files]) read.add(file)
      throw error
    } finally {
      const packages = siblingPackageFiles(root, read)
      const settings = [join(root, ".env"), ...this.#configInputs.files, ...effectInputs(root)]
      this.inputs.replace(new Set([...read, ...packages, ...settings]))
    }
  }

  async #currentConfig(): Promise<BuildConfig> {
    const { root, source } = this.#options
    if (this.#configInputs.refresh().length > 0) this.#config = undefined
    if (this.#config) return this.#config
    this.#configInputs.replace(await configInputs(root))
    return (this.#config = await loadBuildConfig(root, source))
  }

  /** Adds the files that it reads to `read`, and gives the imports of Effect. */
  async #bundle(
    { options: { output, ...options }, rolldown }: BuildConfig,
    effect: EffectBundle,
    dir: string,
    read: Set<string>
  ): Promise<ReadonlyArray<string>> {
    const { forDebugger, onWarning, source } = this.#options
    const { file: _file, ...own }: OutputOptions = [output].flat()[0] ?? {}
    const imports = new Set<string>()
    const paths = (id: string): string => {
      if (!EFFECT_IMPORT.test(id))
        return (typeof own.paths === "function" ? own.paths(id) : own.paths?.[id]) ?? id
      imports.add(id)
      return pathFrom(dir, fileOf(effect, id))
    }
    const bundle = await rolldown({
      ...options,
      input: { server: source },
      external: withEffect(options.external),
      // It spends time on every tool to speed up later starts, and this build starts once.
      plugins: [options.plugins].flat().filter((plugin) => Object(plugin).name !== "defer-tools"),
      onLog: (level, { code, message }) => {
        if (level === "warn" && code !== "PLUGIN_TIMINGS") onWarning(describe(new Error(message)))
      }
    })
    try {
      await bundle.write({
        ...own,
        dir,
        entryFileNames: "[name].js",
        chunkFileNames: "chunk-[name].js",
        paths,
        minify: false,
        sourcemap: forDebugger ? "inline" : true,
        sourcemapExcludeSources: !forDebugger
      })
    } finally {
      for (const file of await bundle.watchFiles) read.add(file)
      await bundle.close()
    }
    return [...imports]
  }
}
