import { Cause, Context, Data, Effect, ErrorReporter, Predicate, Schema, SchemaAST } from "effect"
import { McpSchema, Tool } from "effect/ai"
import * as Access from "./internal/Access.ts"
import { encodeFields, encodeJson } from "./internal/encoding.ts"
import type { Node } from "./internal/json.ts"
import { describeLimits } from "./internal/presentation.ts"
import { isDeferred, prebuiltSchemas } from "./internal/seams.ts"
import * as StrictInput from "./internal/StrictInput.ts"
import { type Call, type Caller, Forbidden, type Rules } from "./Policy.ts"
import * as ToolJsonSchema from "./ToolJsonSchema.ts"

export { Unknown } from "./internal/Access.ts"
export { Forbidden } from "./Policy.ts"

/** A tool with the function that answers it. `R` is the services that the function uses. */
export interface Handler<T extends Tool.Any = Tool.Any, R = unknown> extends Omit<Rules, "scopes"> {
  readonly tool: T
  readonly handle: (parameters: never) => Effect.Effect<unknown, unknown, R>
  /**
   * Takes the place of `handle` and of encoding, as a task does to answer before its work is done.
   * It may fail with any `Failure`.
   */
  readonly respond?: (parameters: never, input: unknown) => Effect.Effect<Success, unknown, unknown>
  /** What the policy takes it for, if that is not its tool. */
  readonly item?: Access.Item
}

/** The scopes that a caller needs: `.annotate(McpToolkit.Scopes, ["notes:write"])`. */
export const Scopes = Context.Reference<ReadonlyArray<string>>("kit/Scopes", {
  defaultValue: () => []
})

/** The groups that `MCP_TOOLSETS` chooses among: `.annotate(McpToolkit.Toolsets, ["notes"])`. */
export const Toolsets = Context.Reference<ReadonlyArray<string>>("kit/Toolsets", {
  defaultValue: () => []
})

/** The surfaces that do not offer a tool: `.annotate(Surface.OptOut, ["mcp", "rest"])`. */
export const OptOut = Context.Reference<ReadonlyArray<"mcp" | "rest" | "rpc" | "cli">>(
  "kit/Surface/OptOut",
  { defaultValue: () => [] }
)

/** How a tool is listed, if not word for word. Calls are still checked against its own schema. */
export interface Listing {
  readonly list: (
    tool: Tool.Any,
    inputSchema: Node
  ) => { readonly description: string | undefined; readonly inputSchema: Node }
  /** Lines for a refusal, which show what the list left out at the places that are wrong. */
  readonly explain: (
    tool: Tool.Any,
    inputSchema: Node,
    ...refused: Parameters<StrictInput.Explain>
  ) => ReadonlyArray<string>
  /** Leaves the paging feature's parameter `fields` out of the list. */
  readonly hidesFields?: boolean
}

/** Lists a tool in fewer tokens. Imported tools have `.annotate(McpToolkit.Listing, compact)`. */
export const Listing = Context.Reference<Listing>("kit/Listing", {
  defaultValue: () => ({
    list: (tool, inputSchema) => {
      const text = Tool.getDescription(tool)
      return { description: text && describeLimits(text, inputSchema), inputSchema }
    },
    explain: () => []
  })
})

/** A failure that the tool declares. Only `message`, `tag` and `fields` may leave the process. */
export class Failed extends Data.TaggedError("Failed")<{
  readonly message: string
  readonly tag: string | undefined
  /** The JSON of its public fields. */
  readonly fields?: Schema.JsonObject | undefined
  readonly error: unknown
}> {}

/** Anything else that went wrong. It has been logged, and says nothing of its cause. */
export class Internal extends Data.TaggedError("Internal") {
  override readonly message = "Tool execution failed due to an internal server error."
}

/** Every way in which a call can fail. Each surface reports these in its own form. */
export type Failure = McpSchema.InvalidParams | Access.Unknown | Forbidden | Failed | Internal

/** The result of a call that succeeded. */
export interface Success {
  /** What the handler returned. */
  readonly value: unknown
  /** Its wire form; `undefined` for a tool without a result. */
  readonly json: unknown
}

/** How the policy sees a call that is not an ordinary call of a tool. */
export interface Options {
  /** What the policy takes the call for, if that is not a tool. */
  readonly item?: Access.Item | undefined
  /** What the server's hook is told. Default `"call"`. */
  readonly action?: Call["action"] | undefined
}

