/** What the build puts in place of a tool in a large server. See `build/deferTools.ts`. */
import { Context } from "effect"
import { Tool } from "effect/ai"
import { prebuilt, WHOLE } from "../internal/seams.ts"
import type { Handler } from "../ToolCall.ts"

const later = (key: keyof Tool.Any): PropertyDescriptor => ({
  get(this: { readonly [WHOLE]: () => Handler }) {
    return this[WHOLE]().tool[key]
  },
  // Methods such as `setParameters` assign to a copy of the tool.
  set(this: object, value: unknown) {
    Object.defineProperty(this, key, { value, enumerable: true, writable: true })
  }
})

let prototype: object | undefined

/**
 * A tool that runs `build` when its Effect schemas are first read, or when it is first called. Each
 * annotation is two arguments, its key's name and its value: thousands of small arrays load slowly.
 */
export const deferredTool = (
  name: string,
  description: string | undefined,
  json: string | undefined,
  build: (description: string | undefined, annotations: Context.Context<never>) => Handler,
  ...pairs: ReadonlyArray<unknown>
): Handler => {
  const values = new Map<string, unknown>()
  for (let at = 0; at < pairs.length; at += 2) values.set(String(pairs[at]), pairs[at + 1])
  const annotations = Context.makeUnsafe(values)
  let built: Handler | undefined
  const whole = () => (built ??= build(description, annotations))
  const tool = Object.create(
    (prototype ??= Object.create(Object.getPrototypeOf(Tool.make(name)), {
      parametersSchema: later("parametersSchema"),
      successSchema: later("successSchema"),
      failureSchema: later("failureSchema")
    }))
  )
  tool.id = `effect/ai/Tool/${name}`
  tool.name = name
  tool.description = description
  tool.annotations = annotations
  tool.failureMode = "error"
  tool[WHOLE] = whole
  if (json !== undefined) prebuilt.set(tool, json)
  return { tool, handle: (parameters) => whole().handle(parameters) }
}
