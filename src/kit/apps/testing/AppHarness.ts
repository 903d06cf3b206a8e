/// <reference lib="dom" />
import { Effect, FiberSet, type Scope } from "effect"
import { Window } from "happy-dom"
import { record } from "../../internal/json.ts"
import { APPS_CAPABILITY } from "../../internal/seams.ts"
import type { Server } from "../../Server.ts"
import { deadline, McpTestError } from "../../testing/JsonRpcPeer.ts"
import {
  DEFAULT_TIMEOUT,
  type Fields,
  type Message,
  type ToolResult
} from "../../testing/McpConnection.ts"
import * as McpHarness from "../../testing/McpHarness.ts"
import type { McpApp } from "../McpApp.ts"

/** A view that runs in a simulated browser, as `open` returns it. */
export interface AppHarness {
  /** The view's document. It has no layout and no network: use `preview` to see those. */
  readonly document: Document
  /** What the tool answered when the view was opened. */
  readonly result: ToolResult
  /** A client that supports Apps, and so also sees the tools that are meant for views alone. */
  readonly client: McpHarness.McpHarness
  /** Waits until the view has its answers and nothing in it is `aria-busy`. Fails if it has thrown. */
  readonly settled: Effect.Effect<void, McpTestError>
}

const SCRIPT = /<script\b[^>]*>(.*?)<\/script>/gis

const HOST = {
  protocolVersion: "2026-01-26",
  hostInfo: { name: "test-host", version: "1.0.0" },
  hostCapabilities: { serverTools: {}, serverResources: {} },
  hostContext: { theme: "light", locale: "en-US" }
}

const replyOf = (
  outcome: { readonly result: unknown } | { readonly error: string }
): ToolResult => {
  const isError = "error" in outcome
  const text = isError ? outcome.error : JSON.stringify(outcome.result)
  return {
    isError,
    text,
    content: [{ type: "text", text }],
    ...(!isError && { structuredContent: outcome })
  }
}

const fault = (message: string) => new McpTestError({ reason: "ErrorResponse", message })

/**
 * Calls an app's tool, and runs its built view in a simulated browser with the server behind it.
 *
 * @example
 * const { document, settled } = yield* AppHarness.open(server, orders, { limit: 5 })
 * document.querySelector("button")?.click()
 * yield* settled
 */
export const open = Effect.fnUntraced(function* (
  server: Server,
  app: McpApp,
  input: Fields = {},
  /** Given to the view in place of the tool's answer. The tool is then not called. */
  outcome?: { readonly result: unknown } | { readonly error: string }
): Effect.fn.Return<AppHarness, McpTestError, Scope.Scope> {
  const client = yield* McpHarness.make(server, { capabilities: { extensions: APPS_CAPABILITY } })
  const { name: tool } = app.tool.tool
  const listed = (yield* client.listTools).find(({ name }) => name === tool)
  const uri = record(record(listed?.["_meta"])["ui"])["resourceUri"]
  if (typeof uri !== "string") return yield* fault(`The server has no tool ${tool} with a view.`)
  const [content] = yield* client.readResource(uri)
  const result = outcome ? replyOf(outcome) : yield* client.callTool(tool, input)

  const beforeAsyncRequest = () => Promise.reject(new Error("A view has no network in a test."))
  const window = yield* Effect.acquireRelease(
    Effect.sync(() => new Window({ settings: { fetch: { interceptor: { beforeAsyncRequest } } } })),
    (opened) => Effect.promise(() => opened.happyDOM.close())
  )
  const answering = yield* FiberSet.make()
  const runFork = yield* FiberSet.runtime(answering)()
  const errors: Array<unknown> = []
  let hasResult = false

  const send = (message: Omit<Message, "jsonrpc">): void => {
    const data = { jsonrpc: "2.0", ...message }
    window.dispatchEvent(Object.assign(new window.Event("message"), { data, source: parent }))
  }
  const answer = Effect.fnUntraced(function* ({ id, method = "", params }: Message) {
    // A message never arrives while its sender still runs.
    yield* Effect.sleep(1)
    if (method === "ui/notifications/initialized") {
      send({ method: "ui/notifications/tool-input", params: { arguments: input } })
      send({ method: "ui/notifications/tool-result", params: result })
      hasResult = true
    }
    if (id === undefined) return
    if (method.startsWith("ui/"))
      return send({ id, result: method === "ui/initialize" ? HOST : {} })
    yield* Effect.match(client.request(method, params), {
      onSuccess: (reply) => send({ id, result: reply }),
      onFailure: ({ error, message }) => send({ id, error: error ?? { code: -32603, message } })
    })
  })
  const parent = { postMessage: (message: Message) => void runFork(answer(message)) }
  Object.defineProperty(window, "parent", { value: parent })
  window.addEventListener("error", (event) => errors.push(Object(event).error))

  // The simulation cannot run an inline module, so the scripts run as the body of one function.
  const html = String(content?.["text"])
  const script = [...html.matchAll(SCRIPT)].map(([, code]) => code).join("\n;")
  window.document.write(html.replace(SCRIPT, ""))
  const running = window.eval(`(async () => {"use strict";${script}\n})()`)
  Promise.resolve(running).catch((error) => errors.push(error))

  const isSettled = Effect.map(
    Effect.delay(FiberSet.size(answering), "20 millis"),
    (waiting) =>
      errors.length > 0 ||
      (hasResult && waiting === 0 && !window.document.querySelector('[aria-busy="true"]'))
  )
  const settled = Effect.repeat(isSettled, { until: (is) => is }).pipe(
    Effect.raceFirst(deadline("the view to settle", DEFAULT_TIMEOUT)),
    Effect.flatMap(() => (errors.length > 0 ? fault(`The view threw ${errors[0]}`) : Effect.void))
  )
  yield* settled
  return { document: window.document as unknown as Document, result, client, settled }
})
