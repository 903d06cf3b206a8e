/** What moves a feature's state into the database, once a project has both, in either order. */
import * as Plan from "../../plan/Plan.ts"
import { appendLines } from "../../project/files/lineEnds.ts"
import { type Project, stateOf } from "../../project/Project.ts"
import { addExport, parseExports, withoutExports } from "../../project/source/indexFile.ts"
import { indexPath } from "../../project/source/itemKinds.ts"
import { renderFolder } from "../templates.ts"
import { addExtension } from "./edits.ts"

export interface Pairing {
  readonly features: ReadonlyArray<string>
  /** The folders of src/kit that it adds. */
  readonly kit: ReadonlyArray<string>
  readonly plan: (project: Project) => Plan.Plan
}

const services = indexPath("service")

/** A store that the user has put in the place of the one in memory stays. */
const keepPagesInDatabase = Plan.edit(services, (text = "") =>
  parseExports(text).some(({ specifier }) => specifier === "#kit/paging")
    ? addExport(services, "KeptPages", "./kept-pages.ts").edit(
        withoutExports(text, ["#kit/paging"])
      )
    : text
)

const declareVolume: Plan.Edit = Plan.edit("Dockerfile", (text = "") => {
  const lines = [
    ...(/\bDATABASE_URL\b/.test(text)
      ? []
      : ["ENV DATABASE_URL=sqlite:/app/.data/database.sqlite"]),
    ...(/^\s*VOLUME\b.*\/app\/\.data\b/im.test(text) ? [] : ["VOLUME /app/.data"])
  ]
  const comment =
    "# Mount a volume here to keep the SQLite file, or set DATABASE_URL to PostgreSQL."
  return lines.length === 0 ? text : appendLines(text, [comment, ...lines])
})

const hasDeleted = (project: Project, path: string): boolean =>
  path in project.manifest.generated && stateOf(project, path) === "missing"

const PAIRINGS: ReadonlyArray<Pairing> = [
  {
    features: ["database"],
    kit: ["database/shared"],
    plan: () => [
      ...renderFolder("replicas", {}, "generated"),
      addExtension("resourceUpdates", "#kit/database/shared"),
      addExtension("stateSecret", "#kit/database/shared")
    ]
  },
  {
    features: ["database", "http"],
    kit: [],
    plan: (project) => (hasDeleted(project, "Dockerfile") ? [] : [declareVolume])
  },
  {
    features: ["database", "events"],
    kit: ["events/sql"],
    plan: () => [
      ...renderFolder("database-events", {}, "generated"),
      addExport(services, "PublishedEvents", "./published-events.ts")
    ]
  },
  {
    features: ["database", "webhooks"],
    kit: ["database/cluster", "webhooks/sql"],
    plan: () => [addExport(services, "SqlWebhookStore", "#kit/webhooks/sql")]
  },
  {
    features: ["database", "openapi"],
    kit: ["openapi/sql"],
    plan: () => [addExtension("refreshTokens", "#kit/openapi/sql")]
  },
  {
    features: ["database", "paging"],
    kit: ["paging/sql"],
    plan: () => [...renderFolder("database-paging", {}, "generated"), keepPagesInDatabase]
  }
]

/** Those that a project with these features has. */
export const pairingsOf = (names: ReadonlyArray<string>): ReadonlyArray<Pairing> =>
  PAIRINGS.filter(({ features }) => features.every((name) => names.includes(name)))
