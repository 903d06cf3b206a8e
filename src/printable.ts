import { stripVTControlCharacters } from "node:util"

/** A server's text without what would drive a terminal, or that XML cannot hold. */
export const printable = (text: string): string =>
  stripVTControlCharacters(text)
    .replaceAll("\r\n", "\n")
    .replace(/(?![\n\t])[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd")
