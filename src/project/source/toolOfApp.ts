import { textIn } from "../../disk.ts"
import type { ExistingItem } from "./items.ts"
import { withoutComments } from "./sourceText.ts"

/** The export of src/tools/index.ts that an app names as its `tool`. */
export const toolOfApp = (root: string, { file }: ExistingItem): string | undefined =>
  /\btool\s*:\s*(?:[\w$]+\.)?([\w$]+)/.exec(withoutComments(textIn(root, file) ?? ""))?.[1]
