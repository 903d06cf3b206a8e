import type { UserError } from "../UserError.ts"

export type Content = string | Uint8Array

/** Paths are relative to the project's root, with forward slashes. */
export type Change = Write | Edit | Delete

export interface Write {
  readonly _tag: "Write"
  readonly path: string
  readonly content: Content
  /** Without it, a file already at `path` refuses the whole plan. */
  readonly overwrite?: boolean | undefined
  /**
   * Where the manifest records the file's hash. A `managed` file is ours, and
   * `upgrade` replaces it. A `generated` file is the user's: it is formatted, and
   * the hash tells whether they edited it.
   */
  readonly track?: "managed" | "generated" | undefined
}

export interface Edit {
  readonly _tag: "Edit"
  readonly path: string
  /** The new text from the current one, which is `undefined` for a missing file. */
  readonly edit: (current: string | undefined) => string | UserError
  /** Set whenever the edit changes the file. Without it, a file keeps its mode. */
  readonly mode?: number | undefined
  /** Keeps the text out of diffs. */
  readonly secret?: boolean | undefined
}

export interface Delete {
  readonly _tag: "Delete"
  readonly path: string
}

/** What a generator wants done to a project. Making one touches nothing. */
export type Plan = ReadonlyArray<Change>

export const write = (
  path: string,
  content: Content,
  options?: Pick<Write, "overwrite" | "track">
): Write => ({ _tag: "Write", path, content, ...options })

export const edit = (
  path: string,
  edit: Edit["edit"],
  options?: Pick<Edit, "mode" | "secret">
): Edit => ({ _tag: "Edit", path, edit, ...options })

export const remove = (path: string): Delete => ({ _tag: "Delete", path })
