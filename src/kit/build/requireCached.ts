/**
 * Loads a CommonJS file whose first line names its content, such as a comment with its hash.
 *
 * Node's compile cache is written before a module runs, so it lacks nearly every function: V8
 * compiles those when they are first called. This one is written once the program has started.
 * It lives in Node's folder and is off when Node's is.
 *
 * `warmStart` copies this function's text into the bundle, so it may use nothing around it.
 */
export const requireCached = (url: URL, imports: Readonly<Record<string, unknown>>): unknown => {
  const fs = process.getBuiltinModule("node:fs")
  const { Script } = process.getBuiltinModule("node:vm")
  const folder = process.getBuiltinModule("node:module").getCompileCacheDir?.()
  const cacheFile = `${folder}/${url.pathname.replace(/\W/g, "_").slice(-150)}`

  const source = fs.readFileSync(url, "utf8")
  // V8 takes the cache of any source of the same length.
  const stamp = Buffer.from(source.slice(0, source.indexOf("\n")))
  let cachedData: Buffer | undefined
  try {
    const stored = folder === undefined ? undefined : fs.readFileSync(cacheFile)
    if (stored?.subarray(0, stamp.length).equals(stamp)) cachedData = stored.subarray(stamp.length)
  } catch {
    // The first start.
  }
  const script = new Script(`(function(exports,require){${source}\n})`, {
    filename: url.href,
    cachedData
  })

  let isSaved = folder === undefined || script.cachedDataRejected === false
  const save = (): void => {
    if (isSaved) return
    isSaved = true
    // V8 does not check a cache's bytes, so a reader must never see a part of one.
    const draft = `${cacheFile}.${process.pid}`
    try {
      fs.writeFileSync(draft, Buffer.concat([stamp, script.createCachedData()]), { flush: true })
      fs.renameSync(draft, cacheFile)
    } catch {
      // A full or read-only disk costs the next start some time, and nothing else.
      fs.rm(draft, () => {})
    }
  }
  // Soon, since a client may kill its server, and V8 forgets functions that lie unused.
  setTimeout(save, 2000).unref()
  process.once("exit", (code) => code === 0 && save())

  const exports = {}
  script.runInThisContext()(exports, (id: string) => imports[id])
  return exports
}
