import { execa } from "execa"
import * as fs from "node:fs"
import { tmpdir } from "node:os"
import { dirname, join } from "node:path"
import { type Row, time } from "./measure.ts"

export type Scenario = (bench: Workbench) => Promise<ReadonlyArray<Row>>

/** A temporary folder with the packed CLI installed, where scenarios make projects and install peers. */
export class Workbench {
  readonly root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "create-effect-mcp-bench-")))
  readonly bin = join(this.root, "cli/node_modules/create-effect-mcp/bin/create-effect-mcp.js")
  readonly #installs = new Map<string, Promise<string>>()
  tarball = ""

  async setUp(): Promise<void> {
    const packed = this.folder()
    await execa("npm", ["pack", "--pack-destination", packed])
    this.tarball = join(packed, fs.readdirSync(packed)[0] ?? "")
    await execa("npm", ["install", "--prefix", join(this.root, "cli"), this.tarball])
    // With these features, so that the projects which link these dependencies find their packages too.
    await this.cli(["shared", "--yes", "--pm", "npm", "--with", "search,http"], this.root)
  }

  remove(): void {
    fs.rmSync(this.root, { recursive: true, force: true })
  }

  /** A new, empty folder. */
  folder(): string {
    return fs.mkdtempSync(join(this.root, "f-"))
  }

  write(root: string, path: string, text: string): string {
    const file = join(root, path)
    fs.mkdirSync(dirname(file), { recursive: true })
    fs.writeFileSync(file, text)
    return file
  }

  /** Runs the CLI, and throws unless it succeeds. */
  async cli(args: ReadonlyArray<string>, cwd: string): Promise<string> {
    return (await execa(process.execPath, [this.bin, ...args], { cwd })).stdout
  }

  /** Times the CLI. */
  timed(args: ReadonlyArray<string>, cwd: string): Promise<number> {
    return time(() => this.cli(args, cwd))
  }

  /** A project made with these flags, whose dependencies are linked. */
  async project(...flags: ReadonlyArray<string>): Promise<string> {
    const root = join(this.folder(), "my-server")
    await this.cli([root, "--yes", "--no-install", "--no-git", ...flags], this.root)
    fs.symlinkSync(join(this.root, "shared/node_modules"), join(root, "node_modules"), "junction")
    return root
  }

  async build(root: string): Promise<void> {
    await execa("npm", ["run", "build"], { cwd: root })
  }

  /** An ES module folder with these packages installed. Scenarios that ask for the same ones share it. */
  peers(...packages: ReadonlyArray<string>): Promise<string> {
    const install = async (): Promise<string> => {
      const root = this.folder()
      this.write(root, "package.json", '{"type":"module"}')
      await execa("npm", ["install", ...packages], { cwd: root })
      return root
    }
    const installed = this.#installs.get(packages.join()) ?? install()
    this.#installs.set(packages.join(), installed)
    return installed
  }

  /** Installs a peer's command, and gives what times it. */
  async peerCommand(
    bin: string,
    ...packages: ReadonlyArray<string>
  ): Promise<(args: ReadonlyArray<string>, cwd: string) => Promise<number>> {
    const options = { localDir: await this.peers(...packages), preferLocal: true }
    const env = { HOME: this.folder() }
    return (args, cwd) => time(() => execa(bin, args, { ...options, cwd, env }))
  }
}

/** The official SDK, with the schema library that its README uses. */
export const SDK = ["@modelcontextprotocol/server@2.6.0", "zod@4"] as const
export const SDK_HTTP = [...SDK, "@modelcontextprotocol/node@2.1.2"] as const
export const XMCP = ["xmcp@1.1.3", "@xmcp-dev/compiler@1.1.3", "zod@4", "typescript@5"] as const
