import { isBuiltin } from "node:module"

const MAX_LENGTH = 214
const PART = "[a-z0-9][a-z0-9._-]*"
const PACKAGE_NAME = new RegExp(`^(@${PART}/)?${PART}$`)
const RESERVED = new Set(["node_modules", "favicon.ico"])

export const DEFAULT_NAME = "my-mcp-server"

export const NAME_RULE = `A name is "name" or "@scope/name": lower-case letters, digits, "-", "_" and ".", starting with a letter or digit, at most ${MAX_LENGTH} characters, and not a Node module's name.`

export const isPackageName = (name: string): boolean =>
  name.length <= MAX_LENGTH && PACKAGE_NAME.test(name) && !RESERVED.has(name) && !isBuiltin(name)

/** The closest valid package name to a folder's name. */
export const derivePackageName = (folder: string): string => {
  const slug = folder
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .toLowerCase()
    .replace(/[^a-z0-9._]+/g, "-")
    .replace(/^[._-]+/, "")
    .slice(0, MAX_LENGTH)
    .replace(/[._-]+$/, "")
  if (slug === "") return DEFAULT_NAME
  return isPackageName(slug) ? slug : `${slug}-mcp`
}

/** The name without its scope: the command that the package installs, and its key in a client. */
export const unscoped = (name: string): string => name.slice(name.indexOf("/") + 1)
