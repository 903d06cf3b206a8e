import { Effect, Predicate } from "effect"
import { pack, type Preview, previewPack } from "../../pack/pack.ts"
import { publishCommands, publishWarnings } from "../../pack/publishing.ts"
import type { PackOptions, Release } from "../../pack/Release.ts"
import { changeTo } from "../../project/process/shell.ts"
import type { UserError } from "../../UserError.ts"
import { dryRunReport } from "../shared/changeReport.ts"
import type { Report } from "../shared/report.ts"
import { cyan, dim, green, yellow } from "../terminal/style.ts"

type PackFlags = PackOptions & { readonly dryRun: boolean }

const size = (bytes: number): string => `${Math.ceil(bytes / 1000)} kB`

const settingLines = ({ paths, settings }: Release): ReadonlyArray<string> => {
  if (settings.length === 0 || !(paths.mcpb || paths.registry)) return []
  const names = settings.map(({ name, secret }) => (secret ? `${name} (secret)` : name))
  return [`Users are asked for: ${names.join(", ")}`]
}

const publishLines = (
  { metadata, paths, project }: Release,
  commands: ReadonlyArray<string>
): ReadonlyArray<string> => [
  ...(commands.length === 0
    ? ["Nothing was published."]
    : [
        "Nothing was published. To publish:",
        ...[...changeTo(project.root), ...commands].map((command) => `  ${cyan(command)}`)
      ]),
  ...(paths.mcpb && !metadata.gitHub
    ? [
        `Hand out ${paths.mcpb} as a file, or set a GitHub "repository" in package.json to release it there.`
      ]
    : [])
]

const dryRun = ({ changes, release }: Preview): Report => {
  const { data, lines } = dryRunReport(changes)
  const artifacts = Object.entries(release.paths)
    .map(([kind, path]) => (path === undefined ? undefined : { kind, path }))
    .filter(Predicate.isNotUndefined)
  const warnings = publishWarnings(release)
  return {
    lines: [
      ...artifacts.map(({ path }) => `${green("build")} ${path}`),
      ...settingLines(release),
      ...warnings.map(yellow),
      "",
      ...lines
    ],
    data: { ...data, artifacts, mcpName: release.mcpName, settings: release.settings, warnings }
  }
}

export const run = Effect.fnUntraced(function* (
  flags: PackFlags
): Effect.fn.Return<Report, UserError> {
  if (flags.dryRun) return dryRun(yield* previewPack(flags))
  const { artifacts, leftOut, limits, release } = yield* pack(flags)
  const { mcpName, metadata, settings } = release
  const warnings = [...limits, ...publishWarnings(release)]
  const publish = publishCommands(release)
  const isNewName = mcpName !== undefined && mcpName !== metadata.mcpName
  return {
    lines: [
      ...artifacts.map(({ content, path }) => `${green(path)} ${dim(size(content.length))}`),
      ...(isNewName ? [`package.json now has "mcpName": "${mcpName}"`] : []),
      ...settingLines(release),
      ...(leftOut.length > 0 ? [`Left out: ${leftOut.join(", ")}`] : []),
      ...warnings.flatMap((warning) => ["", yellow(warning)]),
      "",
      ...publishLines(release, publish)
    ],
    data: {
      verified: true,
      artifacts: artifacts.map(({ content, kind, path }) => ({
        kind,
        path,
        bytes: content.length
      })),
      mcpName,
      settings,
      leftOut,
      warnings,
      publish
    }
  }
})
