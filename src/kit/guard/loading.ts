/** How Node loads the server: a bundle through the compile cache, and the source through hooks. */
import { REDACTED_SETTINGS } from "../internal/secrets.ts"

const fs = process.getBuiltinModule("node:fs")
const { dirname, join, resolve } = process.getBuiltinModule("node:path")
const { fileURLToPath } = process.getBuiltinModule("node:url")
const { enableCompileCache, registerHooks, SourceMap } = process.getBuiltinModule("node:module")

const MAX_AGE_MILLIS = 30 * 24 * 60 * 60 * 1000
/** A file in each program's folder, which holds the path of the program. */
const OWNER = "program"

/** Whether no other user can rename or replace what this folder, or one above it, holds. */
const isSafeParent = (folder: string, user: number): boolean => {
  const { mode, uid } = fs.statSync(folder)
  const isSticky = (mode & 0o1000) !== 0
  if ((uid !== user && uid !== 0) || ((mode & 0o022) !== 0 && !isSticky)) return false
  return dirname(folder) === folder || isSafeParent(dirname(folder), user)
}

/** A folder that only this user can write to, if there can be one. */
const privateFolder = (): string | undefined => {
  const user = process.geteuid?.()
  // Windows has no such ids, and keeps other users out of the profile.
  if (user === undefined) {
    const profile = process.env["LOCALAPPDATA"]
    const folder = profile && join(profile, "Temp", "effect-mcp-cache")
    if (folder) fs.mkdirSync(folder, { recursive: true })
    return folder
  }
  const parent = fs.realpathSync(process.getBuiltinModule("node:os").tmpdir())
  if (!isSafeParent(parent, user)) return undefined
  const folder = join(parent, `effect-mcp-cache-${user}`)
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
  const stats = fs.lstatSync(folder)
  return stats.isDirectory() && stats.uid === user && (stats.mode & 0o077) === 0
    ? folder
    : undefined
}

const isCurrent = (folder: string): boolean => {
  const owner = join(folder, OWNER)
  const created = fs.statSync(owner, { throwIfNoEntry: false })?.mtimeMs ?? 0
  return Date.now() - created < MAX_AGE_MILLIS && fs.existsSync(fs.readFileSync(owner, "utf8"))
}

/**
 * From Node 22.8, keeps the compiled form of what loads next. Node's default folder is one that any
 * user can create and fill first, and Node would run that code. It also never removes an entry.
 */
export const enablePrivateCompileCache = (): void => {
  const { NODE_COMPILE_CACHE, NODE_DISABLE_COMPILE_CACHE } = process.env
  if (!enableCompileCache || NODE_COMPILE_CACHE || NODE_DISABLE_COMPILE_CACHE) return
  try {
    const root = privateFolder()
    if (!root) return
    const program = import.meta.filename
    const folder = join(root, program.replace(/\W/g, "_").slice(-100))
    if (!isCurrent(folder)) {
      for (const other of fs.readdirSync(root).map((name) => join(root, name))) {
        if (!isCurrent(other)) fs.rmSync(other, { recursive: true, force: true })
      }
      fs.mkdirSync(folder, { recursive: true })
      fs.writeFileSync(join(folder, OWNER), program)
    }
    enableCompileCache(folder)
  } catch {
    // A full or read-only disk costs each start some time, and nothing else.
  }
}

/**
 * Makes stack traces name source files. Node's own support reads every map as its file loads, which
 * takes longer than the rest of a large server's start. This reads one when a trace first needs it.
 */
export const mapStackTraces = (): void => {
  const format = Error.prepareStackTrace
  if (process.sourceMapsEnabled || !format) return
  const startedAt = Date.now()
  const maps = new Map<string, InstanceType<typeof SourceMap> | undefined>()
  const read = (url: string) => {
    try {
      const file = new URL(`${url}.map`)
      // A later build's map would give wrong lines.
      if (fs.statSync(file).mtimeMs > startedAt) return undefined
      return new SourceMap(JSON.parse(fs.readFileSync(file, "utf8")))
    } catch {
      return undefined
    }
  }
  const show = (frame: NodeJS.CallSite): string => {
    const url = frame.getFileName() ?? ""
    const [line, column] = [frame.getLineNumber() ?? 1, frame.getColumnNumber() ?? 1]
    if (!maps.has(url)) maps.set(url, /^file:.*\.m?js$/.test(url) ? read(url) : undefined)
    const entry = maps.get(url)?.findEntry(line - 1, column - 1)
    if (!entry || !("originalSource" in entry) || !entry.originalSource) return String(frame)
    const file = resolve(dirname(fileURLToPath(url)), entry.originalSource)
    const origin = `${file}:${entry.originalLine + 1}:${entry.originalColumn + 1}`
    return String(frame).replace(`${url}:${line}:${column}`, () => origin)
  }
  Error.prepareStackTrace = (error, frames) =>
    [format(error, []), ...frames.map(show)].join("\n    at ")
}

const SPECIFIER = /^(text|bytes):(.+)$/s

/** The settings that a module reads with `Config.Redacted("NAME")`. */
export const redactedNamesIn = (code: string): ReadonlyArray<string> =>
  [...code.matchAll(/Config\.Redacted\(\s*["'`](\w+)["'`]/g)].map(([, name]) => name!)

/**
 * When Node runs the source, this does the work of the kit's build plugins: it answers `text:` and
 * `bytes:` imports, and lists the settings whose values are masked in logs.
 */
export const hookSource = (): void => {
  registerHooks?.({
    resolve(specifier, context, next) {
      const [, form, path] = SPECIFIER.exec(specifier) ?? []
      if (path === undefined || !context.parentURL) return next(specifier, context)
      const file = resolve(dirname(fileURLToPath(context.parentURL)), path)
      const bytes = `Buffer.from("${fs.readFileSync(file, "base64")}", "base64")`
      const value = form === "text" ? `new TextDecoder().decode(${bytes})` : bytes
      return { url: `data:text/javascript,export default ${value}`, shortCircuit: true }
    },
    load(url, context, next) {
      const loaded = next(url, context)
      if (url.startsWith("file:") && !url.includes("/node_modules/")) {
        const known = Reflect.get(globalThis, REDACTED_SETTINGS) ?? []
        const names = redactedNamesIn(String(loaded.source))
        Reflect.set(globalThis, REDACTED_SETTINGS, [...known, ...names])
      }
      return loaded
    }
  })
}
