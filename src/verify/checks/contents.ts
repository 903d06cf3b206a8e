/** What the server lists, and whether that is sound. */
import { Context, Effect, Predicate } from "effect"
import { list, record } from "../../kit/internal/json.ts"
import { MISSING_CAPABILITY_CODE } from "../../kit/internal/rounds.ts"
import { ABRIDGED_KEY, SCHEMAS_KEY, TOOL_LIST_KEY } from "../../kit/internal/seams.ts"
import type { McpTestError } from "../../kit/testing/JsonRpcPeer.ts"
import {
  type Listed,
  type ListName,
  listNames,
  lists,
  type McpConnection,
  offers
} from "../../kit/testing/McpConnection.ts"
import * as McpProbe from "../../kit/testing/McpProbe.ts"
import * as McpToolAudit from "../../kit/testing/McpToolAudit.ts"
import { truncate } from "../../kit/ToolFailure.ts"
import { unscoped } from "../../project/packageName.ts"
import { costOf } from "../cost.ts"
import { finding } from "../rules.ts"
import { checkApps, usesApps } from "./apps.ts"
import { auditEvents } from "./events.ts"
import { type Session, STATELESS } from "./handshake.ts"
import { check, type Checking, type Run, summary } from "./run.ts"

const maxResources = 100

const isContent = (value: unknown) => {
  const { blob, text, uri } = record(value)
  return Predicate.isString(uri) && (Predicate.isString(text) || Predicate.isString(blob))
}

const readResources = Effect.fnUntraced(function* (
  connection: McpConnection,
  resources: ReadonlyArray<Listed>
) {
  const read = (uri: string): Checking => {
    const unreadable = (why: string) => [finding("resource-unreadable", `${truncate(uri)}: ${why}`)]
    return connection.request("resources/read", { uri }).pipe(
      Effect.map(({ contents, resultType }) =>
        resultType === "input_required" ||
        (Array.isArray(contents) && list(contents).every(isContent))
          ? []
          : unreadable("the result has no valid `contents`")
      ),
      Effect.catchIf(
        (error) => error.reason === "ErrorResponse",
        // A resource may have a question for the user, which the probe cannot be asked.
        (error) =>
          Effect.succeed(
            error.error?.code === MISSING_CAPABILITY_CODE ? [] : unreadable(summary(error))
          )
      )
    )
  }
  const uris = resources.slice(0, maxResources).map(({ uri }) => String(uri))
  const findings = (yield* Effect.forEach(uris, read, { concurrency: 4 })).flat()
  return resources.length > maxResources
    ? [
        ...findings,
        finding(
          "resources-sampled",
          `Read the first ${maxResources} of ${resources.length} resources`
        )
      ]
    : findings
})

/** Whether a probe also reads the whole schemas behind abridged ones, which can be very large. */
export const WantsWholeSchemas = Context.Reference<boolean>("verify/WantsWholeSchemas", {
  defaultValue: () => false
})

const readWholeSchemas = Effect.fnUntraced(function* (
  { probe }: Run,
  connection: McpConnection,
  items: ReadonlyArray<Listed>
) {
  const isAbridged = ({ _meta }: Listed) => record(_meta)[ABRIDGED_KEY] === true
  if (!items.some(isAbridged) || !(yield* WantsWholeSchemas)) return
  const _meta = { [TOOL_LIST_KEY]: "full", [SCHEMAS_KEY]: "whole" }
  const { tools } = yield* connection.request("tools/list", { _meta })
  const whole = list(tools).map(record)
  probe.wholeSchemas = new Map(whole.map(({ inputSchema, name }) => [name, inputSchema]))
})

const checkList = (run: Run, { connection, handshake }: Session, name: ListName) =>
  offers(handshake.capabilities, name)
    ? check(
        run,
        lists[name].method,
        McpProbe.listed(connection, handshake, name).pipe(
          Effect.flatMap((items) => {
            if (name === "tools") run.probe.toolList = costOf(items)
            return McpProbe.withUnlisted(connection, items)
          }),
          Effect.tap((items) => readWholeSchemas(run, connection, items)),
          Effect.map((items) => {
            run.probe.served[name] = items
            return []
          }),
          Effect.catchIf(
            ({ reason }) => ["BadList", "EndlessList", "ErrorResponse"].includes(reason),
            ({ message, reason }) =>
              Effect.succeed([
                finding(reason === "EndlessList" ? "list-endless" : "list-failed", message)
              ])
          )
        )
      )
    : Effect.void

export const checkContents = Effect.fnUntraced(function* (
  run: Run,
  session: Session
): Effect.fn.Return<void, McpTestError> {
  for (const name of listNames) if (!lists[name].statelessOnly) yield* checkList(run, session, name)
  const { resources, tools = [] } = run.probe.served
  if (resources)
    yield* check(run, "resources readable", readResources(session.connection, resources))
  if (tools.some(usesApps)) yield* check(run, "app views", checkApps(session.connection, tools))
})

export const auditTools = ({ probe }: Run, { handshake }: Session): void => {
  if (!probe.served.tools) return
  const objectRootedOutput = handshake.protocol !== STATELESS
  const serverName = unscoped(String(handshake.serverInfo.name ?? ""))
  probe.checks.push({
    name: "tool audit",
    findings: McpToolAudit.check(probe.served.tools, { objectRootedOutput, serverName })
  })
}

/** The lists that only the stateless revision has, such as events. */
export const checkEvents = Effect.fnUntraced(function* (
  run: Run,
  session: Session
): Effect.fn.Return<void, McpTestError> {
  if (session.handshake.protocol !== STATELESS) return
  for (const name of listNames) if (lists[name].statelessOnly) yield* checkList(run, session, name)
  const { events } = run.probe.served
  if (events) run.probe.checks.push({ name: "event audit", findings: auditEvents(events) })
})
