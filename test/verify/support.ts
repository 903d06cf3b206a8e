import { execa } from "execa"
import { once } from "node:events"
import { join } from "node:path"
import { CHECKOUT } from "../support/cli.ts"

export const fixture = (name: string): string => join(CHECKOUT, "fixtures/servers", `${name}.mjs`)

/** The end of a command line that names a fixture as the server. */
export const onFixture = (name: string, ...args: Array<string>): Array<string> => [
  "--",
  process.execPath,
  fixture(name),
  ...args
]

/** Runs a fixture that listens on loopback for as long as `use` takes. */
export const withUrl = async <A>(name: string, use: (url: string) => Promise<A>): Promise<A> => {
  const server = execa(process.execPath, [fixture(name), "--http"], {
    reject: false,
    env: { PORT: "0", MCP_AUTH_TOKEN: undefined }
  })
  try {
    const [url] = await once(server.stdout, "data")
    return await use(String(url).trim())
  } finally {
    server.kill()
    await server
  }
}
