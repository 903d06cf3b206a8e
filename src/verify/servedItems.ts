import { list, record } from "../kit/internal/json.ts"
import { VIEW_MIME_TYPE } from "../kit/internal/seams.ts"
import type { Listed } from "../kit/testing/McpConnection.ts"
import type { Served } from "../kit/testing/McpProbe.ts"
import { ITEM_KINDS, type ItemKind } from "../project/source/itemKinds.ts"

export const isView = ({ mimeType }: Listed): boolean => mimeType === VIEW_MIME_TYPE

/** The items of one kind. A server lists views and the files of skills among its resources. */
export const servedItems = (kind: ItemKind, served: Served): ReadonlyArray<Listed> => {
  const entries = ITEM_KINDS[kind].lists.flatMap((name) => served[name])
  if (kind === "app") return entries.filter(isView)
  if (kind !== "resource") return entries
  const files = served.skills.flatMap(({ resources }) => list(resources))
  const ofSkills = new Set(files.map((file) => record(file)["uri"]))
  return entries.filter((entry) => !isView(entry) && !ofSkills.has(entry["uri"]))
}
