/**
 * Compares three values of each entry in package.json: the one recorded, the present one, and ours.
 */
import { Predicate, Record } from "effect"
import { managedEntries } from "../generate/managed.ts"
import type { PackageEntries } from "../generate/packageJson.ts"
import { NODE_PLATFORM } from "../generate/versions.ts"
import * as Plan from "../plan/Plan.ts"
import { setJsonKey } from "../project/files/jsonText.ts"
import type { Project } from "../project/Project.ts"

/** A value is `undefined` where there is no such entry. */
export interface EntryChange {
  readonly section: string
  readonly key: string
  readonly current: unknown
  readonly ours: string | undefined
}

export interface EntriesUpgrade {
  readonly plan: Plan.Plan
  readonly record: PackageEntries
  readonly updated: ReadonlyArray<EntryChange>
  /** Entries that both sides changed. The user's value stays. */
  readonly kept: ReadonlyArray<EntryChange>
}

const valueIn = ({ packageJson }: Project, section: string, key: string): unknown => {
  const entries = packageJson[section]
  return Predicate.hasProperty(entries, key) ? entries[key] : undefined
}

/** A package that the user moved to `dependencies` is still the same entry. */
const sectionOf = (project: Project, section: string, key: string): string =>
  section === "devDependencies" && valueIn(project, "dependencies", key) !== undefined
    ? "dependencies"
    : section

/** A project that was given Node's platform keeps it, since its own files may import it. */
const entriesFor = ({ manifest: { features, packageJson } }: Project): PackageEntries => {
  const entries = managedEntries(features)
  const given = Record.filter(NODE_PLATFORM, (_, name) =>
    Predicate.hasProperty(packageJson["devDependencies"], name)
  )
  return { ...entries, devDependencies: { ...entries["devDependencies"], ...given } }
}

export const planEntries = (project: Project): EntriesUpgrade => {
  const recorded = project.manifest.packageJson
  const record = entriesFor(project)
  const updated: Array<EntryChange> = []
  const kept: Array<EntryChange> = []
  for (const home of Object.keys({ ...record, ...recorded })) {
    for (const key of Object.keys({ ...record[home], ...recorded[home] })) {
      const section = sectionOf(project, home, key)
      const [written, ours] = [recorded[home]?.[key], record[home]?.[key]]
      const current = valueIn(project, section, key)
      if (ours === written || ours === current) continue
      const changes = current === written ? updated : kept
      changes.push({ section, key, current, ours })
    }
  }
  const plan = updated.map(({ key, ours, section }) =>
    Plan.edit("package.json", (text = "") => setJsonKey(text, [section, key], ours))
  )
  return { plan, record, updated, kept }
}
