/** The side of an app that runs in the client's browser frame. It imports only types from the server. */
import type * as ExtApps from "@modelcontextprotocol/ext-apps"
import { labelOf } from "./labelOf.ts"
import "./view.css"
import type { Handler, InputOf, Named, ResultOf } from "./wireTypes.ts"

export type { InputOf, ResultOf }

/** The official package, which the build puts in a script before the view's own. */
declare const extApps: typeof ExtApps

type ToolResult = ExtApps.AppEventMap["toolresult"]

/** The view's own tool call. While a later call loads or fails, `result` keeps the last one. */
export interface State<H extends Handler> {
  readonly isLoading: boolean
  readonly input: InputOf<H> | undefined
  readonly result: ResultOf<H> | undefined
  /** The images that came with `result`, as `data:` URLs. */
  readonly images: ReadonlyArray<string>
  readonly error: string | undefined
}

/** A view's connection to its tool, as `connect` returns it. */
export interface View<Tools extends Record<string, Handler>, H extends Handler> {
  readonly tool: { readonly name: string; readonly title: string; readonly isReadOnly: boolean }
  readonly getState: () => State<H>
  /** Calls `listener` now and after each change. Gives the function that stops it. */
  readonly subscribe: (listener: (state: State<H>) => void) => () => void
  /** Calls the view's own tool again, by default with the last input, and updates the state. */
  readonly run: (input?: InputOf<H>) => Promise<void>
  /** Calls any of the server's tools. A refusal rejects, with the tool's message. */
  readonly call: <Name extends Tools[keyof Tools]["tool"]["name"]>(
    name: Name,
    ...input: {} extends InputOf<Named<Tools, Name>>
      ? [input?: InputOf<Named<Tools, Name>>]
      : [input: InputOf<Named<Tools, Name>>]
  ) => Promise<ResultOf<Named<Tools, Name>>>
  /** The official `App`, for the rest: `sendMessage`, `openLink`, `updateModelContext` and more. */
  readonly app: ExtApps.App
}

const textOf = ({ content = [] }: ToolResult): string =>
  content.flatMap((block) => (block.type === "text" ? block.text : [])).join("\n")

/** An imported tool sends some kinds of image, such as SVG, as an embedded resource. */
const imagesOf = ({ content = [] }: ToolResult): ReadonlyArray<string> =>
  content.flatMap((block) => {
    const {
      blob,
      data = blob,
      mimeType
    } = Object(block.type === "resource" ? block.resource : block)
    return data && mimeType?.startsWith("image/") ? `data:${mimeType};base64,${data}` : []
  })

/** A tool that builds its own content, as an imported one does, may send JSON as text alone. */
const parsed = (text: string): unknown => {
  try {
    return JSON.parse(text)
  } catch {
    return text
  }
}

/** Where the paging feature says that a result goes on. */
const PAGE_KEY = "_page"

/** What the handler returned. The server sends anything but an object as text, or as `{ result }`. */
const valueOf = (reply: ToolResult): unknown => {
  const text = textOf(reply)
  if (reply.isError) throw new Error(text || "The tool failed.")
  const structured = reply.structuredContent
  if (structured === undefined) return reply.content?.length ? parsed(text) : undefined
  if (Object(structured)[PAGE_KEY]?.note !== undefined) {
    throw new Error(
      'The result is only a first page. To get all of it, annotate the tool with McpApps.ToolUi, { visibility: ["model", "app"] }.'
    )
  }
  const { result, ...others } = Object(structured)
  const isWrapped =
    Object.keys(others).length === 0 && (text === result || text === JSON.stringify(result))
  return isWrapped ? result : structured
}

/** A long task answers with its id. The view waits for it, as the model is told to. */
const finished = async (app: ExtApps.App, reply: ToolResult): Promise<ToolResult> => {
  const { taskId } = Object(reply._meta?.["create-effect-mcp/task"])
  if (taskId === undefined) return reply
  const _meta = { "create-effect-mcp/result": "whole" }
  const wait = { name: "wait_for_task", arguments: { taskId }, _meta }
  return finished(app, await app.callServerTool(wait))
}

