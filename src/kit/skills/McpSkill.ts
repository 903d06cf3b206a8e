// oxlint-disable-next-line typescript/triple-slash-reference -- An import cannot bring in declarations of modules.
/// <reference path="./modules.d.ts" />
import { Cause, Effect, Layer } from "effect"
import { McpServer, Skill } from "effect/ai"
import * as Access from "../internal/Access.ts"
import { Rehearsal } from "../internal/effectCore.ts"
import { scrubFailures } from "../internal/mcpAccess.ts"
import type * as Policy from "../Policy.ts"
import type { Extension } from "../Server.ts"

interface Content {
  /** The same as `name` in its SKILL.md. */
  readonly name: string
  /** SKILL.md and its other files, by their paths. `import files from "folder:…"` gives them. */
  readonly files: Readonly<Record<string, string | Uint8Array>>
}

/** A skill, as `make` returns it. */
export interface McpSkill<R = unknown> extends Content, Policy.Rules {
  /** Never set. It carries the services that the rules use, for `Server.make` to check. */
  readonly services?: R
}

/**
 * An Agent Skill. The rules cover the skill and each of its files, and `authorize` gets the URI.
 *
 * @example
 * export const refunds = McpSkill.make({ name: "refunds", files, scopes: ["billing:read"] })
 */
export const make = <RVisible = never, RAuthorize = never>(
  skill: Content & Policy.Rules<{ readonly uri: string }, RVisible, RAuthorize>
): McpSkill<RAuthorize | Policy.BeforeHook<RVisible>> => skill

const guard = (access: Access.Access["Service"], item: Access.Item) =>
  McpServer.middleware((effect, { method, target: uri }) => {
    if (method !== "skills/get" && method !== "resources/read") return effect
    const work = () => Effect.andThen(Access.authorize(item, { uri }), effect)
    const guarded = Rehearsal.use((rehearsal) =>
      access.guard(item, { action: rehearsal ?? "call", input: { uri } }, work)
    )
    return scrubFailures(guarded, method, uri)
  }).layer

const serve = Effect.fnUntraced(function* ({ files, ...rules }: McpSkill) {
  const access = yield* Access.current
  const { name } = rules
  yield* Effect.mapError(
    Skill.fromFiles(files),
    ({ message }) => new Cause.IllegalArgumentError(`Cannot serve the skill ${name}: ${message}`)
  )
  const uri = `skill://${name}/SKILL.md`
  const item: Access.Item = { ...rules, kind: "skill" }
  access.registered.set(`skill ${uri}`, item)
  for (const path of Object.keys(files))
    access.registered.set(`resource skill://${name}/${path}`, item)
  // Given the parsed skill, Effect would write SKILL.md anew, without its comments and layout.
  const served = McpServer.skill({ uri, files: files as McpServer.SkillOptions["files"] })
  return Layer.provide(served, guard(access, item))
})

/** Serves the skills of an index. */
export const extension = <Skills extends Readonly<Record<string, McpSkill>>>(
  index: Skills
): Extension<Skills[keyof Skills] extends McpSkill<infer R> ? R : never> => ({
  layer: Layer.mergeAll(
    Layer.empty,
    ...Object.values(index).map((skill) => Layer.unwrap(serve(skill)))
  ) as Layer.Layer<never, unknown>
})
