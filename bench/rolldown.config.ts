import { defineConfig } from "rolldown"

// Node 20 cannot run TypeScript, so the benchmark is bundled first.
export default defineConfig({
  input: "bench/main.ts",
  platform: "node",
  external: /^(?![.#/]|[A-Z]:|bench\/)/,
  logLevel: "warn",
  output: { dir: "bench/dist", cleanDir: true }
})
