import { existsSync } from "node:fs"
import { dirname, join } from "node:path"
import { foldersUpFrom } from "../../disk.ts"
import { record } from "../../kit/internal/json.ts"
import * as Plan from "../../plan/Plan.ts"
import { setJsonKey } from "../../project/files/jsonText.ts"
import { appendLines } from "../../project/files/lineEnds.ts"
import { unscoped } from "../../project/packageName.ts"
import { runScript } from "../../project/process/packageManager.ts"
import { PNPM_WORKSPACE } from "../../project/process/workspace.ts"
import type { Project } from "../../project/Project.ts"
import { UserError } from "../../UserError.ts"
import { SCRIPTS } from "../packageJson.ts"
import { renderFolder } from "../templates.ts"
import { ignoreInGit } from "./edits.ts"
import type { Feature } from "./Feature.ts"

/** Too large for this package's own dependencies. test/hosts installs the same version. */
const WRANGLER = { version: "4.173.1", compatibilityDate: "2026-12-08", node: [22, 19] } as const

const scripts = { dev: "wrangler dev", deploy: "wrangler deploy" }

/** Cloudflare makes the name part of a host name. */
const workerName = (name: string): string =>
  unscoped(name)
    .toLowerCase()
    .replace(/[^a-z\d]+/g, "-")
    .slice(0, 63)
    .replace(/^-|-$/g, "") || "mcp-server"

const scriptOf = ({ packageJson }: Project, name: string): unknown =>
  record(packageJson["scripts"])[name]

/** Wrangler rebuilds on each save, as our script did. One that the user wrote stays. */
const replaceDev = Plan.edit("package.json", (text = "") =>
  setJsonKey(text, ["scripts", "dev"], scripts.dev)
)

/** pnpm refuses to install until it is told whether to run these scripts. Both work without. */
const skipInstallScripts = Plan.edit(PNPM_WORKSPACE, (text = "") =>
  /^\W*allowBuilds\b/m.test(text)
    ? text
    : appendLines(text, ["allowBuilds:", "  esbuild: false", "  workerd: false"])
)

/** In a workspace, that answer belongs to the root, and pnpm says how to give it. */
const ownsPnpmSettings = ({ manifest, root }: Project): boolean =>
  manifest.options.packageManager === "pnpm" &&
  !foldersUpFrom(dirname(root)).some((folder) => existsSync(join(folder, PNPM_WORKSPACE)))

const isNodeTooOld = (): boolean => {
  const [major = 0, minor = 0] = process.versions.node.split(".").map(Number)
  return (major - WRANGLER.node[0] || minor - WRANGLER.node[1]) < 0
}

export const workers: Feature = {
  name: "workers",
  description: "Run on Cloudflare Workers, with wrangler",
  needs: ["fetch"],
  isServerless: true,
  kit: [],
  scripts,
  packages: { wrangler: WRANGLER.version },
  probe: { httpEntry: "fetch", host: "workers" },
  obstacle: () =>
    isNodeTooOld()
      ? new UserError({
          message: `Nothing was written. Wrangler needs Node ${WRANGLER.node.join(".")} or later, and this is ${process.versions.node}.`,
          fix: "Run the command again with a newer Node."
        })
      : undefined,
  plan: (project) => [
    ...renderFolder(
      "workers",
      { name: workerName(project.name), date: WRANGLER.compatibilityDate },
      "generated"
    ),
    ...(scriptOf(project, "dev") === SCRIPTS["dev"] ? [replaceDev] : []),
    ...(ownsPnpmSettings(project) ? [skipInstallScripts] : []),
    ignoreInGit(".wrangler/", ".dev.vars*")
  ],
  next: (project) => {
    const command = (name: keyof typeof scripts): string =>
      [undefined, SCRIPTS[name], scripts[name]].includes(scriptOf(project, name) as string)
        ? runScript(project.manifest.options.packageManager, name)
        : `npx ${scripts[name]}`
    return [
      `${command("dev")}   serves http://localhost:8787/mcp in the Workers runtime`,
      `${command("deploy")}   after the steps in docs/workers.md. Nothing has been deployed`
    ]
  }
}
