/** What the host page and the command that serves it say to each other. */

type Fields = Readonly<Record<string, unknown>>

export type Theme = "light" | "dark"

/** A JSON-RPC response of the project's server. */
export interface Reply {
  readonly result?: Fields
  readonly error?: { readonly code: number; readonly message: string }
}

/** An app as the running server has it now. */
export interface AppFacts {
  readonly name: string
  readonly tool: Fields & { readonly name: string }
  /** The names of the tools that a view may call. */
  readonly callable: ReadonlyArray<string>
  /** The view's `_meta.ui`. */
  readonly ui: Fields
}

/** The app to show, or why the server cannot say. */
export type Opened =
  | { readonly fault: string }
  | (AppFacts & { readonly viewUrl: string; readonly input: Fields })

/** What went wrong in a view. A blocked request does not stop it. */
export interface Problem {
  readonly type: "error" | "blocked" | "refused"
  readonly text: string
}

/** What the page tells the browser that takes a picture, once the view is at rest. */
export interface Shown {
  readonly height: number
  readonly problems: ReadonlyArray<Problem>
}
