import { expect, it } from "vitest"
import { FEATURES } from "../../src/generate/feature.ts"
import type { Feature } from "../../src/generate/features/Feature.ts"
import { lockFile } from "../../src/generate/lockFile.ts"
import { planProject } from "../../src/generate/project.ts"

const starterWith = (features: ReadonlyArray<Feature>) =>
  planProject({
    name: "notes",
    description: undefined,
    root: "notes",
    features,
    template: "starter",
    packageManager: "npm"
  })

// Other tests link this checkout's packages, so they would not miss one that a project lacks.
it.each([["no feature", []], ...FEATURES.map((each) => [each.name, [each]] as const)] as const)(
  "a starter with %s lists every package of Effect that it imports",
  (_, features) => {
    const { plan, project } = starterWith(features)
    const imported = plan
      .flatMap((change) => (change._tag === "Write" ? String(change.content) : []))
      .flatMap((text) => text.match(/(?<=(?:from |import\()")@effect\/[\w-]+/g) ?? [])
    expect(imported).toContain("@effect/vitest")
    expect(Object.keys(project.manifest.packageJson["devDependencies"] ?? {})).toEqual(
      expect.arrayContaining([...new Set(imported)])
    )
  }
)

it("a starter installs no Redis client", () => {
  const { packages } = JSON.parse(String(lockFile(starterWith([]).project).content))
  expect(packages).toHaveProperty(["node_modules/effect"])
  expect(Object.keys(packages).filter((path) => path.includes("redis"))).toEqual([])
})
