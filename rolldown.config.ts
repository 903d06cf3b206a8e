import { defineConfig } from "rolldown"
import { thirdPartyNotices } from "./scripts/thirdPartyNotices.ts"

export default defineConfig({
  input: "src/cli/main.ts",
  platform: "node",
  // jsonc-parser's `main` is a UMD build whose inner requires a bundler cannot follow.
  resolve: { mainFields: ["module", "main"] },
  experimental: { lazyBarrel: true },
  output: {
    dir: "dist",
    cleanDir: true,
    comments: { annotation: false },
    minify: { mangle: true, codegen: { asciiOnly: true } }
  },
  plugins: [thirdPartyNotices()]
})
