import {
  Client,
  type ClientOptions,
  StreamableHTTPClientTransport,
  type StreamableHTTPClientTransportOptions
} from "@modelcontextprotocol/client"
import { execa } from "execa"
import { randomUUID } from "node:crypto"

export interface HttpProcess {
  /** The URL of /mcp. */
  readonly url: string
  readonly token: string
  /** What the server has written to stderr. */
  readonly logs: () => string
  /** Sends the signal, by default SIGTERM, and gives the exit code. */
  readonly stop: (signal?: "SIGTERM" | "SIGKILL") => Promise<number | undefined>
}

/**
 * Starts a built HTTP entry on a free loopback port, with a token of its own
 * unless `env` says otherwise.
 */
export const startHttp = async (
  entry: string,
  env: Record<string, string | undefined> = {},
  options: { readonly args?: ReadonlyArray<string>; readonly cwd?: string } = {}
): Promise<HttpProcess> => {
  const token = randomUUID()
  const child = execa(process.execPath, [entry, ...(options.args ?? [])], {
    cwd: options.cwd ?? ".",
    env: { HOST: "127.0.0.1", PORT: "0", MCP_AUTH_TOKEN: token, ...env },
    forceKillAfterDelay: 20_000,
    reject: false
  })
  let logs = ""
  const url = await new Promise<string>((resolve, reject) => {
    child.stderr.on("data", (chunk: Buffer) => {
      logs += chunk.toString()
      const [, found] = /"Listening".*"url":"([^"]+)"/.exec(logs) ?? []
      if (found) resolve(found)
    })
    void child.then(({ exitCode }) =>
      reject(new Error(`The server exited with ${exitCode}:\n${logs}`))
    )
  })
  const stop: HttpProcess["stop"] = async (signal = "SIGTERM") => {
    child.kill(signal)
    return (await child).exitCode
  }
  return { url, token, logs: () => logs, stop }
}

/** The official client, held to one revision. */
export const officialClient = (
  revision: "2026-07-28" | "2025-11-25",
  options: ClientOptions = {}
): Client =>
  new Client(
    { name: "test", version: "1.0.0" },
    {
      versionNegotiation: { mode: revision === "2026-07-28" ? { pin: revision } : "legacy" },
      ...options
    }
  )

export const ERAS = ["2026-07-28", "2025-11-25"] as const

/** A transport of the official client that sends this token. */
export const transportTo = (
  url: string,
  token?: string,
  options: StreamableHTTPClientTransportOptions = {}
) =>
  new StreamableHTTPClientTransport(new URL(url), {
    ...(token && { requestInit: { headers: { authorization: `Bearer ${token}` } } }),
    ...options
  })
