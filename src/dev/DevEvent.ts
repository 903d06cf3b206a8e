/** What `dev` has to tell its user. */
export type DevEvent =
  | { readonly type: "listening"; readonly url: string }
  /** `changed` holds the files whose change started the build, and is empty at the first. */
  | { readonly type: "ready"; readonly millis: number; readonly changed: ReadonlyArray<string> }
  /** The build failed, or the server stopped. `wasServing` says that it had been ready before. */
  | { readonly type: "fault"; readonly message: string; readonly wasServing: boolean }
  /** `errors` is empty when the last of them has been fixed. */
  | { readonly type: "types"; readonly errors: string }
  /** A line that the server or the bundler wrote. */
  | { readonly type: "log"; readonly text: string }
  | {
      readonly type: "call"
      readonly name: string
      readonly ok: boolean
      readonly millis: number
      readonly bytes: number
    }

export type Tell = (event: DevEvent) => void
