import type { Finding } from "../kit/testing/audit/findings.ts"
import type { Handshake, Listed, ListName } from "../kit/testing/McpConnection.ts"
import type { Cost } from "./cost.ts"

export type { Finding }

/** What a server lists. A list that it does not offer, or that failed, is absent. */
export type Served = Partial<Record<ListName, ReadonlyArray<Listed>>>

/** A check that ran. One that could not run, because the server had stopped, has no entry. */
export interface Check {
  readonly name: string
  readonly findings: ReadonlyArray<Finding>
}

/**
 * What was learnt over one transport. The checks fill it in as they go, so a failure loses nothing.
 */
export interface Probe {
  readonly transport: "stdio" | "http" | "fetch" | "workers"
  readonly checks: Array<Check>
  readonly revisions: Array<string>
  readonly served: Served
  /** Of the list that clients get, which with search is shorter than `served.tools`. */
  toolList?: Cost
  /** The input schemas of the tools whose listed one is abridged. Only a snapshot asks for them. */
  wholeSchemas?: ReadonlyMap<unknown, unknown>
  server?: Handshake["serverInfo"]
  /** From the start of the process, or the first request, to the end of the handshake. */
  startupMs?: number
  /** The end of it. */
  stderr?: string
}

export const emptyProbe = (transport: Probe["transport"]): Probe => ({
  transport,
  checks: [],
  revisions: [],
  served: {}
})

export const findingsIn = ({ checks }: Pick<Suite, "checks">): ReadonlyArray<Finding> =>
  checks.flatMap(({ findings }) => findings)

export const fails = ({ level }: Finding, strict: boolean): boolean =>
  level === "error" || (strict && level === "warning")

export interface Suite {
  readonly name: string
  readonly checks: ReadonlyArray<Check>
  readonly stderr?: string | undefined
}

export const seenIn = ({ seen, tool }: Finding): string =>
  tool === undefined ? seen : `${tool}: ${seen}`

/** The end of a server's stderr, which is where the cause of a failure usually is. */
export const tail = (stderr: string): string =>
  stderr.trimEnd().slice(-2000).split("\n").slice(-20).join("\n")
