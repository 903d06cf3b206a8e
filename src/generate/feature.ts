import { Effect, Predicate, Record } from "effect"
import type { Plan, Write } from "../plan/Plan.ts"
import { collisionsOf } from "../plan/resolve.ts"
import type { Proposal } from "../project/Proposal.ts"
import { addToPackageJson } from "../project/files/json.ts"
import { hash, type Manifest } from "../project/Manifest.ts"
import type { Project } from "../project/Project.ts"
import { addSettings } from "../project/settings/settings.ts"
import type { ItemKind } from "../project/source/itemKinds.ts"
import { readItems } from "../project/source/items.ts"
import { tryFiles } from "../tryFiles.ts"
import { UserError } from "../UserError.ts"
import type { Feature } from "./features/Feature.ts"
import * as features from "./features/index.ts"
import { pairingsOf } from "./features/withDatabase.ts"
import { withFeature } from "./packageJson.ts"
import { kitFiles, managedFile } from "./templates.ts"

export const FEATURES: ReadonlyArray<Feature> = Object.values<Feature>(features)

export const OFFERED_FEATURES: ReadonlyArray<Feature> = FEATURES.filter(({ hidden }) => !hidden)

/** For help and messages. */
export const OFFERED_NAMES: string = OFFERED_FEATURES.map(({ name }) => name).join(", ")

export const featuresNamed = (names: Manifest["features"]): ReadonlyArray<Feature> =>
  FEATURES.filter(({ name }) => names.includes(name))

export const hasFeature = (manifest: Manifest | undefined, { name }: Feature): boolean =>
  manifest?.features.includes(name) === true

/** The features that a user named, in lists separated by commas or spaces. */
export const parseFeatures = (
  lists: ReadonlyArray<string>
): Effect.Effect<ReadonlyArray<Feature>, UserError> =>
  Effect.forEach(lists.flatMap((list) => list.split(/[\s,]+/)).filter(Boolean), (word) => {
    const feature = OFFERED_FEATURES.find(({ name }) => name === word.toLowerCase())
    if (feature) return Effect.succeed(feature)
    const fix = `Choose from: ${OFFERED_NAMES}`
    return Effect.fail(new UserError({ message: `There is no feature "${word}".`, fix }))
  })

export const withNeeds = (feature: Feature): ReadonlyArray<Feature> => [
  ...featuresNamed(feature.needs ?? []).flatMap(withNeeds),
  feature
]

/** A package that the user already has in `dependencies` stays there. */
const addPackages = ({ packageJson }: Project, packages: Readonly<Record<string, string>>) =>
  addToPackageJson(
    "devDependencies",
    Record.filter(packages, (_, name) => !Predicate.hasProperty(packageJson["dependencies"], name))
  )

/** Two features that cannot be in one project, whichever of them is new. */
const conflictIn = (project: Project, added: ReadonlyArray<Feature>): UserError | undefined => {
  const all = [...added, ...featuresNamed(project.manifest.features)]
  const platform = all.find(({ isServerless }) => isServerless)
  const needy = all.find(({ needsProcess }) => needsProcess)
  if (!platform || !needy || !(added.includes(platform) || added.includes(needy))) return undefined
  return new UserError({
    message: `Nothing was written. The feature ${needy.name} cannot run on ${platform.name}, where no process lasts between requests. ${needy.needsProcess}`,
    fix: `Run a server with ${needy.name} as a process, with the feature http or fetch.`
  })
}

/** The one among `features` that serves a tool of this name itself. */
const servingTool = (features: ReadonlyArray<Feature>, name: string): Feature | undefined =>
  features.find(({ tools }) => tools?.includes(name))

/** Refuses features that could not work in this project. */
export const requireUsable = Effect.fnUntraced(function* (
  project: Project,
  features: ReadonlyArray<Feature>
): Effect.fn.Return<void, UserError> {
  const obstacle = yield* tryFiles(
    `read ${project.root}`,
    () =>
      conflictIn(project, features) ??
      features.flatMap((feature) => feature.obstacle?.(project) ?? [])[0]
  )
  if (obstacle) return yield* obstacle
  if (!features.some(({ tools }) => tools)) return
  for (const { file, name } of yield* readItems(project.root, "tool")) {
    const feature = servingTool(features, name)
    if (feature === undefined) continue
    return yield* new UserError({
      message: `The ${feature.name} feature brings a tool named ${name}, and ${file} has one already.`,
      fix: `Give yours another name: create-effect-mcp rename tool ${name} NEW_NAME`
    })
  }
})

