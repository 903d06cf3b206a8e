/** Whether a client passed a variable such as `${workspaceFolder}` on without filling it in. */
export const isUnsubstituted = (value: string): boolean => /\$\{[^}]*\}/.test(value)

/**
 * The folder that a client means the server to work in: the first usable argument, then the first
 * usable variable of `keys`, then `cwd`. Desktop clients start servers in `/`, so `cwd` comes last.
 */
export const projectDir = (options: {
  /** Positional arguments only. */
  readonly argv?: ReadonlyArray<string> | undefined
  readonly env: Readonly<Record<string, string | undefined>>
  readonly keys: ReadonlyArray<string>
  readonly cwd: string
}): string =>
  [...(options.argv ?? []), ...options.keys.map((key) => options.env[key] ?? "")]
    .map((candidate) => candidate.trim())
    .find((candidate) => candidate !== "" && !isUnsubstituted(candidate)) ?? options.cwd
