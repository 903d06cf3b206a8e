import { execa } from "execa"
import * as fs from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { expect, inject } from "vitest"

declare module "vitest" {
  export interface ProvidedContext {
    /** The launcher under test: the checkout's, or the packed one in the end-to-end tests. */
    bin: string
    /** Installed dependencies that projects link to. */
    nodeModules: string
    /** Removed after the run. */
    scratch: string
  }
}

export const CHECKOUT = fileURLToPath(new URL("../..", import.meta.url))

export const MCPB = join(CHECKOUT, "node_modules/@anthropic-ai/mcpb/dist/cli/cli.js")

export interface RunOptions {
  readonly cwd?: string
  readonly env?: Record<string, string | undefined>
  readonly input?: string
}

/** Runs a program and never throws: assert on `exitCode`, `stdout`, `stderr` or `all`. */
export const exec = (command: string, args: ReadonlyArray<string>, options: RunOptions = {}) =>
  execa(command, args, {
    ...options,
    env: { NO_COLOR: "1", npm_config_user_agent: undefined, ...options.env },
    all: true,
    reject: false
  })

export const succeed = async (running: ReturnType<typeof exec>) => {
  const result = await running
  expect(result.exitCode, `${result.command}\n${result.all}`).toBe(0)
  return result
}

export const cli = (args: ReadonlyArray<string>, options?: RunOptions) =>
  exec(process.execPath, [inject("bin"), ...args], options)

/**
 * Runs shell examples, in which `create-effect-mcp` is the launcher under test. The first failure
 * fails the test. `noVerify` passes `--no-verify` to every command but `list`, which lacks it.
 */
export const runExamples = (
  examples: ReadonlyArray<string>,
  { noVerify, ...options }: RunOptions & { readonly noVerify?: boolean }
) => {
  expect(examples).not.toEqual([])
  const addFlag = noVerify ? '[ "$1" = list ] || set -- "$@" --no-verify;' : ""
  const script = ["set -e", `create-effect-mcp() { ${addFlag} "$NODE" "$BIN" "$@"; }`, ...examples]
  const env = { ...options.env, NODE: process.execPath, BIN: inject("bin") }
  return succeed(exec("bash", ["-c", script.join("\n")], { ...options, env }))
}

export const tempDir = (): string => fs.mkdtempSync(join(inject("scratch"), "t-"))

export const linkDependencies = (root: string): void =>
  fs.symlinkSync(inject("nodeModules"), join(root, "node_modules"), "junction")

/** Creates a project with the given flags, and links its dependencies in place of an install. */
export const makeProject = async (...flags: ReadonlyArray<string>): Promise<string> => {
  const root = join(tempDir(), "my-server")
  await succeed(cli([root, "--yes", "--no-install", "--no-git", ...flags]))
  linkDependencies(root)
  return root
}

/**
 * Runs a script of a project's package.json, and fails the test with its output unless it passes.
 */
export const runScript = (root: string, script: string) =>
  succeed(exec("npm", ["run", script], { cwd: root }))

export const readText = (root: string, path: string): string =>
  fs.readFileSync(join(root, path), "utf8")

export const writeText = (root: string, path: string, text: string): void => {
  fs.mkdirSync(join(root, path, ".."), { recursive: true })
  fs.writeFileSync(join(root, path), text)
}

/** Every file's content by its path, to show that a command changed nothing. */
export const readTree = (root: string, folder = ""): Record<string, string> =>
  Object.fromEntries(
    fs.readdirSync(join(root, folder), { withFileTypes: true }).flatMap((entry) => {
      const path = folder + entry.name
      if (["node_modules", ".git", "dist"].includes(path)) return []
      return entry.isDirectory()
        ? Object.entries(readTree(root, `${path}/`))
        : [[path, readText(root, path)]]
    })
  )
