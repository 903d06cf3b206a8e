/** The contents of a page's fenced blocks in one language. */
export const codeBlocks = (markdown: string, language: string): Array<string> =>
  [...markdown.matchAll(/^```(\w*).*\n([^]*?)^```$/gm)].flatMap(([, tag, code]) =>
    tag === language ? [code ?? ""] : []
  )
