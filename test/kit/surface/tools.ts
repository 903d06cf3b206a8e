import { Context, Effect, Layer, Ref, Schema } from "effect"
import { McpSchema, McpServer, Tool } from "effect/ai"
import { Caller, McpProgress, McpToolkit, Server, Surface } from "#kit"

export const SECRET = "hunter2"

export class Counter extends Context.Service<Counter, Ref.Ref<number>>()("test/Counter") {
  static readonly layer = Layer.effect(Counter, Ref.make(0))
}

export class NoteLocked extends Schema.TaggedError<NoteLocked>()("NoteLocked", {
  message: Schema.String,
  password: Schema.String
}) {}

const Search = Schema.Struct({
  query: Schema.String.annotate({ description: "What to look for" }),
  maxResults: Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 50 })).pipe(
    Schema.withDecodingDefaultKey(Effect.succeed(10))
  ),
  weight: Schema.optionalKey(Schema.Number),
  exact: Schema.optionalKey(Schema.Boolean),
  order: Schema.optionalKey(Schema.Literals(["new", "old"])),
  tags: Schema.optionalKey(Schema.Array(Schema.String)),
  since: Schema.optionalKey(Schema.Date),
  author: Schema.optionalKey(Schema.Struct({ name: Schema.String }))
})

interface Tree {
  readonly children: ReadonlyArray<Tree>
}
const Tree = Schema.Struct({
  children: Schema.Array(Schema.suspend((): Schema.Codec<Tree> => Tree))
}).annotate({ identifier: "Tree" })

export const tools = {
  searchNotes: McpToolkit.handler(
    Tool.make("search_notes", {
      description: "Search the notes.\nGives back what it was asked.",
      parameters: Search,
      success: Search
    }).annotate(Tool.Readonly, true),
    Effect.succeed
  ),
  echoTree: McpToolkit.handler(
    Tool.make("echo_tree", { parameters: Tree, success: Tree }),
    Effect.succeed
  ),
  area: McpToolkit.handler(
    Tool.make("area", {
      parameters: Schema.Union([
        Schema.Struct({ kind: Schema.Literal("square"), side: Schema.Finite }),
        Schema.Struct({ kind: Schema.Literal("dot") })
      ]),
      success: Schema.Finite
    }),
    (shape) => Effect.succeed(shape.kind === "dot" ? 0 : shape.side ** 2)
  ),
  whoami: McpToolkit.handler(
    Tool.make("whoami", { success: Schema.Struct({ id: Schema.String }) }),
    () => Caller.useSync(({ id }) => ({ id }))
  ),
  count: McpToolkit.handler(
    Tool.make("count", { success: Schema.Struct({ count: Schema.Int }) }),
    () => Counter.use((ref) => Ref.modify(ref, (n) => [{ count: n + 1 }, n + 1]))
  ),
  deleteNote: McpToolkit.handler(
    Tool.make("delete_note", {
      parameters: Schema.Struct({ id: Schema.String }),
      failure: NoteLocked
    }).annotate(McpToolkit.Scopes, ["notes:write"]),
    ({ id }) =>
      id === "locked"
        ? Effect.fail(new NoteLocked({ message: "The note is locked.", password: SECRET }))
        : Effect.void
  ),
  crash: McpToolkit.handler(Tool.make("crash"), () => Effect.die(new Error(SECRET))),
  badResult: McpToolkit.handler(Tool.make("bad_result", { success: Schema.Int }), () =>
    Effect.succeed(SECRET as never)
  ),
  badContent: McpToolkit.handler(
    Tool.make("bad_content", { success: McpSchema.CallToolResult }),
    () =>
      Effect.succeed(
        new McpSchema.CallToolResult({ isError: true, content: [{ type: "text", text: "No." }] })
      )
  ),
  notify: McpToolkit.handler(
    Tool.make("notify"),
    Effect.fn(function* () {
      yield* McpSchema.McpRequestContext
      yield* McpProgress.report({ progress: 1 })
      yield* Effect.addFinalizer(() => Effect.void)
      const { notifications } = yield* McpServer.McpServer
      yield* notifications["notifications/resources/updated"]({ uri: "note://1" })
    })
  ),
  agentsOnly: McpToolkit.handler(
    Tool.make("agents_only").annotate(Surface.OptOut, ["rest", "rpc", "cli"]),
    () => Effect.void
  )
}

export const server = Server.make({
  name: "@acme/notes",
  version: "1.2.3",
  description: "Notes <for> people",
  tools,
  resources: {},
  prompts: {},
  services: { Counter },
  extensions: {}
})
