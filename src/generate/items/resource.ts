import { Codegen, Effect } from "effect"
import * as UriTemplate from "../../kit/internal/UriTemplate.ts"
import * as Plan from "../../plan/Plan.ts"
import { printImports, printValue } from "../../schema/source.ts"
import { UserError } from "../../UserError.ts"
import { render } from "../templates.ts"
import { type Item, itemPaths, specifierFor } from "./Item.ts"
import type { Spellings } from "./names.ts"
import { type UsedService, usedServices } from "./usedServices.ts"

export interface ResourceFile {
  /** From the project's root. */
  readonly path: string
  readonly isText: boolean
  readonly mimeType: string
  /** The content of a file from outside the project, to be copied to `path`. */
  readonly copy: Uint8Array | undefined
}

export interface ResourceOptions {
  readonly name: Spellings
  readonly description: string | undefined
  readonly uri: string | undefined
  readonly mimeType: string | undefined
  readonly file: ResourceFile | undefined
  readonly scopes?: ReadonlyArray<string>
  readonly services: ReadonlyArray<UsedService>
}

const parseUri = Effect.fnUntraced(function* (typed: string) {
  const uri = typed.trim().replace(/\{[^{}]*\}/g, (expression) => expression.replace(/\s/g, ""))
  const refuse = (reason: string) =>
    new UserError({
      message: `Cannot serve the URI ${JSON.stringify(typed)}: ${reason}.`,
      fix: "Write it like notes://all, notes://{id} or notes://files/{+path}."
    })
  if (!/^[a-z][a-z\d+.-]*:./i.test(uri)) return yield* refuse("it must start with a scheme")
  if (/[\s\p{Cc}"<>\\^`|]/u.test(uri))
    return yield* refuse('spaces and the characters "<>\\^`| must be percent-encoded')
  const template = UriTemplate.parse(uri)
  if (template === undefined) {
    return yield* refuse(
      "use {name} and at most one {+name}, each name once and of letters, digits and _ only, with text between them"
    )
  }
  if (template.variables.includes("__proto__"))
    return yield* refuse("JavaScript clients lose a variable named __proto__")
  return { uri, template }
})

const parseMimeType = (typed: string): Effect.Effect<string, UserError> =>
  /^[\w!#$&^.+-]+\/[\w!#$&^.+-]+(?:\s*;[ -~]+)?$/.test(typed.trim())
    ? Effect.succeed(typed.trim().replace(/^[^;]+/, (type) => type.toLowerCase()))
    : Effect.fail(
        new UserError({
          message: `${JSON.stringify(typed)} is not a MIME type.`,
          fix: "Write it like text/markdown or application/json."
        })
      )

const templateData = (uri: string, { variables }: UriTemplate.UriTemplate) => {
  const fill = (segment: string, path: string) =>
    uri.replace(/\{(\+?)\w+\}/g, (_, plus) => (plus ? path : segment))
  const sample = fill("1", "docs/2")
  return {
    firstKey: Codegen.propertyKey(variables[0] ?? ""),
    sample: Codegen.literal(sample),
    escaping: Codegen.literal(fill("..%2F1", "../2"))
  }
}

const fileData = ({ isText, path }: ResourceFile, source: string) => ({
  isText,
  path: Codegen.literal(path),
  specifier: Codegen.literal(`${isText ? "text" : "bytes"}:${specifierFor(source, path)}`)
})

const placeholderData = (mimeType: string, source: string) => {
  const text = `Write the content in ${source}.`
  return {
    text: Codegen.literal(/[/+]json\b/.test(mimeType) ? JSON.stringify({ todo: text }) : text)
  }
}

export const resourceItem = Effect.fnUntraced(function* (
  options: ResourceOptions
): Effect.fn.Return<Item, UserError> {
  const { file, name, scopes = [] } = options
  const { template, uri } = yield* parseUri(options.uri ?? `resource://${name.kebab}`)
  const mimeType = yield* parseMimeType(options.mimeType ?? file?.mimeType ?? "text/plain")
  const isTemplate = template.variables.length > 0
  if (isTemplate && file !== undefined) {
    return yield* new UserError({
      message: `--file serves one file, but ${uri} has variables.`,
      fix: "Leave out --file, or give a URI without braces."
    })
  }

  const { source } = itemPaths("resource", name.snake)
  const [form, particulars] = isTemplate
    ? ["resource-template", templateData(uri, template)]
    : file
      ? ["resource-file", fileData(file, source)]
      : ["resource", placeholderData(mimeType, source)]
  const used = usedServices(options.services, source)
  const data = {
    ...particulars,
    imports: printImports({ effect: ["Effect"], "#kit": ["McpResource"] }, used.imports),
    scopes: scopes.length > 0 && printValue(scopes),
    services: used.lines,
    exportName: name.camel,
    binding: name.camel === "file" ? "content" : "file",
    name: Codegen.literal(name.snake),
    uri: Codegen.literal(uri),
    description: Codegen.literal(options.description ?? name.sentence),
    mimeType: Codegen.literal(mimeType)
  }
  return {
    kind: "resource",
    name: name.snake,
    exportName: name.camel,
    uri,
    source: render(`items/${form}.ts.hbs`, data),
    test: render(`items/${form}.test.ts.hbs`, data),
    assets: file?.copy && [Plan.write(file.path, file.copy, { track: "generated" })],
    notes: file?.copy && [`The file was copied to ${file.path}: the server serves that copy.`]
  }
})
