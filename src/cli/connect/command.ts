import { Effect } from "effect"
import { Command } from "effect/cli"
import { openProject } from "../../project/Project.ts"
import { askClient, CLIENT_NAMES, namedClient } from "./chooseClient.ts"
import { connectClient } from "./offerConnect.ts"
import { choice, dryRun, json, optionalWord, text, texts, toggle } from "../shared/flags.ts"
import { report } from "../shared/report.ts"
import { canAsk, showRepeatCommand } from "../terminal/questions.ts"

const chooseClient = (flags: { readonly client: string | undefined; readonly json: boolean }) =>
  flags.client === undefined && canAsk(flags)
    ? Effect.tap(askClient("Client"), (client) =>
        showRepeatCommand(["connect", client, ...process.argv.slice(3)])
      )
    : namedClient(flags.client)

export const connect = Command.make(
  "connect",
  {
    client: optionalWord("client", CLIENT_NAMES),
    scope: choice(
      "scope",
      ["project", "user"],
      "Write the project's settings file or your user one (default: project, if the client has one)"
    ),
    env: texts(
      "env",
      "Pass an environment variable to the server, as NAME, or as NAME=VALUE with --scope user"
    ),
    url: text(
      "url",
      "Reach the server over HTTP, with the token in MCP_AUTH_TOKEN or in --env NAME"
    ),
    oauth: toggle("oauth", "With --url: send no token, so that the client signs in"),
    dev: toggle(
      "dev",
      "Have the client start create-effect-mcp dev, which reloads on each save. This goes in your user settings"
    ),
    name: text("name", "The server's name in the client (default: the package's)"),
    print: toggle("print", "Print the entry and write nothing"),
    remove: toggle("remove", "Remove the entry"),
    force: toggle("force", "Replace or remove another server's entry of the same name"),
    dryRun,
    json
  },
  (flags) =>
    report(
      flags,
      Effect.gen(function* () {
        const project = yield* openProject()
        return yield* connectClient(project, { ...flags, client: yield* chooseClient(flags) })
      })
    )
).pipe(
  Command.withDescription("Add the server to a client's configuration"),
  Command.withExamples([
    {
      command: "create-effect-mcp connect claude-code",
      description: "Write .mcp.json in the project"
    },
    {
      command: "create-effect-mcp connect codex --scope user --env API_KEY",
      description: "For every folder, handing on a variable"
    },
    {
      command: "create-effect-mcp connect gemini --url https://notes.example.com/mcp",
      description: "A deployed server"
    }
  ])
)