/** The one way into a tool, whichever surface a call came by. */
export interface ToolCall {
  readonly tool: Tool.Any
  /** As served: always an object root. */
  readonly inputSchema: Node
  /** As declared, where a union is still a union. */
  readonly exactSchema: Node
  readonly item: Access.Item
  readonly scopes: ReadonlyArray<string>
  /**
   * Visibility, Effect's middleware, the hook, scopes, decoding, `authorize`, the handler and
   * encoding. The surface provides the server's services.
   */
  readonly run: (input: unknown) => Effect.Effect<Success, Failure, Caller>
  /** `run` from the hook on, for Effect's MCP server, which has done what comes before. */
  readonly runAdmitted: ToolCall["run"]
}

const isInvalidParams = Schema.is(McpSchema.InvalidParams)

const isFailure = (error: unknown): error is Failure =>
  error instanceof Failed || error instanceof Internal || error instanceof Access.Unknown

/** An error without a message is named by its tag, as its other fields may hold secrets. */
const failed = (error: unknown, fields: Failed["fields"]): Failed => {
  const { _tag, message } = Predicate.isObject(error) ? error : { _tag: undefined, message: error }
  const tag = Predicate.isString(_tag) ? _tag : undefined
  const text = Predicate.isString(message) && message !== "" ? message : tag
  return new Failed({ message: text ?? "The tool failed.", tag, fields, error })
}

/** Logs a cause that must not reach the caller. */
export const report = (cause: Cause.Cause<unknown>, subject: string): Effect.Effect<void> =>
  Effect.andThen(Effect.logError(`${subject} failed`, cause), ErrorReporter.report(cause))

/** What the policy needs to know of a tool. */
export const itemOf = (
  { annotations, name }: Pick<Tool.Any, "name" | "annotations">,
  { authorize, visible }: Rules = {}
): Access.Item => ({
  kind: "tool",
  name,
  // Not the annotation's default: a tool that names no scopes gets those of the server.
  scopes: annotations.mapUnsafe.has(Scopes.key) ? Context.get(annotations, Scopes) : undefined,
  toolsets: Context.get(annotations, Toolsets),
  isReadOnly: Context.get(annotations, Tool.Readonly),
  visible,
  authorize
})

const pipeline = (
  handler: Handler,
  item: Access.Item,
  access: Access.Access["Service"],
  action: Call["action"],
  decode: StrictInput.Decoder<unknown, unknown>
) => {
  const { handle, respond, tool } = handler
  const encode = encodeJson(tool.successSchema)
  const hasResult = tool.successSchema.ast._tag !== "Void"
  // A struct such as `{ message }` matches any Error, so only a tagged one counts as declared.
  const isDeclared = (error: unknown): boolean =>
    Schema.is(tool.failureSchema)(error) &&
    (!(error instanceof Error) || Predicate.hasProperty(error, "_tag"))

  const scrub = (cause: Cause.Cause<unknown>) =>
    Effect.andThen(report(cause, `Tool ${tool.name}`), Effect.fail(new Internal()))
  const classify = (cause: Cause.Cause<unknown>): Effect.Effect<never, Failure, unknown> => {
    if (Cause.hasInterruptsOnly(cause)) return Effect.failCause(cause as Cause.Cause<never>)
    if (!Cause.hasDies(cause)) {
      const error = Cause.squash(cause)
      if (error instanceof Forbidden || isInvalidParams(error)) return Effect.fail(error)
      if (respond && isFailure(error)) return Effect.fail(error)
      if (isDeclared(error)) {
        return Effect.matchCauseEffect(encodeFields(tool, error), {
          onSuccess: (fields) => Effect.fail(failed(error, fields)),
          onFailure: scrub
        })
      }
    }
    return scrub(cause)
  }
  const finish = (value: unknown): Effect.Effect<Success, never, unknown> =>
    hasResult
      ? Effect.map(Effect.orDie(encode(value)), (json) => ({ value, json }))
      : Effect.succeed({ value: undefined, json: undefined })

  const answer = respond ?? ((parameters: never) => Effect.flatMap(handle(parameters), finish))

  return (input: unknown) => {
    const work = () =>
      Effect.flatMap(decode(input ?? {}), (parameters) =>
        handler.authorize === undefined
          ? answer(parameters as never, input)
          : Effect.flatMap(Access.authorize(item, parameters), () =>
              answer(parameters as never, input)
            )
      )
    // The handler of an event's operation opens the event's feed, and that has the event's guard.
    const guarded =
      item.kind === "event" ? Effect.suspend(work) : access.guard(item, { action, input }, work)
    return Effect.catchCause(guarded, classify) as Effect.Effect<Success, Failure, Caller>
  }
}

/** A tool that is known to be servable. A large server makes its calls only when it needs them. */
export interface Checked extends Pick<ToolCall, "tool" | "item"> {
  readonly make: () => ToolCall
}

