import type { Code } from "../../schema/print.ts"
import { mergeImports } from "../../schema/source.ts"
import { specifierFor } from "./Item.ts"
import { spell } from "./names.ts"

export interface UsedService {
  readonly exportName: string
  /** From the project's root, or a package's name. */
  readonly file: string
}

/** How a handler in `source` gets its services. */
export const usedServices = (
  services: ReadonlyArray<UsedService>,
  source: string
): { readonly imports: Code["imports"]; readonly lines: ReadonlyArray<string> } => ({
  imports: mergeImports(
    ...services.map(({ exportName, file }) => ({
      [file.startsWith("src/") ? specifierFor(source, file) : file]: [exportName]
    }))
  ),
  lines: services.map(
    ({ exportName }) => `const _${spell(exportName).camel} = yield* ${exportName}`
  )
})
