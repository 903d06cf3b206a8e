import { addExport } from "../../project/source/indexFile.ts"
import { indexPath } from "../../project/source/itemKinds.ts"
import { renderFolder } from "../templates.ts"
import { addExtension } from "./edits.ts"
import type { Feature } from "./Feature.ts"

export const paging: Feature = {
  name: "paging",
  description: "Send long results in pages, which clients would otherwise cut",
  kit: ["paging"],
  tools: ["read_more"],
  settings: [
    {
      name: "MCP_RESULT_LIMIT",
      description: "The most characters in one page of a tool's result",
      default: "30000"
    }
  ],
  plan: () => [
    ...renderFolder("paging", {}, "generated"),
    addExtension("paging"),
    addExport(indexPath("service"), "PageStore", "#kit/paging"),
    addExport(indexPath("tool"), "readMore", "#kit/paging")
  ],
  next: () => ["Long results now come in pages. See docs/paging.md"]
}
