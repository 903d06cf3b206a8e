import { readFileSync, statSync } from "node:fs"
import { join } from "node:path"
import { hash, MANIFEST_FILE } from "../../src/project/Manifest.ts"
import { interleave, rows, time } from "../measure.ts"
import type { Scenario } from "../Workbench.ts"

const ROUNDS = 3
const KIT_FILE = "kit/index.ts"

export const shipping: Scenario = async (bench) => {
  const root = await bench.project()
  const timed = (...args: ReadonlyArray<string>) => time(() => bench.cli(args, root))
  const read = (path: string) => readFileSync(join(root, path), "utf8")
  const current = read(KIT_FILE)
  const earlier = `// An earlier version\n${current}`

  const samples = await interleave(ROUNDS, {
    check: () => timed("upgrade", "--check"),
    upgrade: () => {
      bench.write(root, KIT_FILE, earlier)
      bench.write(root, MANIFEST_FILE, read(MANIFEST_FILE).replace(hash(current), hash(earlier)))
      return timed("upgrade")
    },
    pack: () => timed("pack")
  })
  const size = (extension: string) => ({
    ours: [statSync(join(root, `release/my-server-0.1.0.${extension}`)).size / 1000]
  })
  return [
    ...rows("`upgrade --check`", "ms", { ours: samples.check }),
    ...rows("`upgrade` of the kit, verified, with no install", "ms", { ours: samples.upgrade }),
    ...rows("`pack`, all three artifacts, proved", "ms", { ours: samples.pack }),
    ...rows("The starter's npm tarball", "kB", size("tgz")),
    ...rows("The starter's MCPB bundle", "kB", size("mcpb"))
  ]
}
