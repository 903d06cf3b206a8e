import { execa } from "execa"
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join, resolve } from "node:path"
import type { TestProject } from "vitest/node"

/** Makes the folder that holds every test's files, and returns it with its clean-up. */
export const provideScratch = (project: TestProject) => {
  // Only the native form expands a short name such as RUNNER~1 on Windows.
  const scratch = realpathSync.native(mkdtempSync(join(tmpdir(), "create-effect-mcp-")))
  project.provide("scratch", scratch)
  return { scratch, remove: () => rmSync(scratch, { recursive: true, force: true }) }
}

/** Tests run the bundle, as users do. */
export default async (project: TestProject) => {
  await execa("rolldown", ["-c"], { preferLocal: true })
  project.provide("bin", resolve("bin/create-effect-mcp.js"))
  project.provide("nodeModules", realpathSync("node_modules"))
  return provideScratch(project).remove
}
