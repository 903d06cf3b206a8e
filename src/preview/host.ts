/** Serves the host page on loopback, and stands between it and the project's server. */
import { Effect, type Scope } from "effect"
import { randomBytes } from "node:crypto"
import { readFileSync } from "node:fs"
import { createServer, type IncomingMessage, type ServerResponse } from "node:http"
import { json } from "node:stream/consumers"
import { hostnameOf, isLoopback } from "../kit/http/hosts.ts"
import { record } from "../kit/internal/json.ts"
import type { Fields } from "../kit/testing/McpConnection.ts"
import { listen } from "../listen.ts"
import { UserError } from "../UserError.ts"
import type { Request } from "./projectServer.ts"
import { contentSecurityPolicy, withReporter } from "./sandbox.ts"
import type { ServedApp } from "./ServedApp.ts"
import type { Opened, Problem, Reply } from "./shared.ts"

export interface Options {
  readonly port: number
  readonly request: Request
  readonly readApp: () => Promise<ServedApp>
  readonly input: Fields
  readonly onProblem: (problem: Problem) => void
}

export interface Host {
  /** It holds a secret, without which nothing is answered. */
  readonly url: string
  /** Tells every open page. */
  readonly broadcast: (event: object) => void
}

const PAGE = `<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,"><body><script type="module" src="page.js"></script></body></html>`

const PAGE_POLICY =
  "default-src 'self'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'"

const secret = (): string => randomBytes(16).toString("hex")

/** Another site's page sends its own Origin, or, if its name leads here, its own Host. */
const isOwnPage = ({ headers: { host = "", origin } }: IncomingMessage): boolean =>
  isLoopback(hostnameOf(host) ?? "") && (origin === undefined || origin === `http://${host}`)

const send = (
  response: ServerResponse,
  type: string,
  body: string | Buffer,
  policy = PAGE_POLICY
) =>
  void response
    .writeHead(200, {
      "content-type": `${type}; charset=utf-8`,
      "content-security-policy": policy,
      "cache-control": "no-store",
      "referrer-policy": "strict-origin",
      "x-content-type-options": "nosniff"
    })
    .end(body)

/** What the page may ask for, each by a POST with a JSON body. */
const makeActions = (options: Options, viewUrl: string) => {
  let { input } = options
  let app: ServedApp | undefined
  let last: Promise<Reply> | undefined
  const actions: Readonly<Record<string, (body: Fields) => unknown>> = {
    open: (): Promise<Opened> =>
      options.readApp().then(
        (read) => {
          const { callable, name, tool, ui } = (app = read)
          return { callable, name, tool, ui, viewUrl, input }
        },
        ({ message }: Error) => ({ fault: message })
      ),
    // A tool that may change something runs again only when the form asks, and not on a reload.
    call: (body) => {
      const isReadOnly = record(app?.tool["annotations"])["readOnlyHint"] === true
      if (last && !isReadOnly && body["input"] === undefined) return last
      input = record(body["input"] ?? input)
      return (last = options.request("tools/call", { name: app?.tool.name, arguments: input }))
    },
    request: ({ method, params }) => options.request(String(method), record(params)),
    problem: (body) => options.onProblem(body as unknown as Problem)
  }
  return { actions, currentApp: () => app }
}

export const serveHost = Effect.fnUntraced(function* (
  options: Options
): Effect.fn.Return<Host, UserError, Scope.Scope> {
  // A view can read its own address, so that must not give away the page's.
  const [base, viewUrl] = [`/${secret()}/`, `/${secret()}`]
  const { actions, currentApp } = makeActions(options, viewUrl)
  const streams = new Set<ServerResponse>()

  const handle = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    const path = request.url?.replace(/\?.*/s, "") ?? ""
    const app = currentApp()
    if (isOwnPage(request) && path === viewUrl && app)
      return send(response, "text/html", withReporter(app), contentSecurityPolicy(app))
    if (!isOwnPage(request) || !path.startsWith(base))
      return void response
        .writeHead(403)
        .end("Open the address that create-effect-mcp preview printed.\n")
    const name = path.slice(base.length)
    if (request.method === "POST" && Object.hasOwn(actions, name)) {
      const answer = await actions[name]?.(record(await json(request)))
      return send(response, "application/json", JSON.stringify(answer ?? {}))
    }
    if (name === "") return send(response, "text/html", PAGE)
    if (name === "page.js")
      return send(
        response,
        "text/javascript",
        readFileSync(new URL("./previewPage.js", import.meta.url))
      )
    if (name !== "events") return void response.writeHead(404).end()
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders()
    streams.add(response.once("close", () => streams.delete(response)))
  }

  const server = createServer((request, response) =>
    handle(request, response).catch(() => response.writeHead(400).end())
  )
  const port = yield* listen(
    server,
    { port: options.port },
    (reason) =>
      new UserError({
        message: `Cannot listen on port ${options.port}: ${reason}`,
        fix: "Leave out --port, and a free one is chosen."
      })
  )
  return {
    url: `http://127.0.0.1:${port}${base}`,
    broadcast: (event) =>
      streams.forEach((each) => each.write(`data: ${JSON.stringify(event)}\n\n`))
  }
})
