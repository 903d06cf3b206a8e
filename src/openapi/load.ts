/** Reads a description and the files that it refers to, as one document with local `$ref`s only. */
import { dirname, isAbsolute, parse, relative, sep } from "node:path"
import { fileURLToPath, pathToFileURL } from "node:url"
import { Effect, FileSystem, JsonPointer, Option, Predicate } from "effect"
import type { HttpClient } from "effect/http"
import { record, valueAt } from "../kit/internal/json.ts"
import { DOCUMENT_LIMITS, readDocument } from "../schema/document.ts"
import { UserError } from "../UserError.ts"
import { download, type DownloadOptions, showUrl } from "./download.ts"
import { htmlToText } from "./html.ts"
import { type JsonObject, pathOf } from "./references.ts"
import { mendSlips } from "./slips.ts"

const DESCRIPTION_LIMITS = { files: 5000, bytes: 2 * DOCUMENT_LIMITS.bytes }

export interface Loaded {
  readonly document: JsonObject
  /** Where it was downloaded from, which relative server URLs start at. */
  readonly url: URL | undefined
}

/** Other files are placed under this key of the document. */
const filesKey = "x-referenced-files"

/** Keys that hold data or prose, in which `$ref` is no reference of ours. */
const isOpaque = (key: string) =>
  /^(x-.*|examples?|default|enum|const|description|externalDocs|info|tags)$/.test(key)

/** Keys whose own keys are names, so that a property called `default` is still followed. */
const holdsNames = (key: string) =>
  /^(properties|patternProperties|\$defs|definitions|schemas|parameters|requestBodies|responses|headers|securitySchemes)$/.test(
    key
  )

const tidy = (node: JsonObject) => {
  mendSlips(node)
  for (const key of ["summary", "description"]) {
    const text = node[key]
    if (Predicate.isString(text)) node[key] = htmlToText(text)
  }
}

const show = (url: URL) => (url.protocol === "file:" ? fileURLToPath(url) : showUrl(url))

const read = Effect.fnUntraced(function* (url: URL, options: DownloadOptions) {
  if (url.protocol !== "file:") return yield* download(url, options)
  const fs = yield* FileSystem.FileSystem
  const value = yield* readDocument(fileURLToPath(url))
  const { size } = yield* Effect.orDie(fs.stat(fileURLToPath(url)))
  return { value, size: Number(size), url }
})

const isBeside = Effect.fnUntraced(function* (root: URL, url: URL) {
  if (!url.href.startsWith(new URL(".", root).href) || /%2f|%5c/i.test(url.pathname)) return false
  if (url.protocol !== "file:") return true
  // A link inside the folder may lead out of it.
  const fs = yield* FileSystem.FileSystem
  const real = yield* Effect.option(
    Effect.all([fs.realPath(dirname(fileURLToPath(root))), fs.realPath(fileURLToPath(url))])
  )
  // Reading it will say that it is missing.
  if (Option.isNone(real)) return true
  const path = relative(...real.value)
  return !isAbsolute(path) && path.split(sep)[0] !== ".."
})

const checkReference = Effect.fnUntraced(function* (
  reference: string,
  { root, from, url }: { root: URL; from: URL; url: URL },
  allowExternal: boolean
) {
  const isReadable =
    /^https?:$/.test(url.protocol) ||
    (url.protocol === "file:" &&
      from.protocol === "file:" &&
      !/%2f|%5c/i.test(url.pathname) &&
      url.host === root.host)
  if (!isReadable) {
    return yield* new UserError({
      message: `${show(from)} refers to ${reference}, which cannot be read from there.`,
      fix: "Make it a relative path or an http(s) URL."
    })
  }
  if (allowExternal || (yield* isBeside(root, url))) return
  return yield* new UserError({
    message: `${show(from)} refers to ${reference}, which is ${url.origin === root.origin ? "outside the description's folder" : "a network address"}.`,
    fix: "If you trust the description, pass --allow-external-refs."
  })
})

