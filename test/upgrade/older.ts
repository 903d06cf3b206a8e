/** Turns a fresh project into one that an earlier generator could have written. */
import { rmSync } from "node:fs"
import { join } from "node:path"
import { hash, MANIFEST_FILE } from "../../src/project/Manifest.ts"
import { editJson, readJson } from "../support/json.ts"
import { readText, writeText } from "../support/cli.ts"

/** Files of the kit's root, whichever they are today. */
export const kitPaths = (root: string): [string, string, string, string] => {
  const [a = "", b = "", c = "", d = ""] = Object.keys(
    readJson(root, MANIFEST_FILE).managed
  ).filter((path) => /^kit\/\w+\.ts$/.test(path))
  return [a, b, c, d]
}

/** As if the generator had written `text` there. */
export const recordFile = (root: string, path: string, text: string): void => {
  writeText(root, path, text)
  editJson(root, MANIFEST_FILE, ["managed", path], hash(text))
}

export const ageFile = (root: string, path: string): void =>
  recordFile(root, path, `// An earlier version\n${readText(root, path)}`)

/** As if the generator had not had this file yet. */
export const forgetFile = (root: string, path: string): void => {
  rmSync(join(root, path))
  editJson(root, MANIFEST_FILE, ["managed", path], undefined)
}

/** As if the generator had written this value in package.json, or none. */
export const recordEntry = (root: string, path: [string, string], value?: string): void => {
  editJson(root, "package.json", path, value)
  editJson(root, MANIFEST_FILE, ["packageJson", ...path], value)
}

export const editFile = (root: string, path: string): string => {
  writeText(root, path, `${readText(root, path)}// My edit\n`)
  return readText(root, path)
}
