/** All that `add-table` writes for a table, except its migration. */
import { Codegen } from "effect"
import * as Plan from "../../plan/Plan.ts"
import { printAccess, printValue } from "../../schema/source.ts"
import { type Item, itemPaths } from "../items/Item.ts"
import { freeName } from "../items/names.ts"
import { type Hints, toolItem } from "../items/tool.ts"
import { render } from "../templates.ts"
import { exampleChange, exampleInput, exampleRow } from "./examples.ts"
import { filtersOf, searched } from "./filters.ts"
import {
  type Column,
  examplePath,
  inWords,
  keyOf,
  type TableModel,
  type TableNames
} from "./model.ts"
import { modelSource } from "./schemas.ts"

export interface TableOptions {
  readonly isReadOnly: boolean
  readonly hasStandIn: boolean
  readonly readScopes: ReadonlyArray<string>
  readonly writeScopes: ReadonlyArray<string>
}

type Action = keyof TableNames["tools"]

const asText = ({ field, schema }: Column): string =>
  schema["type"] === "string" ? `row.${field}` : `String(row.${field})`

/** A key as the variables of a URI give it. One that is no key finds no row. */
const keyFromUri = (keys: ReadonlyArray<Column>): string =>
  keys.every(({ schema }) => schema["type"] === "string" && !("enum" in schema))
    ? "key"
    : `{ ${keys
        .map(({ field, schema, type }) => {
          if (type === "number") return `${field}: Number(key.${field})`
          if (type === "boolean") return `${field}: key.${field} === "true"`
          const labels = (schema["enum"] as ReadonlyArray<string> | undefined)?.map(Codegen.literal)
          return `${field}: key.${field}${labels ? ` as ${labels.join(" | ")}` : ""}`
        })
        .join(", ")} }`

/** The source of the effect that confines an owned table to its caller's rows. */
const withinOf = ({ isExisting, owner, tenant }: TableModel): string | undefined => {
  if (owner === undefined) return undefined
  // The column of an existing table already holds the application's own ids.
  const byOwner = `${Codegen.propertyKey(owner)}: ${isExisting ? "caller.id" : "Caller.ownerOf(caller)"}`
  if (tenant === undefined) return `Caller.useSync((caller) => ({ ${byOwner} }))`
  return `Caller.useSync((caller) => {
    const tenant = Caller.tenantOf(caller)
    return { ${byOwner}, ...(tenant !== undefined && { ${Codegen.propertyKey(tenant)}: String(tenant) }) }
  })`
}

/** What the templates fill in. */
const templateData = (model: TableModel, options: TableOptions) => {
  const { columns, names } = model
  const keys = keyOf(model)
  const from = (...sources: ReadonlyArray<Column["source"]>) =>
    columns.filter(({ source }) => sources.includes(source))
  // A new table keeps them, since the user's own code has to fill it.
  const canWrite = !(model.isExisting && options.isReadOnly)
  const stamps = from("createdAt", "updatedAt")
  const searchedFields = searched(model).map(({ field }) => field)
  const base = `db://${names.many.kebab}`
  const label = searched(model).find((it) => /^(title|name)$/i.test(it.field) && !it.isNullable)
  return {
    canWrite,
    tools: names.tools,
    one: inWords(names.one),
    many: inWords(names.many),
    snake: names.one.snake,
    file: names.one.kebab,
    row: names.row,
    table: `${names.many.camel}Table`,
    service: names.service.pascal,
    serviceFile: names.service.kebab,
    resource: freeName(names.one.camel, "Resource", ["firstPage"]),
    within: withinOf(model),
    usesTable: canWrite && from("newId", "createdAt", "updatedAt").length > 0,
    stampsNew: stamps.length > 0,
    created: [
      ...from("newId").map(({ field }) => `${field}: Table.newId()`),
      ...stamps.map(({ field }) => `${field}: now`)
    ].join(", "),
    updated: from("updatedAt")
      .map(({ field }) => `${field}: yield* Table.now`)
      .join(", "),
    restamped: from("updatedAt").map(({ field }) => field),
    conditions: [
      ...filtersOf(model).map(
        ({ column, parameter, test }) =>
          `rows.${test}(${Codegen.literal(column.field)}, ${printAccess("query", parameter)})`
      ),
      ...(searchedFields.length > 0
        ? [`rows.contains(${printValue(searchedFields)}, query.search)`]
        : [])
    ].join(", "),
    isSearched: searchedFields.length > 0,
    scopes: options.readScopes.length > 0 && printValue(options.readScopes),
    uriTemplate: [base, ...keys.map(({ field }) => `{${field}}`)].join("/"),
    uri: `\`${[base, ...keys.map(({ field }) => `\${encodeURIComponent(row.${field})}`)].join("/")}\``,
    label: label && `row.${label.field}`,
    completed: keys.length === 1 && { field: keys[0]!.field, value: asText(keys[0]!) },
    keyFromUri: keyFromUri(keys),
    keyOfRow: keys.map(({ field }) => `${field}: row.${field}`).join(", "),
    example: printValue(canWrite ? exampleInput(model) : exampleRow(model)),
    change: printValue(exampleChange(model))
  }
}

