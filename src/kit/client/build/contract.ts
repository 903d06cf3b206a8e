/** Writes what a client knows of the tools, as code and as types. It runs during the build. */
import { Codegen, Context, type Schema, String as Str } from "effect"
import { Tool } from "effect/ai"
import { publicMembers } from "../../internal/encoding.ts"
import { Deferral, elementOf } from "../../internal/seams.ts"
import { OptOut } from "../../ToolCall.ts"
import type { Tools } from "../../ToolClient.ts"
import { DECLARATIONS, NAMES, NO_WATCH, WATCH } from "./declarations.ts"
import { shapesOf } from "./shapes.ts"

export interface Contract {
  /** A module that exports `tools` and `watch`. Its imports start from kit/. */
  readonly code: string
  /** The classes that it exports, for failures with public fields. */
  readonly failures: ReadonlyArray<string>
  readonly types: string
}

interface EventSchemas {
  readonly name: string
  readonly description: string
  readonly parameters: Schema.Constraint
  readonly payload: Schema.Constraint
}

const { literal, propertyKey } = Codegen

const IMPORTS = `import * as $Schema from "effect/Schema"
import * as $Tool from "effect/ai/Tool"
import { publicFields as $publicFields } from "./ToolFailure.ts"`

const TASK_IMPORTS = `import { Deferral as $Deferral } from "./internal/seams.ts"
import { deferral as $deferral } from "./tasks/follow.ts"`

const WATCH_IMPORTS = `import { byName as $byName } from "./events/watch/byName.ts"`

/** The schemas as declarations. The names are the same in the code and in the types. */
const declare = (
  wanted: ReadonlyArray<readonly [string, Schema.Constraint]>,
  classes: ReadonlyArray<string>
) => {
  const { references, representations } = shapesOf(wanted.map(([, schema]) => schema))
  const roots = Object.fromEntries(representations.map((it, index) => [wanted[index]?.[0], it]))
  const print = (typeOnly: boolean) => {
    const module = new Codegen.Module([...NAMES, ...classes])
    const bindings = module.addSchemas(roots, { references, typeOnly })
    return { bindings, text: module.print() }
  }
  const { bindings, text } = print(false)
  return { code: text, types: print(true).text, nameOf: (name: string) => bindings.get(name)?.name }
}

/** An identifier like `text` that is not yet taken. */
const namer = () => {
  const module = new Codegen.Module(NAMES)
  return (text: string): string => module.declare(text).name
}

export const contractOf = (
  index: Tools,
  eventIndex: Readonly<Record<string, EventSchemas>>
): Contract => {
  const free = namer()
  const tools = Object.entries(index)
    .filter(([, { tool }]) => !Context.get(tool.annotations, OptOut).includes("rest"))
    .map(([key, { tool }]) => ({
      name: key,
      tool,
      input: free(`${Str.capitalize(key)}Input`),
      result: free(`${Str.capitalize(key)}Result`),
      element: elementOf(tool),
      members: publicMembers(tool),
      isTask: Context.get(tool.annotations, Deferral) !== undefined
    }))
  // A tool that is exported as `watch` keeps that name.
  const events = Object.entries("watch" in index ? {} : eventIndex).map(([key, event]) => ({
    event,
    input: free(`${Str.capitalize(key)}Input`),
    payload: free(`${Str.capitalize(key)}Payload`)
  }))
  const members = new Map(tools.flatMap((it) => it.members).map((it) => [it.schema, it]))
  const failures = new Map(
    [...members].map(([schema, { fields, tag }]) => {
      const name = free(String(tag))
      return [schema, { name, tag: literal(String(tag)), fields, own: free(`${name}Fields`) }]
    })
  )
  const classes = [...failures.values()]
  const { code, nameOf, types } = declare(
    [
      ...tools.flatMap(({ element, input, result, tool }) => [
        [input, tool.parametersSchema] as const,
        [result, element ?? tool.successSchema] as const
      ]),
      ...events.flatMap(({ event, input, payload }) => [
        [input, event.parameters] as const,
        [payload, event.payload] as const
      ]),
      ...classes.map(({ fields, own }) => [own, fields] as const)
    ],
    classes.map(({ name }) => name)
  )

  type Entry = (typeof tools)[number]
  const classesOf = (entry: Entry) => entry.members.map(({ schema }) => failures.get(schema)?.name)
  const toolCode = (entry: Entry): string => {
    const result = nameOf(entry.result)
    const success = entry.element ? `{ "~element": ${result} }` : result
    const options = `parameters: ${nameOf(entry.input)}, success: ${success}, failure: $Schema.Union([${classesOf(entry)}])`
    const task = entry.isTask ? ".annotate($Deferral, $deferral)" : ""
    return `[${literal(entry.name)}]: { tool: $Tool.make(${literal(entry.tool.name)}, { ${options} })${task} },`
  }
  const methodType = (entry: Entry): string => {
    const failure = classesOf(entry).join(" | ") || "never"
    const parts = `input: ${nameOf(entry.input)}; result: ${nameOf(entry.result)}; failure: ${failure}; streams: ${entry.element !== undefined}`
    const description = Tool.getDescription(entry.tool)
    return `${description ? Codegen.docComment(description) : ""}\n${propertyKey(entry.name)}: { ${parts} }`
  }
  const eventsCode = events.map(
    ({ event, input, payload }) =>
      `{ name: ${literal(event.name)}, parameters: ${nameOf(input)}, payload: ${nameOf(payload)} }`
  )
  const eventTypes = events.map(
    ({ event, input, payload }) =>
      `${Codegen.docComment(event.description)}\n${propertyKey(event.name)}: { input: ${nameOf(input)}; payload: ${nameOf(payload)} }`
  )
  const hasEvents = events.length > 0

  return {
    failures: classes.map(({ name }) => name),
    code: [
      IMPORTS,
      tools.some(({ isTask }) => isTask) ? TASK_IMPORTS : "",
      hasEvents ? WATCH_IMPORTS : "",
      code,
      ...classes.map(
        ({ name, own, tag }) =>
          `export class ${name} extends $Schema.TaggedError()(${tag}, { message: $Schema.String, ...$publicFields(${nameOf(own)}.fields) }) {}`
      ),
      `export const watch = ${hasEvents ? `$byName([${eventsCode}])` : "undefined"}`,
      `export const tools = {\n${tools.map(toolCode).join("\n")}\n}`
    ].join("\n"),
    types: [
      types,
      ...classes.map(
        ({ name, own, tag }) =>
          `export interface ${name} extends ${nameOf(own)} {}\nexport declare class ${name} extends Error { readonly _tag: ${tag} }`
      ),
      `interface Tools {\n${tools.map(methodType).join("\n")}\n}`,
      hasEvents ? `interface Events {\n${eventTypes.join("\n")}\n}\n\n${WATCH}` : NO_WATCH,
      DECLARATIONS
    ].join("\n\n")
  }
}
