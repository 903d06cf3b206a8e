import { renderFolder } from "../templates.ts"
import { SEARCH_LIBRARIES } from "../versions.ts"
import { addExtension, setInTests } from "./edits.ts"
import type { Feature } from "./Feature.ts"

export const search: Feature = {
  name: "search",
  description: "Let the model search many tools instead of reading them all",
  kit: ["search"],
  packages: SEARCH_LIBRARIES,
  tools: ["search_tools", "describe_tool", "call_read_tool", "call_write_tool"],
  settings: [
    {
      name: "MCP_TOOL_LIST",
      description: '"search" lists a few tools that find the others, and "full" lists them all',
      default: "search"
    }
  ],
  plan: () => [
    ...renderFolder("search", {}, "generated"),
    addExtension("search"),
    setInTests(
      "MCP_TOOL_LIST",
      "full",
      "Tests look their tools up in the list. test/search.test.ts tests the short one."
    )
  ],
  next: () => [
    'create-effect-mcp call search_tools query="what a user would ask for"',
    "To keep some tools in the list, pin them in src/extensions/search.ts. See docs/search.md"
  ]
}
