import { existsSync } from "node:fs"
import { join } from "node:path"

/** The folder in which a command records a change for as long as it is unfinished. */
export const JOURNAL = ".effect-mcp.journal"

/** Every command asks this, so it is kept apart from the code that reads a journal. */
export const hasJournal = (root: string): boolean => existsSync(join(root, JOURNAL))
