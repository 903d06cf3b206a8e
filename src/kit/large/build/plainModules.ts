/** Recognises the files that only declare a tool or some schemas, and so can run later. */
import type { ESTree } from "rolldown/utils"

type Node = ESTree.Node

const isInert = (node: Node | null): boolean =>
  node?.type === "ExportNamedDeclaration"
    ? isInert(node.declaration)
    : ["ImportDeclaration", "TSTypeAliasDeclaration", "TSInterfaceDeclaration"].includes(
        node?.type ?? ""
      )

/** Whether there is an `await` outside every function. */
export const hasOuterAwait = (node: unknown): boolean => {
  if (typeof node !== "object" || node === null) return false
  const type = "type" in node ? String(node.type) : ""
  return (
    type === "AwaitExpression" ||
    (!type.includes("Function") && Object.values(node).some(hasOuterAwait))
  )
}

/** The values that a file imports by name. */
export const importsOf = ({ body }: ESTree.Program) =>
  body.flatMap((node) =>
    node.type === "ImportDeclaration"
      ? node.specifiers.map((specifier) => ({
          source: node.source.value,
          local: specifier.local.name,
          imported: specifier.type === "ImportSpecifier" ? nameOf(specifier.imported) : ""
        }))
      : []
  )

/** A statement that declares one constant. What stands before its value goes from `from` to `to`. */
const constantOf = (statement: Node | undefined) => {
  const isExported = statement?.type === "ExportNamedDeclaration"
  const node = isExported ? statement.declaration : statement
  if (statement === undefined || node?.type !== "VariableDeclaration" || node.kind !== "const")
    return undefined
  const [only, ...others] = node.declarations
  if (only?.id.type !== "Identifier" || only.init === null || others.length > 0) return undefined
  return {
    name: only.id.name,
    value: only.init,
    isExported,
    from: statement.start,
    to: only.init.start
  }
}

const textOf = (node: Node | undefined): string | undefined =>
  node?.type === "Literal" && typeof node.value === "string" ? node.value : undefined

/** `a.b` for a member of a name. Any other expression counts as "". */
const nameOf = (node: Node | undefined): string => {
  if (node?.type === "Identifier") return node.name
  return node?.type === "MemberExpression" && !node.computed
    ? `${nameOf(node.object)}.${nameOf(node.property)}`
    : ""
}

const argumentsOf = (node: Node | undefined, callee: RegExp): ReadonlyArray<Node> | undefined =>
  node?.type === "CallExpression" && callee.test(nameOf(node.callee)) ? node.arguments : undefined

/** Splits `first.annotate(a, b).annotate(c, d)` into `first` and the pairs. */
const unchain = (node: Node): { first: Node; annotations: Array<ReadonlyArray<Node>> } => {
  if (
    node.type !== "CallExpression" ||
    node.callee.type !== "MemberExpression" ||
    nameOf(node.callee.property) !== "annotate"
  )
    return { first: node, annotations: [] }
  const { annotations, first } = unchain(node.callee.object)
  return { first, annotations: [...annotations, node.arguments] }
}

/** The name at the start of `a.b(c).d(e)`. */
const rootOf = (node: Node | undefined): string => {
  if (node?.type === "CallExpression") return rootOf(node.callee)
  return node?.type === "MemberExpression" ? rootOf(node.object) : nameOf(node)
}

/** The source of a value that is safe to read at the start: a literal, or a name from Effect or the kit. */
const plainValue = (node: Node | null, program: ESTree.Program): string | undefined => {
  if (node?.type === "Literal") return node.raw ?? undefined
  if (node?.type === "ArrayExpression") {
    const items = node.elements.map((item) => plainValue(item, program))
    return items.includes(undefined) ? undefined : `[${items.join()}]`
  }
  const [name, root] = /^([\w$]+)(?:\.[\w$]+)*$/.exec(nameOf(node ?? undefined)) ?? []
  const from = importsOf(program).find(({ local }) => local === root)?.source ?? ""
  // Strictness changes the JSON Schema.
  return /^(effect|#kit)(\/|$)/.test(from) && name !== "Tool.Strict" ? name : undefined
}

/** The kit refuses other parameters at the start, for which it must see them. */
const isStruct = (node: Node): boolean => {
  const [fields] = argumentsOf(unchain(node).first, /^Schema\.Struct$/) ?? []
  return fields?.type === "ObjectExpression" && fields.properties[0]?.type === "Property"
}

const isPlainOption = (option: ESTree.ObjectPropertyKind): boolean => {
  if (option.type !== "Property" || option.computed) return false
  const key = nameOf(option.key)
  if (key === "description") return textOf(option.value) !== undefined
  return key === "parameters" ? isStruct(option.value) : key === "success" || key === "failure"
}

/** The parts of a file that has one `Tool.make`, and exports its handler with no rules. */
export const toolOf = (program: ESTree.Program) => {
  const { body } = program
  const [first, second, ...others] = body.filter((node) => !isInert(node))
  const [definition, exported] = [constantOf(first), constantOf(second)]
  if (!definition || definition.isExported || !exported?.isExported || others.length > 0)
    return undefined
  const [tool, handle, rules] = argumentsOf(exported.value, /^McpToolkit\.handler$/) ?? []
  const { annotations: chained, first: made } = unchain(definition.value)
  const [title, options] = argumentsOf(made, /^Tool\.make$/) ?? []
  const name = textOf(title)
  const pairs = chained.map((pair) => pair.map((node) => plainValue(node, program)))
  const isPlain =
    body.indexOf(second!) === body.indexOf(first!) + 1 &&
    nameOf(tool) === definition.name &&
    (argumentsOf(handle, /^Effect\.fn(Untraced)?$/) ||
      handle?.type === "ArrowFunctionExpression") &&
    rules === undefined &&
    !pairs.flat().includes(undefined) &&
    options?.type === "ObjectExpression" &&
    options.properties.every(isPlainOption)
  if (!isPlain || name === undefined) return undefined
  const [description, parameters, success] = ["description", "parameters", "success"].map(
    (key) =>
      options.properties.flatMap((it) =>
        it.type === "Property" && nameOf(it.key) === key ? it.value : []
      )[0]
  )
  const annotations = pairs.flatMap(([key, value]) => [`${key}.key`, String(value)])
  return {
    name,
    description: description && { ...description, text: textOf(description) },
    parameters,
    success,
    annotations,
    made,
    definition,
    exported
  }
}

export type PlainTool = NonNullable<ReturnType<typeof toolOf>>

/** The exports of a file that has only schemas and types. */
export const schemasOf = ({ body }: ESTree.Program) => {
  const statements = body.filter((node) => !isInert(node))
  const schemas = statements
    .flatMap((node) => constantOf(node) ?? [])
    .filter(({ isExported, value }) => isExported && /^(Schema|Format)$/.test(rootOf(value)))
  return schemas.length > 0 && schemas.length === statements.length ? schemas : undefined
}
