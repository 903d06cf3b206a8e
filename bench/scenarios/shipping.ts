import { execa } from "execa"
import { readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { hash, MANIFEST_FILE } from "../../src/project/Manifest.ts"
import { interleave, rows, time } from "../measure.ts"
import type { Scenario } from "../Workbench.ts"

const ROUNDS = 3
const KIT_FILE = "kit/index.ts"

export const shipping: Scenario = async (bench) => {
  const root = await bench.project()
  const timed = (...args: ReadonlyArray<string>) => bench.timed(args, root)
  const read = (path: string) => readFileSync(join(root, path), "utf8")
  const current = read(KIT_FILE)
  const earlier = `// An earlier version\n${current}`

  const samples = await interleave(ROUNDS, {
    check: () => timed("upgrade", "--check"),
    upgrade: () => {
      bench.write(root, KIT_FILE, earlier)
      bench.write(root, MANIFEST_FILE, read(MANIFEST_FILE).replace(hash(current), hash(earlier)))
      return timed("upgrade")
    }
  })
  await timed("pack", "--mcpb")
  const mcpb = await bench.peerCommand("mcpb", "@anthropic-ai/mcpb@2.1.2")
  const unpacked = bench.folder()
  await mcpb(["unpack", "release/my-server-0.1.0.mcpb", unpacked], root)
  const packs = await interleave(ROUNDS, {
    ours: () => timed("pack", "--npm", "--mcpb"),
    "build, npm pack, mcpb pack": async () =>
      (await time(() => bench.build(root))) +
      (await time(() =>
        execa("npm", ["pack", "--ignore-scripts", "--pack-destination", bench.folder()], {
          cwd: root
        })
      )) +
      (await mcpb(["pack", unpacked, "server.mcpb"], bench.folder()))
  })
  const size = (extension: string) => ({
    ours: [statSync(join(root, `release/my-server-0.1.0.${extension}`)).size / 1000]
  })
  return [
    ...rows("`upgrade --check`", "ms", { ours: samples.check }),
    ...rows("`upgrade` of the kit, verified, with no install", "ms", { ours: samples.upgrade }),
    ...rows("`pack --npm --mcpb`, each installed and probed", "ms", packs),
    ...rows("The starter's npm tarball", "kB", size("tgz")),
    ...rows("The starter's MCPB bundle", "kB", size("mcpb"))
  ]
}
