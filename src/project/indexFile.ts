import * as Plan from "../plan/Plan.ts"

/** Keeps an index without items a module. */
const EMPTY_EXPORT = /^export\s*\{\s*\};?[ \t]*(?:\r?\n|$)/m

/** Adds `export { name } from "specifier"` to an index file, in that file's own style. */
export const addExport = (path: string, name: string, specifier: string): Plan.Edit =>
  Plan.edit(path, (text = "") => {
    const lineEnd = text.includes("\r\n") ? "\r\n" : "\n"
    const quote = /from\s*'/.test(text) ? "'" : '"'
    const semicolon = /["'}];\s*$/m.test(text) ? ";" : ""
    const line = `export { ${name} } from ${quote}${specifier}${quote}${semicolon}`
    if (text.includes(line)) return text
    const kept = text.replace(EMPTY_EXPORT, "")
    return `${kept}${kept === "" || kept.endsWith("\n") ? "" : lineEnd}${line}${lineEnd}`
  })
