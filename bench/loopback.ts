import { createServer } from "node:http"
import { text } from "node:stream/consumers"
import { listenOnLoopback } from "../test/support/loopback.ts"

/** Runs `work` beside a server in this process that answers each body with JSON. */
export const withLoopback = async <A>(
  answer: (body: string) => object,
  work: (origin: string) => Promise<A>
): Promise<A> => {
  const server = createServer(async (request, response) => {
    const reply = JSON.stringify(answer(await text(request)))
    response.setHeader("content-type", "application/json").end(reply)
  })
  const port = await listenOnLoopback(server)
  return work(`http://127.0.0.1:${port}`).finally(() => server.close().closeAllConnections())
}
