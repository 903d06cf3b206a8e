// oxlint-disable-next-line typescript/triple-slash-reference -- An import cannot bring in declarations of modules.
/// <reference path="./modules.d.ts" />
import { Cause, Context, Effect, Layer } from "effect"
import { McpApps, McpSchema, type McpServer, Tool } from "effect/ai"
import * as Access from "../internal/Access.ts"
import { refuseRepeats, Rehearsal } from "../internal/effectCore.ts"
import { record } from "../internal/json.ts"
import { scrubFailures } from "../internal/mcpAccess.ts"
import { APPS_CAPABILITY } from "../internal/seams.ts"
import type { Extension } from "../Server.ts"
import * as ToolCall from "../ToolCall.ts"

/** An app, which shows the result of a tool as an interactive view. */
export interface McpApp extends McpApps.ResourceMeta {
  readonly name: string
  readonly description?: string
  /** The tool whose result the view shows. The view has its scopes, and is hidden when it is. */
  readonly tool: ToolCall.Handler
  /** A whole HTML document. `import view from "view:../views/orders.ts"` builds one. */
  readonly view: string
}

/**
 * Gives a tool a view. The view reaches no origin that `csp` does not list.
 *
 * @example
 * export const orders = McpApp.make({
 *   name: "orders",
 *   tool: tools.listOrders,
 *   view,
 *   csp: { resourceDomains: ["https://images.example.com"] }
 * })
 */
export const make = (app: McpApp): McpApp => app

const uriOf = ({ name }: McpApp) => `ui://${encodeURIComponent(name)}/view.html` as const

/** Tells the view which tool it belongs to, which a host need not do. */
const withToolInfo = ({ tool: { tool }, view }: McpApp): string => {
  const { annotations, name } = tool
  const title = Context.getOrUndefined(annotations, Tool.Title)
  const info = JSON.stringify({ name, title, isReadOnly: Context.get(annotations, Tool.Readonly) })
  const meta = `<meta name="mcp-tool" content="${encodeURIComponent(info)}">`
  return view.replace("<head>", (head) => head + meta)
}

const serve = (access: Access.Access["Service"], app: McpApp) => {
  const { description, name, tool, view: _view, ...meta } = app
  const uri = uriOf(app)
  const toolItem = ToolCall.itemOf(tool.tool, tool)
  const item: Access.Item = {
    kind: "resource",
    name,
    scopes: toolItem.scopes,
    visible: () => access.sees(toolItem)
  }
  access.registered.set(`resource ${uri}`, item)
  const read = Rehearsal.use((rehearsal) =>
    access.guard(item, { action: rehearsal ?? "call", input: { uri } }, () =>
      Effect.succeed(withToolInfo(app))
    )
  )
  const content = scrubFailures(read, "resources/read", uri)
  return McpApps.resource({ uri, name, description, meta, content })
}

const isForViewsAlone = ({ annotations }: Tool.Any): boolean => {
  const { visibility } = {
    ...record(Context.getOrUndefined(annotations, Tool.Meta)?.["ui"]),
    ...Context.getOrUndefined(annotations, McpApps.ToolUi)
  }
  return visibility?.includes("model") === false
}

/** A client without Apps would offer such a tool to its model. */
const hideWithoutApps = (tool: Tool.Any): Tool.Any => {
  const isEnabled = Context.getOrUndefined(tool.annotations, McpSchema.EnabledWhen)
  return tool.annotate(
    McpSchema.EnabledWhen,
    (client) => McpApps.isSupported(client.capabilities) && (isEnabled?.(client) ?? true)
  )
}

/** Serves the apps of an index, and links each to its tool. */
export const extension = (
  index: Readonly<Record<string, McpApp>>
): Extension<McpServer.McpServer> => {
  const apps = Object.values(index)
  const byTool = new Map(apps.map((app) => [app.tool.tool.name, app]))
  const second = apps.find((app) => byTool.get(app.tool.tool.name) !== app)
  return {
    capabilities: APPS_CAPABILITY,
    check: second
      ? Effect.fail(
          new Cause.IllegalArgumentError(
            `The tool ${second.tool.tool.name} can have one view, but ${second.name} and another app both name it.`
          )
        )
      : refuseRepeats(
          "app",
          apps.map(({ name }) => name)
        ),
    annotate: (tool) => {
      const app = byTool.get(tool.name)
      const own = Context.getOrUndefined(tool.annotations, McpApps.ToolUi)
      const linked = app ? tool.annotate(McpApps.ToolUi, { ...own, resourceUri: uriOf(app) }) : tool
      return isForViewsAlone(linked) ? hideWithoutApps(linked) : linked
    },
    layer: Layer.unwrap(
      Effect.map(Access.current, (access) =>
        Layer.mergeAll(Layer.empty, ...apps.map((app) => serve(access, app)))
      )
    )
  }
}
