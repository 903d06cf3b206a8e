import { defineConfig } from "rolldown"
import { previewPage } from "./scripts/previewPage.ts"
import { thirdPartyNotices } from "./scripts/thirdPartyNotices.ts"

export default defineConfig({
  input: {
    main: "src/cli/main.ts",
    devHost: "src/dev/server/host.ts",
    // Apart, since the launcher turns the cache on before the rest loads.
    compileCache: "src/kit/guard/loading.ts"
  },
  platform: "node",
  resolve: {
    // jsonc-parser's `main` is a UMD build whose inner requires a bundler cannot follow.
    mainFields: ["module", "main"],
    // Handlebars works without it, and we ask for no source maps.
    alias: { "source-map": false }
  },
  experimental: { lazyBarrel: true },
  output: {
    dir: "dist",
    cleanDir: true,
    comments: { annotation: false },
    minify: { mangle: true, codegen: { asciiOnly: true } }
  },
  plugins: [previewPage(), thirdPartyNotices()]
})
