import { Predicate } from "effect"
import { isDeeperThan, list } from "../../kit/internal/json.ts"
import { someOf } from "../../kit/testing/audit/findings.ts"
import { hasText, invalidities } from "../../kit/testing/audit/schemas.ts"
import type { Listed } from "../../kit/testing/McpConnection.ts"
import { truncate } from "../../kit/ToolFailure.ts"
import type { Finding } from "../Report.ts"
import { finding } from "../rules.ts"

const modes: ReadonlyArray<unknown> = ["poll", "push", "webhook"]

const schemaFaults = (event: Listed, key: string): ReadonlyArray<string> => {
  const schema = event[key]
  if (schema === undefined) return []
  if (!Predicate.isObject(schema) || isDeeperThan(schema, 128))
    return [`${key} is not a usable schema`]
  return invalidities(schema, { allowItemsList: false }).map((fault) => `${key} ${fault}`)
}

export const auditEvents = (events: ReadonlyArray<Listed>): ReadonlyArray<Finding> => {
  const lastIndex = new Map(events.map(({ name }, index) => [name, index]))
  return events.flatMap((event, index) => {
    const faults = [
      ...(lastIndex.get(event.name) === index ? [] : ["a later event has the same name"]),
      ...(list(event["delivery"]).some((mode) => modes.includes(mode))
        ? []
        : ["it has no delivery mode"]),
      ...schemaFaults(event, "inputSchema"),
      ...schemaFaults(event, "payloadSchema")
    ]
    return [
      ...(faults.length > 0
        ? [finding("event-invalid", `${truncate(event.name)}: ${someOf(faults)}`)]
        : []),
      ...(hasText(event.description)
        ? []
        : [finding("event-undescribed", `${truncate(event.name)} has no description`)])
    ]
  })
}
