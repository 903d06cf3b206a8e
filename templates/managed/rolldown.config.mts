// An .mts file, since rolldown cannot load a .ts one beside a package.json with a byte order mark.
import { readFileSync } from "node:fs"
import { defineConfig, type Plugin } from "rolldown"
import { embedFiles } from "./kit/build/embedFiles.ts"
import { warmStart } from "./kit/build/warmStart.ts"

/** Drops the byte order mark that some editors write. */
const readText = (file: string): string => new TextDecoder().decode(readFileSync(file))

const entries: Record<string, string> = JSON.parse(readText("effect-mcp.json")).entries

const jsonText: Plugin = {
  name: "json-text",
  load: { filter: { id: /\.json$/ }, handler: readText }
}

/** Lets dist/ run wherever it is copied, with no package around it. */
const standalone: Plugin = {
  name: "standalone",
  generateBundle() {
    this.emitFile({ type: "asset", fileName: "package.json", source: '{"type":"module"}\n' })
  }
}

// One build an entry, so that none loads code that only another needs.
export default defineConfig(
  Object.entries(entries).map(([name, file]) => ({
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
    plugins: [embedFiles, jsonText, standalone, warmStart()]
  }))
)
