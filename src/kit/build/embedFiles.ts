/**
 * A plugin for rolldown and vitest that puts a file into the bundle:
 * `import guide from "text:./guide.md"` or `import logo from "bytes:./logo.png"`.
 */
import { existsSync, readFileSync } from "node:fs"
import { dirname, resolve } from "node:path"

/** Gives the expression that stands for a file. It tells `onRead` of every other file that it uses. */
export type Embedder = (file: string, onRead: (file: string) => void) => string | Promise<string>

const embedders: Readonly<Record<string, Embedder>> = {
  // Features add their forms of import here.
  text: (file) => JSON.stringify(new TextDecoder().decode(readFileSync(file))),
  bytes: (file) => `Buffer.from("${readFileSync(file, "base64")}", "base64")`
}

const FORMS = Object.keys(embedders).join("|")
const SPECIFIER = new RegExp(`^(${FORMS}):(.+)$`, "s")
// The path is encoded, so that no other plugin takes the module for CSS or JSON by its extension.
const MODULE_ID = /^.embedded-([a-z]+)-([\w-]+)$/

export const embedFiles = {
  name: "embed-files",
  resolveId: {
    filter: { id: new RegExp(`^(${FORMS}):`) },
    handler(specifier: string, importer: string | undefined): string | undefined {
      const [, form, path] = SPECIFIER.exec(specifier) ?? []
      if (path === undefined || importer === undefined) return undefined
      const file = resolve(dirname(importer), path)
      if (!existsSync(file)) {
        throw new Error(`Cannot embed ${file}, which ${importer} imports: there is no such file.`)
      }
      return `\0embedded-${form}-${Buffer.from(file).toString("base64url")}`
    }
  },
  load: {
    filter: { id: new RegExp(`embedded-(${FORMS})-`) },
    async handler(this: { addWatchFile(file: string): void }, id: string) {
      const [, form = "", encoded = ""] = MODULE_ID.exec(id) ?? []
      const embed = embedders[form]
      if (embed === undefined) return undefined
      const embedded: Array<string> = []
      const onRead = (file: string): void => {
        embedded.push(file)
        this.addWatchFile(file)
      }
      const file = Buffer.from(encoded, "base64url").toString()
      onRead(file)
      return { code: `export default ${await embed(file, onRead)}`, meta: { embedded } }
    }
  }
}
