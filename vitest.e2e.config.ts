import { defineConfig } from "vitest/config"
import "./test/support/node20.ts"

export default defineConfig({
  test: {
    include: ["test/e2e/**/*.test.ts"],
    globalSetup: "test/e2e/setup.ts",
    maxWorkers: 2,
    testTimeout: 600_000,
    hookTimeout: 600_000
  }
})
