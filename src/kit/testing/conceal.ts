/** Shorter values, such as "1" or "info", would match text that has nothing to do with them. */
const SHORTEST = 8

/** Shows each of these variables' values as `<NAME>`. */
export const conceal = (text: string, variables: Readonly<Record<string, string>> = {}): string =>
  Object.entries(variables)
    .filter(([, value]) => value.length >= SHORTEST)
    .toSorted(([, a], [, b]) => b.length - a.length)
    .reduce((shown, [name, value]) => shown.replaceAll(value, () => `<${name}>`), text)