interface ToolFacts {
  readonly description: string
  readonly parameters: string
  readonly hints: Hints
}

const toolFacts = (model: TableModel): Readonly<Record<Action, ToolFacts>> => {
  const { row } = model.names
  const [one, many] = [inWords(model.names.one), inWords(model.names.many)]
  const key = keyOf(model)
    .map(({ field }) => field)
    .join(" and ")
  const order = model.isExisting ? `by ${key}, highest first` : "newest first"
  const whose = model.owner === undefined ? "" : "the caller's "
  return {
    create: {
      description: `Create one ${one}, and return it.`,
      parameters: `New${row}`,
      hints: { destructive: false }
    },
    get: {
      description: `Get one ${one} by its ${key}.`,
      parameters: `${row}Key`,
      hints: { readOnly: true, idempotent: true }
    },
    update: {
      description: `Change the given fields of one ${one}, and return it. Other fields keep their values.`,
      parameters: `${row}Changes`,
      hints: { destructive: true, idempotent: true }
    },
    delete: {
      description: `Delete one ${one} for good, and return it as it was.`,
      parameters: `${row}Key`,
      hints: { destructive: true, idempotent: true }
    },
    list: {
      description: `List ${whose}${many}, ${order}. Each filter that is given must match. For more, repeat the call with nextCursor as cursor.`,
      parameters: `${row}Query`,
      hints: { readOnly: true, idempotent: true }
    }
  }
}

export const tableItems = (model: TableModel, options: TableOptions): ReadonlyArray<Item> => {
  const { names } = model
  const data = templateData(model, options)
  const testOf = (served: Action | "resource"): string =>
    render("table/served.test.ts.hbs", { ...data, is: { [served]: true } })

  const tools = Object.entries(toolFacts(model))
    .filter(([, { hints }]) => hints.readOnly || !options.isReadOnly)
    .map(([key, { description, hints, parameters }]) => {
      const action = key as Action
      const inModel = (name: string) => ({ [`../tables/${data.file}.ts`]: [name] })
      return toolItem({
        name: names.tools[action],
        description,
        parameters: { code: parameters, imports: inModel(parameters) },
        success:
          action === "list"
            ? {
                code: `Table.Page(${names.row})`,
                imports: { "#kit/database": ["Table"], ...inModel(names.row) }
              }
            : { code: names.row, imports: inModel(names.row) },
        hints: { ...hints, openWorld: false },
        scopes: hints.readOnly ? options.readScopes : options.writeScopes,
        toolsets: [names.many.snake],
        imports: { [`../services/${data.serviceFile}.ts`]: [data.service] },
        handler: {
          input: "input",
          body: `const repository = yield* ${data.service}\nreturn yield* repository.${action}(input)`
        },
        test: testOf(action)
      })
    })

  return [
    {
      kind: "table",
      name: names.one.snake,
      exportName: data.table,
      source: modelSource(model, { canWrite: data.canWrite, hasStandIn: options.hasStandIn }),
      test: "",
      assets: [
        Plan.write(
          examplePath(itemPaths("table", names.one.snake).source),
          render("table/example.ts.hbs", data),
          { track: "generated" }
        )
      ]
    },
    {
      kind: "service",
      name: names.service.snake,
      exportName: data.service,
      source: render("table/repository.ts.hbs", data),
      test: render("table/repository.test.ts.hbs", data)
    },
    {
      kind: "resource",
      name: names.one.snake,
      exportName: data.resource,
      uri: data.uriTemplate,
      source: render("table/resource.ts.hbs", data),
      test: testOf("resource")
    },
    ...tools
  ]
}