const followHost = (context: ExtApps.McpUiHostContext = {}): void => {
  const root = document.documentElement
  if (context.theme) extApps.applyDocumentTheme(context.theme)
  if (context.styles?.variables) extApps.applyHostStyleVariables(context.styles.variables)
  if (context.styles?.css?.fonts) extApps.applyHostFonts(context.styles.css.fonts)
  if (context.locale) root.lang = context.locale
  const { top = 0, right = 0, bottom = 0, left = 0 } = context.safeAreaInsets ?? {}
  if (context.safeAreaInsets) root.style.padding = `${top}px ${right}px ${bottom}px ${left}px`
}

/** `McpApp` writes it into the document. */
const readToolInfo = (): View<{}, Handler>["tool"] => {
  const meta = document.querySelector<HTMLMetaElement>('meta[name="mcp-tool"]')
  const info = JSON.parse(decodeURIComponent(meta?.content ?? ""))
  return { title: labelOf(info.name), ...info }
}

/**
 * Connects the view to its host, whose theme and size it then follows. Call it once.
 *
 * @example
 * import type * as tools from "../tools/index.ts"
 *
 * const view = View.connect<typeof tools, typeof tools.listOrders>()
 * view.subscribe(({ result }) => result && output.replaceChildren(showData(result.orders)))
 */
export const connect = <Tools extends Record<string, Handler>, H extends Handler>(): View<
  Tools,
  H
> => {
  const tool = readToolInfo()
  const app = new extApps.App({ name: tool.name, version: "1.0.0" })
  const listeners = new Set<(state: State<H>) => void>()
  let state: State<H> = {
    isLoading: true,
    input: undefined,
    result: undefined,
    images: [],
    error: undefined
  }
  /** Counts the calls of `run`, so that a slow answer cannot replace a later one. */
  let runs = 0

  const update = (change: Partial<State<H>>): void => {
    state = { ...state, ...change }
    for (const listener of listeners) listener(state)
  }
  const fail = (error: unknown) => ({
    isLoading: false,
    error: String(Object(error).message ?? error)
  })
  const settle = async (reply: Promise<ToolResult>, change?: Partial<State<H>>): Promise<void> => {
    const run = ++runs
    const outcome = await reply
      .then((whole) => ({
        ...change,
        isLoading: false,
        error: undefined,
        result: valueOf(whole) as ResultOf<H>,
        images: imagesOf(whole)
      }))
      .catch(fail)
    if (run === runs) update(outcome)
  }

  app.addEventListener("hostcontextchanged", followHost)
  app.addEventListener("toolinput", ({ arguments: input = {} }) =>
    update({ isLoading: true, input: input as InputOf<H> })
  )
  app.addEventListener("toolresult", (reply) => settle(finished(app, reply)))
  app.addEventListener("toolcancelled", ({ reason }) =>
    update(fail(reason ?? "The call was cancelled."))
  )
  const connected = app.connect()
  connected.then(
    () => followHost(app.getHostContext()),
    (error) => update(fail(error))
  )

  const ask = async (name: string, input: unknown = {}): Promise<ToolResult> => {
    await connected
    const reply = await app.callServerTool({ name, arguments: Object(input) })
    return finished(app, reply)
  }
  const call = (name: string, input?: unknown): Promise<unknown> => ask(name, input).then(valueOf)
  document.title = tool.title
  return {
    tool,
    app,
    call: call as View<Tools, H>["call"],
    getState: () => state,
    subscribe: (listener) => {
      listeners.add(listener)
      listener(state)
      return () => void listeners.delete(listener)
    },
    run: (input = state.input) => {
      update({ isLoading: true })
      return settle(ask(tool.name, input), { input })
    }
  }
}
