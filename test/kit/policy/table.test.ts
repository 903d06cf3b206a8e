/** Each kind of item, by each surface, by each control. */
import { expect, it } from "@effect/vitest"
import { Effect } from "effect"
import { McpSchema, McpServer } from "effect/ai"
import { Caller, Policy } from "#kit"
import { type Outcome, observe, type Setup, type Way } from "./ways.ts"

const isAdmin = (caller: Caller["Service"]) => caller.id === "admin"
const passes = (target: string) =>
  Caller.useSync((caller) => isAdmin(caller) || target.startsWith("spare"))
const adminsSee = McpServer.visibility(({ target }) => passes(target))
const adminsOnly = McpServer.middleware((effect, { target }) =>
  Effect.flatMap(passes(target), (may) =>
    may ? effect : Effect.fail(new McpSchema.McpErrorBase({ code: -32001, message: "No" }))
  )
)

interface Control {
  readonly setup: Setup
  /** What the guest gets. On stdio that is the local user. The admin holds the scope "secret". */
  readonly guest: "refused" | "unknown"
  /** The ways that it covers. Default: all. */
  readonly covers?: (way: Way) => boolean
  /** It does not ask who calls, so it stops the admin too. */
  readonly stopsAll?: boolean
}

// On stdio the caller is always the local user, who holds every scope.
const byScope = (way: Way) => way.surface !== "stdio"
const tools = (way: Way) => way.kind === "tool"
const byUrl = (way: Way) => tools(way) && ["http", "rest", "rpc"].includes(way.surface)

const controls: Record<string, Control> = {
  scopes: { setup: { rules: { scopes: ["secret"] } }, guest: "refused", covers: byScope },
  defaultScopes: {
    setup: { server: { defaultScopes: ["secret"] } },
    guest: "refused",
    covers: byScope
  },
  "authorize, with false": {
    setup: { rules: { authorize: (_, caller) => isAdmin(caller) } },
    guest: "refused"
  },
  "authorize, with a failure": {
    setup: {
      rules: { authorize: (_, caller) => (isAdmin(caller) ? Effect.void : Policy.forbid("No")) }
    },
    guest: "refused"
  },
  around: {
    setup: {
      server: {
        around: (next, { name }) =>
          Effect.flatMap(passes(name), (may) => (may ? next : Policy.forbid("No")))
      }
    },
    guest: "refused"
  },
  visible: { setup: { rules: { visible: () => Caller.useSync(isAdmin) } }, guest: "unknown" },
  "visible, before a missing scope": {
    setup: { rules: { visible: isAdmin, scopes: ["secret"] } },
    guest: "unknown"
  },
  MCP_HIDE_FORBIDDEN: {
    setup: { rules: { scopes: ["secret"] }, env: { MCP_HIDE_FORBIDDEN: "1" } },
    guest: "unknown",
    covers: byScope
  },
  ...Object.fromEntries(
    Object.entries({ MCP_TOOLSETS: "b", MCP_EXCLUDE_TOOLS: "target", MCP_READ_ONLY: "1" }).map(
      ([name, value]) => [
        name,
        { setup: { env: { [name]: value } }, guest: "unknown", covers: tools, stopsAll: true }
      ]
    )
  ),
  ...Object.fromEntries(
    ["?toolsets=b", "?read_only=1"].map((query) => [
      query,
      { setup: { query }, guest: "unknown", covers: byUrl, stopsAll: true }
    ])
  ),
  "a URL that asks for more than the settings give": {
    setup: { env: { MCP_TOOLSETS: "b", MCP_READ_ONLY: "1" }, query: "?toolsets=a,b&read_only=0" },
    guest: "unknown",
    covers: tools,
    stopsAll: true
  },
  "Effect's middleware": { setup: { layer: adminsOnly.layer }, guest: "refused" },
  "Effect's global middleware": {
    setup: { layer: adminsOnly.layerGlobal },
    guest: "refused"
  },
  "Effect's visibility, before a missing scope": {
    setup: { layer: adminsSee.layer, toolScopes: ["secret"] },
    guest: "unknown"
  },
  "Effect's global visibility": {
    setup: { layer: adminsSee.layerGlobal },
    guest: "unknown"
  }
}

const expected = (control: Control, who: "admin" | "guest", way: Way): Outcome => {
  const { covers = () => true, guest, stopsAll } = control
  if ((who === "admin" && !stopsAll) || !covers(way)) return "allowed"
  // A list shows what the caller would be refused, so that a client can ask for the scope.
  if (way.isList) return guest === "refused" ? "allowed" : "unknown"
  // These say nothing either way.
  return way.isSilent ? "unknown" : guest
}

it.live.each(Object.entries(controls))("%s", ([, control]) =>
  Effect.gen(function* () {
    const seen = yield* observe(control.setup)
    const table = (outcomeOf: (row: (typeof seen)[number]) => Outcome) =>
      Object.fromEntries(seen.map((row) => [`${row.who}: ${row.way.name}`, outcomeOf(row)]))

    expect(table(({ outcome }) => outcome)).toEqual(
      table(({ way, who }) => expected(control, who, way))
    )
  })
)
