/** Works out what renaming an item moves and rewrites. */
import { Effect } from "effect"
import { readFileSync } from "node:fs"
import { join, posix } from "node:path"
import { textIn } from "../disk.ts"
import { requireOwnName } from "../generate/feature.ts"
import { requireUnused } from "../generate/items/Item.ts"
import { dottedName, freeName, parseName, spell } from "../generate/items/names.ts"
import * as Plan from "../plan/Plan.ts"
import { type Project, stateOf } from "../project/Project.ts"
import { declaredItems } from "../project/source/declarations.ts"
import { withSkillName } from "../project/source/frontmatter.ts"
import { codeFiles } from "../project/source/importers.ts"
import { indexPath, ITEM_KINDS, type ItemKind, testPath } from "../project/source/itemKinds.ts"
import { type ExistingItem, findItem, readItems, resolveImport } from "../project/source/items.ts"
import { mentionsOf } from "../project/source/mentions.ts"
import { skillFiles, skillFolder, viewFiles, VIEWS } from "../project/source/ownedFiles.ts"
import {
  type Renamed,
  renameClientMethod,
  renameExport,
  renameImport,
  renameVariable,
  replaceStrings,
  usesName
} from "../project/source/renameInSource.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import { formatPlan } from "./format.ts"

export interface Renaming {
  readonly before: ExistingItem
  readonly after: ExistingItem
  readonly plan: Plan.Plan
  /** The lines whose text still names the item, as `path:line`. */
  readonly mentions: ReadonlyArray<string>
}

interface Rewritten {
  readonly path: Renamed
  readonly text: Renamed
}

