import { Command, Flag } from "effect/cli"
import { changeFlags, optionalWord, texts, toggle } from "../shared/flags.ts"
import { SPEC_HELP, specs } from "../shared/itemFlags.ts"
import { reportOnDemand } from "../shared/report.ts"

const config = {
  name: optionalWord("name", "What one row is, such as ticket"),
  column: specs("column", "A column. Every table also gets id, createdAt and updatedAt"),
  unique: texts("unique", "A column in which no value may repeat; repeatable").pipe(
    Flag.withMetavar("COLUMN")
  ),
  owned: toggle("owned", "Confine every row to the caller who made it"),
  existing: toggle("existing", "Read the columns from DATABASE_URL, and write no migration"),
  readOnly: toggle("read-only", "Write only the two tools that read"),
  readScope: texts("read-scope", "An OAuth scope that a caller over HTTP needs to read"),
  writeScope: texts("write-scope", "An OAuth scope that a caller over HTTP needs to write"),
  ...changeFlags
}

export type TableFlags = Command.Command.Config.Infer<typeof config>

export const addTable = Command.make(
  "add-table",
  config,
  reportOnDemand(() => import("./addTable.ts"))
).pipe(
  Command.withShortDescription("Add a database table, with five working tools"),
  Command.withDescription(
    `Add a table with its migration, model, repository, resource, tools and tests.\n${SPEC_HELP}`
  ),
  Command.withExamples([
    {
      command: `create-effect-mcp add-table ticket --owned --column "title:string(1..200) A summary" --column "status:enum(open,closed)=open" --column "due?:date"`,
      description: "Tools to create, get, update, delete and list each caller's own tickets"
    },
    {
      command: "create-effect-mcp add-table customers --existing --read-only",
      description: "Tools that read a table which is already in DATABASE_URL"
    }
  ])
)