interface File {
  readonly url: URL
  readonly value: unknown
  /** Its place in the joined document. */
  readonly path: ReadonlyArray<string>
}

export const loadDescription = Effect.fn("loadDescription")(function* (
  source: string,
  options: { readonly allowExternalRefs: boolean; readonly headers?: DownloadOptions["headers"] }
): Effect.fn.Return<Loaded, UserError, FileSystem.FileSystem | HttpClient.HttpClient> {
  const address = /^https?:\/\//i.test(source) ? URL.parse(source) : null
  const { allowExternalRefs, headers = {} } = options
  const first = yield* read(address ?? pathToFileURL(source), { headers, followRedirects: true })
  const root: File = { ...first, path: [] }
  const files = new Map([[root.url.href, root]])
  const others: JsonObject = {}
  let size = first.size

  const open = Effect.fnUntraced(function* (reference: string, from: URL, url: URL) {
    yield* checkReference(reference, { root: root.url, from, url }, allowExternalRefs)
    const loaded = yield* read(url, {
      headers: url.origin === address?.origin ? headers : {},
      followRedirects: allowExternalRefs
    })
    size += loaded.size
    if (files.size >= DESCRIPTION_LIMITS.files || size > DESCRIPTION_LIMITS.bytes) {
      return yield* new UserError({
        message: `The description is spread over more than ${DESCRIPTION_LIMITS.files} files or ${DESCRIPTION_LIMITS.bytes / 2 ** 20} MiB.`,
        fix: "Cut it down to the operations that you need."
      })
    }
    // A schema is named by the end of its pointer, so the file's name comes last.
    const [index, name] = [String(files.size), parse(url.pathname).name]
    others[index] = { [name]: loaded.value }
    const file: File = { ...loaded, path: [filesKey, index, name] }
    files.set(url.href, file)
    return file
  })

  // YAML aliases share objects, and each must be rewritten once.
  const visited = new Set<object>()
  const pending = [{ value: root.value, file: root, isNames: false }]

  /** Reads what a reference leads to, and gives its place in the joined document. */
  const localize = Effect.fnUntraced(function* (reference: string, from: File) {
    const [, location = "", fragment = ""] = /^([^#]*)(.*)$/s.exec(reference) ?? []
    const url = location === "" ? from.url : URL.parse(location, from.url.href)
    if (url === null) return reference
    const target = files.get(url.href) ?? (yield* open(reference, from.url, url))
    const path = pathOf(fragment)
    pending.push({ value: valueAt(target.value, path), file: target, isNames: false })
    return /^#[^/]/.test(fragment)
      ? reference
      : JsonPointer.formatUriFragment([...target.path, ...path])
  })

  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const { value, file, isNames } = next
    if (!Predicate.isObjectKeyword(value) || visited.has(value)) continue
    visited.add(value)
    const node = value as JsonObject
    if (!isNames) tidy(node)
    for (const [key, child] of Object.entries(value)) {
      if (Predicate.isObjectKeyword(child) && (isNames || !isOpaque(key))) {
        pending.push({ value: child, file, isNames: !isNames && holdsNames(key) })
      }
    }
    if (Predicate.isString(node.$ref)) node.$ref = yield* localize(node.$ref, file)
    // A discriminator's mapping holds references too, beside the bare names of schemas.
    const mapping: JsonObject = record(record(node.discriminator).mapping)
    for (const [key, target] of Object.entries(mapping)) {
      if (!Predicate.isString(target) || !/[#/]|\.(json|ya?ml)$/.test(target)) continue
      mapping[key] = yield* Effect.orElseSucceed(localize(target, file), () => target)
    }
  }

  return {
    document: { ...(Predicate.isObject(root.value) && root.value), [filesKey]: others },
    url: address === null ? undefined : root.url
  }
})
