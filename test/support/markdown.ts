/** The contents of a page's fenced blocks in one language. */
export const codeBlocks = (markdown: string, language: string): Array<string> =>
  [...markdown.matchAll(/^```(\w*).*\n([^]*?)^```$/gm)].flatMap(([, tag, code]) =>
    tag === language ? [code ?? ""] : []
  )

/** The blocks that name their file, as in `ts file=src/a.ts`, by that path. */
export const fileBlocks = (markdown: string): Map<string, string> =>
  new Map(
    [...markdown.matchAll(/^```\w+ file=(\S+)\n([^]*?)^```$/gm)].map(([, path = "", code = ""]) => [
      path,
      code
    ])
  )
