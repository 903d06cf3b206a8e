import { existsSync, readFileSync } from "node:fs"
import { parseEnv } from "node:util"

/** Node's parser misreads a byte order mark and spaces at the ends of a line; `trim` drops both. */
export const parseDotenv = (text: string): NodeJS.Dict<string> =>
  parseEnv(
    text
      .split("\n")
      .map((line) => line.trim())
      .join("\n")
  )

/**
 * Adds `.env` to the environment, which wins, also where it chooses another way to authenticate.
 */
export const loadDotenv = (): void => {
  if (!existsSync(".env")) return
  const { env } = process
  const values = parseDotenv(readFileSync(".env", "utf8"))
  if (env["MCP_AUTH"] || env["MCP_AUTH_ISSUER"]) delete values["MCP_AUTH_TOKEN"]
  for (const [name, value] of Object.entries(values)) if (value) env[name] ||= value
}
