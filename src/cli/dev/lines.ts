import type { DevEvent } from "../../dev/DevEvent.ts"
import { INSPECTOR } from "../../generate/versions.ts"
import { commandLine } from "../../project/process/shell.ts"
import type { Project } from "../../project/Project.ts"
import { printable } from "../../printable.ts"
import { bold, dim, duration, green, indent, oneLine, red, yellow } from "../terminal/style.ts"

const size = (bytes: number): string =>
  bytes < 1000 ? `${bytes} B` : `${(bytes / 1000).toFixed(1)} kB`

const cause = ([first, ...others]: ReadonlyArray<string>): string =>
  oneLine(`${first}${others.length > 0 ? ` and ${others.length} more` : ""}`)

export const stdioHelp = ({ name, root }: Project, inspects: boolean): string => {
  const self = [process.execPath, process.argv[1] ?? "", "dev", root]
  return [
    `${bold(name)} reloads on each save. A client starts its own server, whose calls show here.`,
    "",
    "  Attach a client:   create-effect-mcp connect CLIENT --dev",
    `  Or the Inspector:  ${commandLine(["npx", INSPECTOR, ...self])}`,
    ...(inspects
      ? ["", "To debug a client's calls, add --inspect to its entry, or use --http."]
      : []),
    ""
  ].join("\n")
}

export const eventText = (event: DevEvent): string => {
  switch (event.type) {
    case "listening":
      return [
        `Serving ${bold(event.url)}, and reloading on each save.`,
        "",
        `  Attach a client:   create-effect-mcp connect CLIENT --url ${event.url}`,
        `  Or the Inspector:  npx ${INSPECTOR} --transport http --server-url ${event.url}`,
        "",
        "If .env has MCP_AUTH_TOKEN, send it in the header Authorization: Bearer TOKEN.",
        ""
      ].join("\n")
    case "ready":
      return event.changed.length === 0
        ? `${green("Ready")} in ${duration(event.millis)}`
        : `${green("Reloaded")} in ${duration(event.millis)}  ${dim(cause(event.changed))}`
    case "fault":
      return `${red("Failed:")} ${printable(event.message)}`
    case "types":
      return event.errors === ""
        ? `${green("The type errors are fixed.")}`
        : `${yellow("Type errors")}, which do not stop the server:\n${indent(printable(event.errors))}`
    case "log":
      return printable(event.text)
    case "call": {
      const figures = dim(`${duration(event.millis)}  ${size(event.bytes)}`)
      return `${event.ok ? green("ok   ") : red("error")} ${oneLine(event.name)}  ${figures}`
    }
  }
}
