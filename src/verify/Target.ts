import { parse } from "node:path"
import { Effect, type Scope } from "effect"
import { FetchHttpClient } from "effect/http"
import type { Options } from "../kit/testing/McpConnection.ts"
import * as McpHttpClient from "../kit/testing/http/McpHttpClient.ts"
import type { Command } from "../kit/testing/McpProcess.ts"
import type { McpTestError } from "../kit/testing/McpTestError.ts"
import pkg from "#package.json" with { type: "json" }

export interface StdioTarget {
  readonly transport: "stdio"
  /** Its `env` holds only the variables that the user named, and a project's settings. */
  readonly command: Command
  /** One of our projects, which is held to more. */
  readonly ours: boolean
}

export interface HttpTarget {
  readonly transport: "http"
  readonly url: string
  readonly headers: Readonly<Record<string, string>>
  readonly ours: boolean
}

export type Target = StdioTarget | HttpTarget

/** The program that downloads the server before it starts it, if the command is one. */
export const runnerOf = ({ args = [], command }: Command): string | undefined =>
  /^(npx|npm exec|pnpx|pnpm dlx|yarn dlx|bunx|bun x|uvx|pipx run) /.exec(
    [parse(command).name, ...args].join(" ")
  )?.[1]

/**
 * In milliseconds.
 * A runner that is killed during its download leaves a broken cache, so it gets longer.
 */
export const defaultTimeout = (target: Target | undefined): number =>
  target?.transport === "stdio" && runnerOf(target.command) ? 120_000 : 10_000

/**
 * On Windows, npm and its peers are batch files, which only `cmd` can start. Words that `cmd` would
 * interpret are never given to it.
 */
export const launchable = (command: Command, platform = process.platform): Command => {
  const words = [command.command, ...(command.args ?? [])]
  const isBatchFile = /^(npx|npm|pnpx|pnpm|yarn|\S+\.(cmd|bat))$/i.test(command.command)
  return platform === "win32" && isBatchFile && !/[&|<>^%!"()\r\n]/.test(words.join(""))
    ? { ...command, command: "cmd.exe", args: ["/d", "/c", ...words] }
    : command
}

export const clientOptions = {
  clientInfo: { name: pkg.name, version: pkg.version },
  maxOutput: 64 * 1024 * 1024
} satisfies Options

/**
 * Fetch would take headers such as an API key along to another host, so only redirects within the
 * origin are followed.
 */
const fetchWithinOrigin: typeof fetch = async (input, init) => {
  const url = new URL(String(input))
  const response = await fetch(url, { ...init, redirect: "manual" })
  const location = [307, 308].includes(response.status) ? response.headers.get("location") : null
  const next =
    location !== null && URL.canParse(location, url.href) ? new URL(location, url) : undefined
  return next?.origin === url.origin ? fetch(next, { ...init, redirect: "manual" }) : response
}

/** A connection on which no handshake has happened yet. */
export const openHttp = (
  { headers, url }: HttpTarget,
  options: Options
): Effect.Effect<McpHttpClient.McpHttpClient, McpTestError, Scope.Scope> =>
  McpHttpClient.connect(url, { ...clientOptions, ...options, headers, handshake: false }).pipe(
    Effect.provide(FetchHttpClient.layer),
    Effect.provideService(FetchHttpClient.Fetch, fetchWithinOrigin)
  )

/** The end of a server's stderr, which is where the cause of a failure usually is. */
export const tail = (stderr: string): string =>
  stderr.trimEnd().slice(-2000).split("\n").slice(-20).join("\n")