/** Builds the JSON Schema only where the declaration leaves doubt. */
const takesObject = ({ make, tool }: Checked): boolean => {
  if (isDeferred(tool)) return true
  const { ast } = tool.parametersSchema
  const isStruct = SchemaAST.isObjects(ast) && ast.propertySignatures.length > 0 && !ast.encoding
  const isPlain = !Tool.isDynamic(tool) && (isStruct || tool.parametersSchema === Tool.EmptyParams)
  return isPlain || make().inputSchema["type"] === "object"
}

/** Why MCP does not allow this name for a tool or an event. */
export const nameFlaw = (name: string): string | undefined =>
  /^[\w.-]{1,128}$/.test(name)
    ? undefined
    : "a name is 1 to 128 ASCII letters, digits, underscores, hyphens or dots"

/** Why a tool cannot be served as it is declared. Effect would serve most of these in silence. */
const flawOf = (checked: Checked): string | undefined => {
  const { item, tool } = checked
  const inName = nameFlaw(tool.name)
  if (inName !== undefined) return inName
  if (item.toolsets?.some((toolset) => !/^[^\s,]+$/.test(toolset))) {
    return "the name of a toolset cannot be empty, or hold a space or a comma"
  }
  if (tool.needsApproval) {
    return "an MCP server cannot enforce needsApproval. Annotate it Tool.Destructive, which makes clients ask"
  }
  if (tool.toModelOutput) {
    return "toModelOutput is not supported. For images or other content, use success: McpSchema.CallToolResult"
  }
  if (!takesObject(checked)) {
    return "its parameters must be a Schema.Struct with fields, or a union of them. For none, leave parameters out"
  }
  return undefined
}

const make = (
  handler: Handler,
  item: Access.Item,
  access: Access.Access["Service"],
  action: Call["action"] = "call"
): ToolCall => {
  const { tool } = handler
  const strict = Tool.getStrictMode(tool) ?? true
  const raw = Tool.isDynamic(tool) ? tool.jsonSchema : undefined
  // These are built by their first use, so that start-up does not grow with tools that nobody uses.
  let exactSchema: Node | undefined
  let inputSchema: Node | undefined
  const exact = () =>
    (exactSchema ??=
      raw ??
      prebuiltSchemas(tool)?.input ??
      ToolJsonSchema.fromSchema(tool.parametersSchema, { strict }))
  const served = () => (inputSchema ??= ToolJsonSchema.objectRooted(exact()))
  const explain: StrictInput.Explain = (...refused) =>
    Context.get(tool.annotations, Listing).explain(tool, served(), ...refused)
  const decoder = () =>
    raw
      ? StrictInput.keyChecker(raw)
      : StrictInput.decoder(tool.parametersSchema, exact(), { strict, explain })
  let built: ToolCall["run"] | undefined
  const runAdmitted: ToolCall["run"] = (input) =>
    (built ??= pipeline(handler, item, access, action, decoder()))(input)
  return {
    tool,
    get inputSchema() {
      return served()
    },
    get exactSchema() {
      return exact()
    },
    item,
    scopes: access.scopesOf(item),
    run: (input) =>
      access.enter(
        item,
        input,
        Effect.suspend(() => runAdmitted(input))
      ),
    runAdmitted
  }
}

/**
 * The tools of an index, sorted by name, without those that the settings turn off. Fails on a tool
 * that cannot be served as declared.
 */
export const checkAll = (
  handlers: Readonly<Record<string, Handler>>,
  options?: Options
): Effect.Effect<ReadonlyArray<Checked>, Cause.IllegalArgumentError> =>
  Effect.flatMap(Access.current, (access) => {
    const all = Object.values(handlers)
      .map((handler): Checked => {
        const { tool } = handler
        const item = options?.item ?? handler.item ?? itemOf(tool, handler)
        return { tool, item, make: () => make(handler, item, access, options?.action) }
      })
      .filter(({ item }) => access.serves(item))
      .sort((a, b) => (a.tool.name < b.tool.name ? -1 : 1))
    const flaws = all.flatMap((checked, index) => {
      const { name } = checked.tool
      const isRepeat = all[index - 1]?.tool.name === name
      const flaw = isRepeat ? "another tool has the same name" : flawOf(checked)
      return flaw === undefined ? [] : [`Cannot serve the tool "${name}": ${flaw}.`]
    })
    return flaws.length === 0
      ? Effect.succeed(all)
      : Effect.fail(new Cause.IllegalArgumentError(flaws.join("\n")))
  })

/** The calls of the tools that `checkAll` gives. */
export const makeAll = (
  handlers: Readonly<Record<string, Handler>>,
  options?: Options
): Effect.Effect<ReadonlyArray<ToolCall>, Cause.IllegalArgumentError> =>
  Effect.map(checkAll(handlers, options), (all) => all.map(({ make }) => make()))
