import { createServer, type IncomingHttpHeaders, type ServerResponse } from "node:http"
import { buffer } from "node:stream/consumers"
import { onTestFinished } from "vitest"
import { listenOnLoopback } from "../../support/loopback.ts"

export interface Received {
  readonly method: string
  /** As it was on the wire. */
  readonly target: string
  readonly headers: IncomingHttpHeaders
  readonly body: Buffer
}

export type Answer = (response: ServerResponse, request: Received, count: number) => void

export const answer =
  (status: number, headers: Record<string, string> = {}, body: string | Buffer = ""): Answer =>
  (response) =>
    response.writeHead(status, headers).end(body)

export const answerJson = (body: string, status = 200): Answer =>
  answer(status, { "content-type": "application/json" }, body)

/** A server on 127.0.0.1 that records its requests, until the test ends. */
export const listen = async (
  respond: Answer = answerJson("{}")
): Promise<{ readonly url: string; readonly received: Array<Received> }> => {
  const received: Array<Received> = []
  const server = createServer(async (message, response) => {
    const { method = "", url: target = "", headers } = message
    const request = { method, target, headers, body: await buffer(message) }
    respond(response, request, received.push(request))
  })
  const port = await listenOnLoopback(server)
  onTestFinished(() => {
    server.close()
    server.closeAllConnections()
  })
  return { url: `http://127.0.0.1:${port}`, received }
}
