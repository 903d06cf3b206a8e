/** The part of cross-spawn that execa uses too. The package has no types for it. */
declare module "cross-spawn" {
  export const _parse: (
    command: string,
    args: ReadonlyArray<string>,
    options: { readonly cwd: string | undefined; readonly env: NodeJS.ProcessEnv }
  ) => {
    readonly command: string
    readonly args: ReadonlyArray<string>
    /** The program that was found. Only on Windows is it looked for. */
    readonly file: string | undefined
    readonly options: { readonly windowsVerbatimArguments?: boolean }
  }
}
