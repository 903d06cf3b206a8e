/** A call as the source of a request, and as the request that this source makes of an input. */
import { Codegen, Predicate, type Schema } from "effect"
import * as Body from "../../kit/openapi/Body.ts"
import * as Parameter from "../../kit/openapi/Parameter.ts"
import type { Request } from "../../kit/openapi/Request.ts"
import { printAccess, printValue } from "../../schema/source.ts"
import type { Call } from "../api.ts"
import type { Input } from "../inputs.ts"

const groups = { pathValues: "path", query: "query", headers: "header", cookies: "cookie" } as const

const isStyled = (input: Input) => !input.isJson && Object.keys(input.style).length > 0

/** The request's groups of parameters that are not empty. */
const groupsOf = (call: Call) =>
  Object.entries(groups)
    .map(([key, place]) => [key, call.inputs.filter((input) => input.in === place)] as const)
    .filter(([, inputs]) => inputs.length > 0)

const settingsOf = ({ accept, server, security }: Call) =>
  Object.entries({ accept, server, security }).filter(([, value]) => value !== undefined)

const print = (value: unknown) => printValue(value as Schema.Json)

const printInput = (input: Input): string => {
  const value = printAccess("input", input.name)
  if (input.isJson) return `Parameter.json(${value})`
  return isStyled(input) ? `Parameter.styled(${value}, ${print(input.style)})` : value
}

/** An expression over `input`, and the names that it takes from `#kit/openapi`. */
export const printRequest = (call: Call): { code: string; names: Array<string> } => {
  const { body, inputs, method, path } = call
  const fields = [
    `method: ${print(method)}`,
    `path: ${print(path)}`,
    ...groupsOf(call).map(([key, members]) => {
      const entries = members.map(
        (each) => `${Codegen.propertyKey(each.wireName)}: ${printInput(each)}`
      )
      return `${key}: { ${entries.join(", ")} }`
    }),
    ...(body
      ? [`body: Body.${body.encoder}(${["input.body", ...body.options.map(print)].join(", ")})`]
      : []),
    ...settingsOf(call).map(([key, value]) => `${key}: ${print(value)}`)
  ]
  return {
    code: `{ ${fields.join(", ")} }`,
    names: [
      ...(body ? ["Body"] : []),
      ...(inputs.some((input) => input.isJson || isStyled(input)) ? ["Parameter"] : [])
    ]
  }
}

export const evaluateRequest = (call: Call, input: Schema.JsonObject): Request => {
  const { body, method, path } = call
  const valueOf = (each: Input) =>
    each.isJson ? Parameter.json(input[each.name]) : Parameter.styled(input[each.name], each.style)
  const encode = body && (Body[body.encoder] as (...args: Array<unknown>) => Body.Body)
  return {
    method,
    path,
    ...Object.fromEntries(
      groupsOf(call).map(([key, members]) => [
        key,
        Object.fromEntries(members.map((each) => [each.wireName, valueOf(each)]))
      ])
    ),
    ...(Predicate.isFunction(encode) && { body: encode(input.body, ...(body?.options ?? [])) }),
    ...Object.fromEntries(settingsOf(call))
  }
}
