/** The parameters of each tool as Effect Schema source. */
import { Struct } from "effect"
import { type Printed, printSchemas } from "../../schema/print.ts"
import type { Api, Call } from "../api.ts"
import { ownSchemas } from "../body.ts"

const inputsOf = ({ body, inputs }: Call) => [
  ...inputs,
  ...(body ? [{ ...body, name: "body" }] : [])
]

const inputSchema = (call: Call, isUnusable: (input: string) => boolean) => ({
  type: "object",
  properties: Object.fromEntries(
    inputsOf(call).map(({ name, schema }) => [
      name,
      isUnusable(name) ? Struct.pick(schema, ["type", "description"]) : schema
    ])
  ),
  required: inputsOf(call).flatMap(({ name, required }) => (required ? name : [])),
  additionalProperties: false
})

export const printInputs = (
  api: Api,
  calls: ReadonlyArray<{ readonly name: string; readonly call: Call }>,
  reserved: ReadonlyArray<string>
): Printed => {
  const print = (isUnusable: (tool: number, input: string) => boolean) =>
    printSchemas(
      calls.map(({ call, name }, index) => ({
        schema: inputSchema(call, (input) => isUnusable(index, input)),
        at: name
      })),
      {
        document: { ...api.document, ...ownSchemas },
        // The API applies its own defaults: one filled into a PATCH would overwrite data.
        fillDefaults: false,
        // APIs take more than their formats promise, such as a date for a date-time.
        checkFormats: false,
        omitReadOnly: true,
        reserved
      }
    )
  const first = print(() => false)
  // The printer drops a key whose schema takes no value, such as `enum: []`. That is a slip in the description.
  const dropped = calls.map(({ call }, index) => {
    const keys = new Set(first.schemas[index]?.keys)
    return inputsOf(call).flatMap(({ name }) => (keys.has(name) ? [] : name))
  })
  const loosened = calls.flatMap(({ name }, index) =>
    (dropped[index] ?? []).map((input) => ({
      at: `${name}/properties/${input}`,
      keyword: "schema",
      reason: "no value fits it, so only its type is checked"
    }))
  )
  if (loosened.length === 0) return first
  const second = print((index, input) => dropped[index]?.includes(input) ?? false)
  return { ...second, loosened: [...second.loosened, ...loosened] }
}
