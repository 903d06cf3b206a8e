import { Codegen } from "effect"
import { join } from "node:path"
import {
  hasSqlite,
  isPostgresUrl,
  NO_SQLITE,
  USE_NEWER_OR_POSTGRES
} from "../../kit/database/address.ts"
import { readDotenv } from "../../kit/dotenv.ts"
import type { Project } from "../../project/Project.ts"
import { addExport } from "../../project/source/indexFile.ts"
import { indexPath } from "../../project/source/itemKinds.ts"
import { UserError } from "../../UserError.ts"
import { renderFolder } from "../templates.ts"
import { SQL_DRIVERS } from "../versions.ts"
import { setInTests } from "./edits.ts"
import type { Feature } from "./Feature.ts"

/** The shell's value counts before that of `.env`. */
export const databaseUrl = ({ root }: Project): string | undefined =>
  process.env["DATABASE_URL"] || readDotenv(join(root, ".env"))["DATABASE_URL"]

const { TEST_DATABASE_URL } = process.env

export const database: Feature = {
  name: "database",
  description: "Keep data in SQLite or PostgreSQL, with migrations",
  needsProcess: "It needs node:sqlite, or a pool of connections to PostgreSQL that stays open.",
  kit: ["database"],
  packages: SQL_DRIVERS,
  // A probe with a minimal environment would lose a TEST_DATABASE_URL from the shell.
  probe: { env: { DATABASE_THROWAWAY: "true", ...(TEST_DATABASE_URL && { TEST_DATABASE_URL }) } },
  settings: [
    {
      name: "DATABASE_URL",
      description:
        "A PostgreSQL URL, or sqlite:PATH. Left empty, it is a SQLite file in the user's data folder"
    }
  ],
  obstacle: (project) =>
    hasSqlite() || isPostgresUrl(databaseUrl(project) ?? "")
      ? undefined
      : new UserError({ message: `Nothing was written. ${NO_SQLITE}`, fix: USE_NEWER_OR_POSTGRES }),
  plan: (project) => [
    ...renderFolder("database", { name: Codegen.literal(project.name) }, "generated"),
    addExport(indexPath("service"), "Database", "./database.ts"),
    setInTests(
      "DATABASE_THROWAWAY",
      "true",
      "Each test gets an empty database. Without this line, tests would use your data."
    )
  ],
  next: () => [
    'create-effect-mcp add-table note --column "body:string The text"',
    "Read docs/database.md"
  ]
}
