/** What a project serves, by the word of its built server. */
import { Effect } from "effect"
import { McpProbe, McpProcess } from "#kit/testing"
import { APPS_CAPABILITY } from "../kit/internal/seams.ts"
import { installedPackage } from "../project/process/installed.ts"
import { withLock } from "../project/process/lock.ts"
import type { Project } from "../project/Project.ts"
import { ITEM_KIND_NAMES, ITEM_KINDS, type ItemKind } from "../project/source/itemKinds.ts"
import { type ExistingItem, readItems } from "../project/source/items.ts"
import { UserError } from "../UserError.ts"
import { build } from "./build.ts"
import { STATELESS } from "./checks/handshake.ts"
import { type Cost, costOf } from "./cost.ts"
import { settingFix } from "./environment.ts"
import { probeCommands } from "./probeCommands.ts"
import { servedItems } from "./servedItems.ts"

/** An item as the server lists it, with its source file where the index leads to one. */
export interface Entry extends Readonly<Record<string, unknown>> {
  readonly name: string
  readonly file: string | undefined
}

interface Group {
  readonly kind: ItemKind
  readonly entries: ReadonlyArray<Entry>
}

export interface Catalogue {
  /** Without its dependencies a project cannot run, so only its index files are read. */
  readonly source: "server" | "files"
  readonly groups: ReadonlyArray<Group>
  readonly toolList?: Cost
}

type Declared = { readonly kind: ItemKind; readonly items: ReadonlyArray<ExistingItem> }

const fromFiles = ({ items, kind }: Declared): Group => ({
  kind,
  entries: items.map(({ file, name, uri }) => ({
    name,
    [uri?.includes("{") ? "uriTemplate" : "uri"]: uri,
    file
  }))
})

const askServer = Effect.fnUntraced(
  function* (command: McpProcess.Command, declared: ReadonlyArray<Declared>) {
    // Only the newest revision has every list.
    const server = yield* McpProcess.spawn(command, {
      protocol: STATELESS,
      capabilities: { extensions: APPS_CAPABILITY }
    })
    const handshake = yield* server.handshake
    const served = yield* McpProbe.served(server, handshake)
    const toolList = costOf(yield* McpProbe.listed(server, handshake, "tools"))
    const groups = declared.map(({ items, kind }): Group => {
      if (ITEM_KINDS[kind].lists.length === 0) return fromFiles({ items, kind })
      const files = new Map(items.map(({ file, name }) => [name, file]))
      const listed = servedItems(kind, served)
      return { kind, entries: listed.map((it) => ({ ...it, file: files.get(it.name) })) }
    })
    return { groups, toolList }
  },
  Effect.scoped,
  Effect.mapError(
    ({ message }) =>
      new UserError({
        message: "The built server did not list what it serves.",
        output: message,
        fix: settingFix(message) ?? "See: create-effect-mcp verify"
      })
  )
)

export const readCatalogue = Effect.fnUntraced(function* (
  project: Project
): Effect.fn.Return<Catalogue, UserError> {
  const declared = yield* Effect.forEach(ITEM_KIND_NAMES, (kind) =>
    Effect.map(readItems(project.root, kind), (items) => ({ kind, items }))
  )
  if (installedPackage(project.root, "effect") === undefined)
    return { source: "files", groups: declared.map(fromFiles) }
  const { stdio } = yield* probeCommands(project)
  const answer = yield* withLock(
    project.root,
    Effect.andThen(build(project), askServer(stdio, declared))
  )
  return { source: "server", ...answer }
})
