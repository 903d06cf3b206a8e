import { readList } from "../dev/relay/Lists.ts"
import { list, record } from "../kit/internal/json.ts"
import type { Fields, ListName } from "../kit/testing/McpConnection.ts"
import { nameKey } from "../project/source/items.ts"
import { UserError } from "../UserError.ts"
import { uiOf, viewUriOf } from "../verify/checks/apps.ts"
import type { Request } from "./projectServer.ts"
import type { AppFacts, Reply } from "./shared.ts"

export interface ServedApp extends AppFacts {
  readonly html: string
}

/** The app with this name, or the one of the tool with this name. It throws a `UserError`. */
export const readApp = async (request: Request, name: string): Promise<ServedApp> => {
  const ask = async (method: string, params?: Fields): Promise<Reply> => {
    const reply = await request(method, params)
    if (reply.result === undefined) throw new UserError({ message: String(reply.error?.message) })
    return reply
  }
  const listed = async (name: ListName) => list(await readList(ask, name)).map(record)
  const [tools, resources] = await Promise.all([listed("tools"), listed("resources")])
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
  const { result } = await ask("resources/read", { uri })
  const content = record(list(result?.["contents"])[0])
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
