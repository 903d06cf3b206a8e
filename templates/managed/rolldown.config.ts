import { defineConfig, type Plugin } from "rolldown"
import manifest from "./effect-mcp.json" with { type: "json" }
import { embedFiles } from "./kit/embedFiles.ts"

/** Lets dist/ run wherever it is copied, with no package around it. */
const standalone: Plugin = {
  name: "standalone",
  generateBundle() {
    this.emitFile({ type: "asset", fileName: "package.json", source: '{"type":"module"}\n' })
  }
}

// One build an entry, so that none loads code that only another needs.
export default defineConfig(
  Object.entries(manifest.entries).map(([name, file]) => ({
    input: { [name]: file },
    platform: "node" as const,
    // Reads only the modules of Effect that are used.
    experimental: { lazyBarrel: true },
    output: {
      dir: "dist",
      chunkFileNames: `chunks/${name}-[name].js`,
      comments: { annotation: false },
      // Functions keep their names for stack traces. V8 holds ASCII source in half the memory.
      minify: { mangle: { keepNames: true }, codegen: { asciiOnly: true } }
    },
    plugins: [embedFiles, standalone]
  }))
)
