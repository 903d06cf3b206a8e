import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { text } from "node:stream/consumers"

/** Runs `work` beside a server in this process that answers each body with JSON. */
export const withLoopback = async <A>(
  answer: (body: string) => object,
  work: (origin: string) => Promise<A>
): Promise<A> => {
  const server = createServer(async (request, response) => {
    const reply = JSON.stringify(answer(await text(request)))
    response.setHeader("content-type", "application/json").end(reply)
  })
  await once(server.listen(0, "127.0.0.1"), "listening")
  return work(`http://127.0.0.1:${(server.address() as AddressInfo).port}`).finally(() =>
    server.close().closeAllConnections()
  )
}
