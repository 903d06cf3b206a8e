// jsonc-parser's own `modify` reformats the neighbouring entry, and moves or drops the comments
// beside it. So the edits are placed here, from the library's syntax tree.
import {
  applyEdits,
  createScanner,
  type Edit,
  findNodeAtLocation,
  getNodeValue,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode
} from "jsonc-parser"
import { type Format, lineEnd, withValue } from "./Format.ts"

const treeOf = (text: string): Node | undefined => {
  const errors: Array<ParseError> = []
  // A space for the byte order mark keeps every offset right.
  const tree = parseTree(text.replace(/^\ufeff/, " "), errors, {
    allowTrailingComma: true,
    allowEmptyContent: true
  })
  const [first] = errors
  if (first === undefined) return tree
  throw new SyntaxError(
    `${printParseErrorCode(first.error)} on line ${text.slice(0, first.offset).split("\n").length}`
  )
}

const endOf = (node: Node) => node.offset + node.length

const lineBefore = (text: string, offset: number) =>
  text.slice(text.lastIndexOf("\n", offset - 1) + 1, offset)

const indentAt = (text: string, offset: number) =>
  /^[ \t]*/.exec(lineBefore(text, offset))?.[0] ?? ""

const indentUnit = (text: string) => /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  "

const print = (text: string, value: unknown, indent: string) =>
  JSON.stringify(value, null, indentUnit(text)).replaceAll("\n", lineEnd(text) + indent)

const commaAfter = (text: string, node: Node): number | undefined => {
  const scanner = createScanner(text, true)
  scanner.setPosition(endOf(node))
  scanner.scan()
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined
}

const insert = (text: string, object: Node, key: string, value: unknown): Array<Edit> => {
  const last = object.children?.at(-1)
  const close = endOf(object) - 1
  const offset = text.slice(0, close).trimEnd().length
  const trailingComma = last !== undefined && commaAfter(text, last) !== undefined
  const comma = last && !trailingComma ? [{ offset: endOf(last), length: 0, content: "," }] : []
  const closesOnOwnLine = text.slice(offset, close).includes("\n")
  if (last && !closesOnOwnLine) {
    return [
      ...comma,
      {
        offset,
        length: 0,
        content: `${JSON.stringify(key)}:${JSON.stringify(value)}${trailingComma ? "," : ""}`
      }
    ]
  }
  const outer = indentAt(text, object.offset)
  const indent = last ? indentAt(text, last.offset) : outer + indentUnit(text)
  const property = `${lineEnd(text)}${indent}${JSON.stringify(key)}: ${print(text, value, indent)}`
  const after = (trailingComma ? "," : "") + (closesOnOwnLine ? "" : lineEnd(text) + outer)
  // Spaces at the end of a line comment belong to the comment.
  const lineBreak = closesOnOwnLine ? offset + text.slice(offset).search(/\r?\n/) : offset
  return [...comma, { offset: lineBreak, length: 0, content: property + after }]
}

const remove = (text: string, property: Node): Array<Edit> => {
  const siblings = property.parent?.children ?? []
  const previous = siblings[siblings.indexOf(property) - 1]
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous))
  const before = lineBefore(text, property.offset)
  const fillsLines = before.trim() === "" && /^,?[ \t]*\r?\n/.test(text.slice(endOf(property)))
  const lineBreak = text[property.offset - before.length - 2] === "\r" ? 2 : 1
  const offset = fillsLines ? property.offset - before.length - lineBreak : property.offset
  return [
    { offset, length: endOf(property) - offset, content: "" },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: "" }])
  ]
}

const set: Format["set"] = (text, path, value) => {
  const tree = treeOf(text)
  if (tree === undefined) {
    return set(`${text}${text.trim() === "" ? "" : lineEnd(text)}{}${lineEnd(text)}`, path, value)
  }
  const node = findNodeAtLocation(tree, [...path])
  if (node?.parent && value === undefined) return applyEdits(text, remove(text, node.parent))
  if (node) {
    const content = print(text, value, indentAt(text, node.offset))
    return applyEdits(text, [{ offset: node.offset, length: node.length, content }])
  }
  const parent = findNodeAtLocation(tree, path.slice(0, -1))
  return parent?.type === "object"
    ? applyEdits(text, insert(text, parent, path.at(-1) ?? "", value))
    : set(text, path.slice(0, -1), withValue({}, path.slice(-1), value))
}

/** JSON, with the comments and trailing commas that several clients allow. */
export const json: Format = {
  parse: (text) => {
    const tree = treeOf(text)
    return tree === undefined ? {} : getNodeValue(tree)
  },
  set
}
