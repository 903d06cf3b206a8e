import { list, record } from "../kit/internal/json.ts"
import type { Fields } from "../kit/testing/McpConnection.ts"
import { nameKey } from "../project/source/items.ts"
import { UserError } from "../UserError.ts"
import { uiOf, viewUriOf } from "../verify/checks/apps.ts"
import type { Request } from "./projectServer.ts"

/** An app as the running server has it now. */
export interface ServedApp {
  readonly name: string
  readonly tool: Fields & { readonly name: string }
  /** The names of the tools that a view may call. */
  readonly callable: ReadonlyArray<string>
  readonly html: string
  /** The view's `_meta.ui`. */
  readonly ui: Fields
}

/** The app with this name, or the one of the tool with this name. It throws a `UserError`. */
export const readApp = async (request: Request, name: string): Promise<ServedApp> => {
  const ask = async (method: string, key: string, params?: Fields): Promise<Array<Fields>> => {
    const { error, result } = await request(method, params)
    if (result === undefined) throw new UserError({ message: String(error?.message) })
    const { nextCursor: cursor } = result
    return [...list(result[key]).map(record), ...(cursor ? await ask(method, key, { cursor }) : [])]
  }
  const [tools, resources] = await Promise.all([
    ask("tools/list", "tools"),
    ask("resources/list", "resources")
  ])
  const isWanted = (item: Fields) => nameKey(String(item["name"])) === nameKey(name)
  const withViews = tools.filter((each) => viewUriOf(each) !== undefined)
  const tool =
    withViews.find((each) =>
      resources.some((it) => isWanted(it) && it["uri"] === viewUriOf(each))
    ) ?? withViews.find(isWanted)
  if (tool === undefined) {
    throw new UserError({
      message: `The server serves no app named ${JSON.stringify(name)}.`,
      fix: "Give a tool a view with add-app --tool, or check that it is visible to the local user."
    })
  }
  const uri = viewUriOf(tool)
  const [content = {}] = await ask("resources/read", "contents", { uri })
  const { blob, text } = content
  const mayCall = (each: Fields) => list(uiOf(each)["visibility"] ?? ["app"]).includes("app")
  return {
    name: String(resources.find((each) => each["uri"] === uri)?.["name"] ?? name),
    tool: tool as ServedApp["tool"],
    callable: tools.filter(mayCall).map((each) => String(each["name"])),
    html: String(text ?? Buffer.from(String(blob), "base64")),
    ui: uiOf(content)
  }
}
