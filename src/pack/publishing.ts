/** What the user needs to know, and to run, to publish a release. */
import { SemVer } from "effect"
import { existsSync } from "node:fs"
import { join } from "node:path"
import { commandLine } from "../project/process/shell.ts"
import {
  isPlaceholder,
  MAX_DESCRIPTION,
  releaseTag,
  shorten,
  subfolder,
  websiteUrl
} from "./registry.ts"
import { type Release, SERVER_JSON } from "./Release.ts"

/** In order: the registry checks that the packages it points at exist. */
export const publishCommands = ({ mcpName, metadata, paths }: Release): ReadonlyArray<string> => {
  const { gitHub, name, publishConfig, version } = metadata
  const commands: Array<ReadonlyArray<string>> = []
  if (paths.npm) {
    const access = name.startsWith("@") && !publishConfig?.access ? ["--access", "public"] : []
    const tag = SemVer.isPrerelease(SemVer.parseUnsafe(version)) ? ["--tag", "next"] : []
    // Without "./", npm takes the path for a GitHub repository.
    commands.push(["npm", "publish", `./${paths.npm}`, ...access, ...tag])
  }
  if (paths.mcpb && gitHub) {
    const repository = `${gitHub.owner}/${gitHub.name}`
    commands.push([
      "gh",
      "release",
      "create",
      releaseTag(metadata),
      paths.mcpb,
      "--repo",
      repository
    ])
  }
  if (paths.registry && mcpName) {
    const byGitHub = mcpName.startsWith("io.github.") || isPlaceholder(mcpName)
    const domain = mcpName.slice(0, mcpName.indexOf("/")).split(".").toReversed().join(".")
    const login = byGitHub ? ["github"] : ["dns", "--domain", domain, "--private-key", "YOUR_KEY"]
    commands.push(
      ["mcp-publisher", "login", ...login],
      ["mcp-publisher", "publish", paths.registry]
    )
  }
  return commands.map(commandLine)
}

export const publishWarnings = ({
  mcpName,
  metadata,
  paths,
  project
}: Release): ReadonlyArray<string> =>
  [
    mcpName &&
      isPlaceholder(mcpName) &&
      `${mcpName} is a placeholder, which the MCP Registry will refuse. Before you publish, pack again with --mcp-name io.github.USER/NAME, or with a GitHub "repository" in package.json.`,
    paths.registry &&
      shorten(metadata.description) !== metadata.description &&
      `The description in server.json is cut to the registry's ${MAX_DESCRIPTION} characters.`,
    paths.registry &&
      metadata.homepage &&
      websiteUrl(metadata) === undefined &&
      'server.json leaves out the "homepage" of package.json, because the registry takes only an https:// address.',
    paths.registry &&
      subfolder(metadata) === undefined &&
      'server.json leaves out the repository\'s "directory", because the registry takes only letters, digits, ".", "_" and "-" in the name of a folder.',
    !paths.registry &&
      existsSync(join(project.root, SERVER_JSON)) &&
      `${SERVER_JSON} is from an earlier run, and may not match these files.`,
    paths.npm && metadata.private && 'npm will not publish it while package.json says "private".'
  ].filter((warning) => typeof warning === "string")
