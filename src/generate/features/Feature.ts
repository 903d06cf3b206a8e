import type { Revision } from "../../kit/testing/McpConnection.ts"
import type { Edit, Plan } from "../../plan/Plan.ts"
import type { Project } from "../../project/Project.ts"
import type { Setting } from "../../project/settings/settings.ts"
import type { UserError } from "../../UserError.ts"

/** What a probe of a project must do differently once the project has the feature. */
export interface Probing {
  /** The oldest protocol version on which the server shows what the feature adds. */
  readonly protocol?: Revision
  /** One of the feature's `entries`, which serves MCP over HTTP and is probed there. */
  readonly httpEntry?: string
  /** What runs that entry, if it opens no port itself: a small Node server, or wrangler. */
  readonly host?: "fetch" | "workers"
  /** Settings that keep a probe away from the project's real data. */
  readonly env?: Readonly<Record<string, string>>
}

/**
 * Something that a project can gain.
 * It adds files and index lines, and rewrites none of the user's code.
 */
export interface Feature {
  readonly name: string
  /** One line, for help and for the picker. */
  readonly description: string
  /** Brought by another command, and not offered by `add-feature`. */
  readonly hidden?: boolean
  readonly needs?: ReadonlyArray<string>
  /** Why it cannot work on a serverless platform, as a sentence. */
  readonly needsProcess?: string
  /** It runs the server on such a platform, so it cannot join a feature with `needsProcess`. */
  readonly isServerless?: boolean
  /** The folders of src/kit that it adds, each without its subfolders. */
  readonly kit: ReadonlyArray<string>
  /** Changes to managed files, such as tsconfig.json. `upgrade` makes them to each new version. */
  readonly adjusts?: ReadonlyArray<Edit>
  readonly entries?: Readonly<Record<string, string>>
  readonly scripts?: Readonly<Record<string, string>>
  /** Development dependencies that only a project with the feature gets, at exact versions. */
  readonly packages?: Readonly<Record<string, string>>
  /** Why the project cannot have it here. Asked before anything is written. */
  readonly obstacle?: (project: Project) => UserError | undefined
  /** The tools that it serves itself. No tool of the project can have one of these names. */
  readonly tools?: ReadonlyArray<string>
  readonly settings?: ReadonlyArray<Setting>
  readonly probe?: Probing
  /** The user's files. `project.manifest.features` already lists this one and those before it. */
  readonly plan?: (project: Project) => Plan
  /** What a starter gets beside them, unless an `add-` command brings the feature for its own item. */
  readonly example?: () => Plan
  /** Leaves the example out on a serverless platform. */
  readonly exampleNeedsProcess?: boolean
  /** Commands or hints to show once it is added. */
  readonly next?: (project: Project) => ReadonlyArray<string>
}
