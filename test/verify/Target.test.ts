import { Effect } from "effect"
import { createServer, type RequestListener } from "node:http"
import { expect, it, onTestFinished } from "vitest"
import { openHttp } from "../../src/verify/client.ts"
import { defaultTimeout } from "../../src/verify/launchers.ts"
import { listenOnLoopback } from "../support/loopback.ts"

const listen = async (listener: RequestListener) => {
  const server = createServer(listener)
  onTestFinished(() => void server.close().closeAllConnections())
  return `http://127.0.0.1:${await listenOnLoopback(server)}`
}

it("follows a redirect within the origin, and takes no header to another", async () => {
  let reached = 0
  const other = await listen((_, reply) => reply.end(String(++reached)))
  const origin = await listen(({ url }, reply) =>
    url === "/mcp/"
      ? reply.end("here")
      : reply.writeHead(307, { location: url === "/mcp" ? "/mcp/" : other }).end()
  )
  const post = (path: string) =>
    openHttp(
      { transport: "http", url: origin + path, headers: { "x-api-key": "k" }, ours: false },
      {}
    ).pipe(
      Effect.flatMap((client) => client.post("{}")),
      Effect.scoped,
      Effect.runPromise
    )
  expect((await post("/mcp")).body).toBe("here")
  expect([(await post("/away")).status, reached]).toEqual([307, 0])
})

it("waits longer for a runner that may have to download", () => {
  const timeoutOf = (command: string, ...args: Array<string>) =>
    defaultTimeout({ transport: "stdio", command: { command, args }, ours: false })
  expect([
    timeoutOf("/usr/bin/npx", "a"),
    timeoutOf("pnpm", "dlx", "a"),
    timeoutOf("node", "npx")
  ]).toEqual([120_000, 120_000, 10_000])
})
