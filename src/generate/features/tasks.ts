import { addExports } from "../../project/source/indexFile.ts"
import { indexPath } from "../../project/source/itemKinds.ts"
import { renderFolder } from "../templates.ts"
import { addExtension } from "./edits.ts"
import type { Feature } from "./Feature.ts"

export const tasks: Feature = {
  name: "tasks",
  description: "Run long work as tasks that survive a restart",
  needs: ["database"],
  kit: ["tasks", "tasks/testing", "database/cluster", "extension", "surface"],
  tools: ["wait_for_task", "cancel_task"],
  settings: [
    {
      name: "MCP_TASK_WAIT",
      description:
        "Seconds that a call waits for its task, if the client lacks the Tasks extension",
      default: "45"
    },
    {
      name: "MCP_TASK_TTL",
      description: "Seconds for which a task and its result are kept after their last change",
      default: "86400"
    },
    {
      name: "MCP_TASK_LIMIT",
      description: "The most unfinished tasks that one caller may have",
      default: "250"
    }
  ],
  plan: () => [
    ...renderFolder("tasks", {}, "generated"),
    addExtension("tasks"),
    addExports(
      indexPath("tool"),
      ["cancelTask", "waitForTask"].map((name) => ({ name, specifier: "#kit/tasks" }))
    )
  ],
  next: () => ["create-effect-mcp add-tool export_notes --task", "Read docs/tasks.md"]
}
