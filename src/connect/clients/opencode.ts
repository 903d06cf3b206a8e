import { list } from "../../kit/internal/json.ts"
import { bearerHeader, type Client, envReferences, pathOn, xdgConfig } from "../Client.ts"

const reference = (name: string) => `{env:${name}}`

export const opencode: Client = {
  label: "opencode",
  program: "opencode",
  format: "json",
  key: "mcp",
  userFile: (host) => pathOn(host, xdgConfig(host), "opencode", "opencode.json"),
  project: { file: "opencode.json", root: "", startsInSubfolders: true },
  takesJsonc: true,
  fields: { type: "local" },
  forward: envReferences(reference),
  http: { address: (url) => ({ type: "remote", url }), token: bearerHeader(reference) },
  spelling: {
    read: ({ command, environment, ...rest }) => {
      const [program, ...args] = list(command)
      return {
        ...rest,
        command: program,
        args,
        ...(environment !== undefined && { env: environment })
      }
    },
    write: ({ args, command, env, ...rest }) => ({
      ...rest,
      command: [command, ...list(args)],
      ...(env !== undefined && { environment: env })
    })
  },
  variable: /\{(env|file):/,
  next: "Check the server with: opencode mcp list"
}
