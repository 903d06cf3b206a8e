import { defineConfig } from "vitest/config"

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    // Loading Effect takes longer than a test file runs, so the files of a worker share it.
    isolate: false,
    // Longer than the harness waits, so that its message, which says what for, comes first.
    testTimeout: 30_000
  }
})
