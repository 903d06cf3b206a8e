/** Finds what was left open on a server whose tools need scopes. */
import { SCOPES_META_KEY } from "../../kit/internal/Access.ts"
import { list, record } from "../../kit/internal/json.ts"
import { type Listed, lists } from "../../kit/testing/McpConnection.ts"
import { truncate } from "../../kit/ToolFailure.ts"
import { finding } from "../rules.ts"
import { isView } from "../servedItems.ts"
import type { Run } from "./run.ts"

/** A template can list thousands of resources. */
const MAX_PER_LIST = 20

/** Only a server on the kit lists them. An empty list says that the item is meant to be open. */
const scopesOf = ({ _meta }: Listed): unknown => record(_meta)[SCOPES_META_KEY]

export const auditScopes = ({ probe }: Run): void => {
  const { served } = probe
  if (!served.tools?.some((tool) => list(scopesOf(tool)).length > 0)) return
  const findings = (["resources", "resourceTemplates", "prompts"] as const).flatMap((name) =>
    (served[name] ?? [])
      // A view has the scopes of its tool.
      .filter((item) => scopesOf(item) === undefined && !isView(item))
      .slice(0, MAX_PER_LIST)
      .map((item) =>
        finding("scope-missing", `The ${lists[name].noun} ${truncate(item.name)} needs no scope`)
      )
  )
  probe.checks.push({ name: "scopes", findings })
}