/** What stands before a string that names an item: a call, a comparison, a constant or a key. */
const BEFORE_A_NAME = /[(=]$|\b(name|prompt) :$/
/** The same in the item's own source, where the word may also be data. */
const BEFORE_A_DEFINED_NAME = /\b(make|template|unionTool) \($|\bconst \w+ =$|\bname :$/

const stemOf = (path: string): string => posix.parse(path).name

/** The item under its new name. A file that holds other items too stays where it is. */
const renamed = (item: ExistingItem, typed: string, source: string, isAlone: boolean) => {
  const { exportName, file, kind } = item
  const { camel, kebab, pascal, snake } = spell(typed)
  const dotted = dottedName(typed)
  const served = { snake, kebab, dotted, permanent: item.name }[ITEM_KINDS[kind].names ?? "snake"]
  const isClass = /^[A-Z]/.test(exportName ?? "")
  const wanted = isClass ? pascal : camel
  const taken = wanted !== exportName && usesName(source, wanted) ? [wanted] : []
  const newExport = freeName(wanted, spell(kind).pascal, taken)
  const moves = isAlone && stemOf(file) !== "index"
  return {
    ...item,
    name: ITEM_KINDS[kind].lists.length === 0 && isClass ? newExport : served,
    exportName: newExport,
    file: moves ? posix.join(posix.dirname(file), kebab + posix.extname(file)) : file
  }
}

/** The new paths of an app's view and style sheet, or of a skill's folder, if they have its name. */
const namesakesOf = (root: string, before: ExistingItem, after: ExistingItem) =>
  [
    ...viewFiles(root, before).filter((path) => /\.(tsx?|css)$/.test(path)),
    skillFolder(root, before) ?? ""
  ]
    .filter((path) => stemOf(path) === stemOf(before.file))
    .map(
      (path) =>
        [path, posix.join(posix.dirname(path), stemOf(after.file) + posix.extname(path))] as const
    )

/** A skill's files move as they are, except for the name in SKILL.md. */
const planSkillFolder = (
  project: Project,
  before: ExistingItem,
  after: ExistingItem
): Plan.Plan => {
  const { root } = project
  const from = skillFolder(root, before) ?? ""
  const to = new Map(namesakesOf(root, before, after)).get(from) ?? from
  return skillFiles(root, before).flatMap((path): Plan.Plan => {
    const bytes = readFileSync(join(root, path))
    const content = path === `${from}/SKILL.md` ? withSkillName(String(bytes), after.name) : bytes
    const track = stateOf(project, path) === "untouched" ? "generated" : undefined
    const write = Plan.write(to + path.slice(from.length), content, {
      overwrite: from === to,
      track
    })
    return from === to ? [write] : [Plan.remove(path), write]
  })
}

/** Every file that changes, with its old and new path and text. */
const rewriteFiles = (root: string, before: ExistingItem, after: ExistingItem) => {
  const index = indexPath(before.kind)
  const exports = { from: before.exportName ?? "", to: after.exportName ?? "" }
  const moved = new Map([
    [before.file, after.file],
    [testPath(before.file), testPath(after.file)],
    ...namesakesOf(root, before, after)
  ])
  // What `add-*` wrote about the item besides its name.
  const phrases = new Map([
    [`${before.name} is not implemented yet.`, `${after.name} is not implemented yet.`],
    [`Write its handler in ${before.file}.`, `Write its handler in ${after.file}.`],
    [`${before.kind}s/${exports.from}`, `${before.kind}s/${exports.to}`]
  ])

  const inOwnFile = (path: string, text: string): string => {
    const isSource = path === before.file
    const namesIt = isSource ? BEFORE_A_DEFINED_NAME : BEFORE_A_NAME
    const named = replaceStrings(text, (value, lead) =>
      value === before.name && namesIt.test(lead) ? after.name : (phrases.get(value) ?? value)
    )
    if (!isSource) return named
    const definition = { from: spell(before.name).pascal, to: spell(after.name).pascal }
    const exported = renameExport(named, exports).replaceAll(
      `\`yield* ${exports.from}.`,
      `\`yield* ${exports.to}.`
    )
    return definition.from === exports.from ? exported : renameVariable(exported, definition)
  }

  const inAnyFile = (path: string, text: string): string => {
    const target = (specifier: string) =>
      specifier.startsWith(".") ? resolveImport(root, path, specifier) : ""
    const isSource = (specifier: string) => [before.file, index].includes(target(specifier))
    const called = before.kind === "tool" ? renameClientMethod(text, exports) : text
    const imported = renameImport(called, isSource, { ...exports, keepsExports: path !== index })
    const isView = before.kind === "tool" && path.startsWith(`${VIEWS}/`)
    return replaceStrings(imported, (value, lead) => {
      if (isView && value === before.name && lead.endsWith(". call (")) return after.name
      return moved.has(target(value.replace(/^(view|folder):/, "")))
        ? value.replace(/[^/]*$/, (last) => last.replace(stemOf(before.file), stemOf(after.file)))
        : value
    })
  }

  const ofSkill = skillFiles(root, before)
  const paths = new Set([
    ...codeFiles(root),
    ...viewFiles(root, before).filter((path) => path.endsWith(".css"))
  ])
  return [...paths]
    .filter((path) => !ofSkill.includes(path))
    .flatMap((path): ReadonlyArray<Rewritten> => {
      const from = textIn(root, path) ?? ""
      const isOwn = [before.file, testPath(before.file)].includes(path)
      const words = [stemOf(before.file), exports.from, before.name]
      if (!moved.has(path) && !words.some((word) => from.includes(word))) return []
      const to = inAnyFile(path, isOwn ? inOwnFile(path, from) : from)
      const paths = { from: path, to: moved.get(path) ?? path }
      return from === to && paths.from === paths.to ? [] : [{ path: paths, text: { from, to } }]
    })
}

const formatted = (root: string, path: string, text: string): Effect.Effect<string, UserError> =>
  Effect.map(formatPlan(root, [Plan.write(path, text, { track: "generated" })]), ([change]) =>
    change?._tag === "Write" ? String(change.content) : text
  )

/** A file that was as we wrote it still counts as that, and one that was formatted stays so. */
const planFile = Effect.fnUntraced(function* (project: Project, { path, text }: Rewritten) {
  const { root } = project
  const wasFormatted = (yield* formatted(root, path.from, text.from)) === text.from
  const content = wasFormatted ? yield* formatted(root, path.to, text.to) : text.to
  const track = stateOf(project, path.from) === "untouched" ? "generated" : undefined
  const stays = path.from === path.to
  const write = Plan.write(path.to, content, { overwrite: stays, track })
  return stays ? [write] : [Plan.remove(path.from), write]
})

export const planRenaming = Effect.fnUntraced(function* (
  project: Project,
  { from, kind, to }: Renamed & { readonly kind: ItemKind }
): Effect.fn.Return<Renaming, UserError> {
  const { root } = project
  const items = yield* readItems(root, kind)
  const before = yield* findItem(items, kind, from)
  const refuse = (cause: string, fix: string) =>
    new UserError({ message: `Cannot rename the ${kind} ${before.name}: ${cause}.`, fix })
  if (ITEM_KINDS[kind].names === "permanent")
    return yield* refuse("stored data refers to it by its name", `Add a new ${kind} instead.`)
  if (!before.file.startsWith("src/") || before.exportName === undefined)
    return yield* refuse(`no file under src/ exports it by name`, "Rename it by hand.")

  yield* parseName(kind, to)
  const others = items.filter((other) => other !== before)
  const source = yield* tryFiles(`read ${root}`, () => textIn(root, before.file) ?? "")
  const isAlone = others.every(({ file }) => file !== before.file)
  const after = renamed(before, to.trim(), source, isAlone)
  if (after.name === before.name)
    return yield* refuse("it has that name already", "Choose another.")
  yield* requireOwnName(project, after)
  yield* requireUnused(others, { ...after, uri: undefined })

  const files = yield* tryFiles(`read ${root}`, () => rewriteFiles(root, before, after))
  const texts = new Map(files.map(({ path, text }) => [path.to, text.to]))
  const declared = [...declaredItems(texts.get(after.file) ?? "").values()]
  if (ITEM_KINDS[kind].lists.length > 0 && !declared.some(({ name }) => name === after.name))
    return yield* refuse(
      `${before.file} does not state its name as plain text`,
      "Rename it by hand."
    )

  const plan = [
    ...(yield* Effect.forEach(files, (file) => planFile(project, file))).flat(),
    ...(yield* tryFiles(`read ${root}`, () => planSkillFolder(project, before, after)))
  ]
  const mentions = yield* tryFiles(`read ${root}`, () => mentionsOf(root, before.name, plan))
  return { before, after, plan, mentions }
})
