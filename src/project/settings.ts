import * as Plan from "../plan/Plan.ts"

export const ENV_EXAMPLE = ".env.example"

/** An environment variable that the server reads. */
export interface Setting {
  readonly name: string
  /** One line. */
  readonly description: string
  readonly default?: string | undefined
}

/** Appends lines to a text file, with that file's line ends. */
export const appendLines = (text: string, lines: ReadonlyArray<string>): string => {
  const lineEnd = text.includes("\r\n") ? "\r\n" : "\n"
  const start = text === "" || text.endsWith("\n") ? text : text + lineEnd
  return start + lines.map((line) => line + lineEnd).join("")
}

/** Lists in `.env.example` the settings that it lacks, each under its description. */
export const addSettings = (settings: ReadonlyArray<Setting>): Plan.Edit =>
  Plan.edit(ENV_EXAMPLE, (text = "") =>
    settings
      .filter(
        ({ name }) => !new RegExp(`^\\uFEFF?[#\\s]*(export\\s+)?${name}\\s*=`, "m").test(text)
      )
      .reduce(
        (edited, setting) =>
          appendLines(edited, [
            ...(edited === "" ? [] : [""]),
            `# ${setting.description.replace(/\s+/g, " ")}`,
            `${setting.name}=${setting.default ?? ""}`
          ]),
        text
      )
  )