/** Refuses a tool with the name of one that the project's features, or the `added` ones, serve. */
export const requireOwnName = (
  { manifest }: Project,
  { kind, name }: { readonly kind: ItemKind; readonly name: string },
  added: ReadonlyArray<Feature> = []
): Effect.Effect<void, UserError> => {
  const feature = servingTool([...featuresNamed(manifest.features), ...added], name)
  if (kind !== "tool" || feature === undefined) return Effect.void
  return new UserError({
    message: `The ${feature.name} feature serves a tool named ${name} itself.`,
    fix: "Choose another name."
  })
}

/** A managed file as a project with these features has it. The order of the features counts. */
export const adjusted = (file: Write, names: Manifest["features"]): Write =>
  names
    .flatMap((name) => featuresNamed([name]).flatMap(({ adjusts }) => adjusts ?? []))
    .filter(({ path }) => path === file.path)
    .reduce((each, { edit }) => ({ ...each, content: String(edit(String(each.content))) }), file)

/** An adjusted file that was this version's still counts as that, whether or not it was edited. */
const trackAdjusted = ({ features, managed }: Manifest, feature: Feature): Manifest["managed"] => {
  const hashes = { ...managed }
  for (const { path } of feature.adjusts ?? []) {
    const hashWith = (names: Manifest["features"]) =>
      hash(adjusted(managedFile(path), names).content)
    if (hashes[path] === hashWith(features)) hashes[path] = hashWith([...features, feature.name])
  }
  return hashes
}

/** An example is left out where it could not run, or where the user has a file of the same name. */
const exampleOf = (feature: Feature, root: string, all: ReadonlyArray<Feature>): Plan => {
  if (feature.exampleNeedsProcess && all.some(({ isServerless }) => isServerless)) return []
  const plan = feature.example?.() ?? []
  return collisionsOf(root, plan).length > 0 ? [] : plan
}

export interface FeatureProposal extends Proposal {
  readonly manifest: Manifest
  readonly added: ReadonlyArray<Feature>
}

/** Adds the wanted features and those that they need, except the ones that the project has. */
export const planFeatures = (
  project: Project,
  wanted: ReadonlyArray<Feature>,
  { withExamples = true } = {}
): FeatureProposal => {
  const getsExamples = withExamples && project.manifest.options.template === "starter"
  const added = [...new Set(wanted.flatMap(withNeeds))].filter(
    ({ name }) => !project.manifest.features.includes(name)
  )
  const all = [...featuresNamed(project.manifest.features), ...added]
  let { manifest } = project
  const plan = added.flatMap((feature): Plan => {
    manifest = {
      ...manifest,
      features: [...manifest.features, feature.name],
      managed: trackAdjusted(manifest, feature),
      entries: { ...manifest.entries, ...feature.entries },
      packageJson: withFeature(manifest.packageJson, feature)
    }
    return [
      ...(feature.scripts ? [addToPackageJson("scripts", feature.scripts)] : []),
      ...(feature.packages ? [addPackages(project, feature.packages)] : []),
      ...(feature.settings ? [addSettings(feature.settings)] : []),
      ...(feature.adjusts ?? []),
      ...(feature.plan?.({ ...project, manifest }) ?? []),
      ...(getsExamples ? exampleOf(feature, project.root, all) : [])
    ]
  })
  const before = pairingsOf(project.manifest.features)
  const pairings = pairingsOf(manifest.features).filter((pairing) => !before.includes(pairing))
  const kit = [...new Set([...added, ...pairings].flatMap((each) => each.kit))]
    .flatMap(kitFiles)
    .filter(({ path }) => !(path in manifest.managed))
  return {
    plan: [...kit, ...plan, ...pairings.flatMap((each) => each.plan(project))],
    manifest,
    added
  }
}
