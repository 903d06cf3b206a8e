/** What can be done with a task, whichever surface asks. */
import { Context, Effect, Fiber, FiberMap, Option, Record, Schedule, Schema, Scope } from "effect"
import { McpSchema } from "effect/ai"
import { HttpServerRequest } from "effect/http"
import type { SqlClient, SqlError } from "effect/sql"
import * as Access from "../internal/Access.ts"
import { outsideMcp } from "../internal/effectCore.ts"
import { Caller } from "../Policy.ts"
import * as ToolCall from "../ToolCall.ts"
import { ToolRefusal, truncate } from "../ToolFailure.ts"
import * as LiveStore from "./LiveStore.ts"
import * as Run from "./Run.ts"
import * as Settings from "./settings.ts"
import { goneTool, openQuestions, type Task } from "./Task.ts"
import * as TaskStore from "./TaskStore.ts"

export class Tasks extends Context.Service<
  Tasks,
  {
    readonly settings: Settings.Settings
    readonly handlers: ReadonlyMap<string, ToolCall.Handler>
    /** Stores a task. It starts when the scope closes, unless `start` has started it before. */
    readonly create: (
      tool: string,
      input: unknown,
      canAsk: boolean
    ) => Effect.Effect<Task, ToolRefusal, Caller | Scope.Scope>
    readonly start: (task: Task) => Effect.Effect<void>
    /** The caller's own task, if the policy still lets them use its tool. */
    readonly read: (id: string) => Effect.Effect<Task, ToolCall.Failure, Caller>
    readonly watch: LiveStore.LiveStore["watch"]
    /** Ignores an answer to a question that is not open. */
    readonly answer: (
      task: Task,
      answers: Readonly<Record<string, unknown>>
    ) => Effect.Effect<void, McpSchema.InvalidParams>
    /** Gives the task as it then is, since it may have finished first. */
    readonly cancel: (task: Task) => Effect.Effect<Task>
  }
>()("kit/tasks/Tasks") {}

export const current: Effect.Effect<Tasks["Service"]> = Effect.flatMap(
  Effect.serviceOption(Tasks),
  Option.match({
    onSome: Effect.succeed,
    onNone: () => Effect.die("A task needs McpTasks.extension() in src/extensions/index.ts.")
  })
)

/** Another caller's task looks like one that does not exist. */
export const notFound = (id: string): Access.Unknown =>
  new Access.Unknown({ message: `Task '${truncate(id)}' not found. It may have expired.` })

const ANSWERS: Readonly<Record<string, Schema.Codec<unknown, unknown>>> = {
  "elicitation/create": McpSchema.ElicitResult,
  "sampling/createMessage": McpSchema.CreateMessageResult,
  "roots/list": McpSchema.ListRootsResult
}

/** A verifier may have put the token itself among the claims. */
const identity = Effect.gen(function* () {
  const { claims, id, scopes } = yield* Caller
  const request = Option.getOrUndefined(
    yield* Effect.serviceOption(HttpServerRequest.HttpServerRequest)
  )
  const token = request?.headers["authorization"]?.trim().split(/\s+/)[1]
  // A short one, as tests have, could be part of any word.
  const needle = token && token.length < 16 ? JSON.stringify(token) : token
  const isSafe = (claim: unknown) => !needle || !JSON.stringify([claim]).includes(needle)
  return { id, scopes, claims: claims && Record.filter(claims, isSafe) }
})

const callsOf = (
  handlers: ReadonlyArray<ToolCall.Handler>,
  action: "run" | "poll",
  change: (handler: ToolCall.Handler) => ToolCall.Handler
) =>
  Effect.map(
    ToolCall.makeAll(
      Record.fromIterableWith(handlers, (it) => [it.tool.name, change(it)]),
      { action }
    ),
    (calls) => new Map(calls.map((call) => [call.tool.name, call]))
  )

/** The hook runs again, for the services that it provides. A step may have changed what `authorize` saw. */
const forRuns = ({ handle, tool, visible }: ToolCall.Handler) => ({ handle, tool, visible })

/** Everything but the handler. Without `authorize`, the arguments need not fit today's schema. */
const forReads = (handler: ToolCall.Handler): ToolCall.Handler => ({
  ...handler,
  tool: handler.authorize ? handler.tool : handler.tool.setParameters(Schema.JsonObject),
  respond: () => Effect.succeed({ value: undefined, json: undefined })
})

export const make = Effect.fnUntraced(function* (
  server: string,
  handlers: ReadonlyArray<ToolCall.Handler>
): Effect.fn.Return<Tasks["Service"], unknown, SqlClient.SqlClient | Scope.Scope> {
  const settings = yield* Settings.load
  const store = yield* LiveStore.make(yield* TaskStore.make(server, settings))
  const reads = yield* callsOf(handlers, "poll", forReads)
  const engineScope = yield* Scope.fork(yield* Effect.scope)
  const starting = yield* FiberMap.make<string>()
  const scope = yield* Effect.scope

  /** Work in the background must not keep the request that set it off. */
  const detached = <A, E>(effect: Effect.Effect<A, E, SqlClient.SqlClient>) =>
    Effect.suspend(() => Effect.setContext(effect, services))

  const loadEngine = Effect.gen(function* () {
    const run = yield* Run.make(store, yield* callsOf(handlers, "run", forRuns))
    const Engine = yield* Effect.promise(() => import("./engine.ts"))
    return yield* Scope.provide(Engine.make(server, run), engineScope)
  }).pipe(
    Effect.tapError((error) => Effect.logError("Cannot run tasks; trying again", error)),
    Effect.retry(Schedule.spaced("5 seconds")),
    Effect.orDie
  )
  const engine = Effect.flatMap(
    yield* Effect.cached(Effect.uninterruptible(Effect.forkIn(detached(loadEngine), scope))),
    Fiber.join
  )

  const start = ({ id }: Pick<Task, "id">) =>
    Effect.flatMap(engine, (it) => it.start(id)).pipe(
      Effect.ignoreCause({ log: "Warn" }),
      detached,
      FiberMap.run(starting, id, { onlyIfMissing: true }),
      Effect.asVoid
    )
  const started = new WeakSet<Task>()
  const startOnce = (task: Task) =>
    Effect.suspend(() => (started.has(task) ? Effect.void : (started.add(task), start(task))))

  const cancel = (task: Task) =>
    Effect.gen(function* () {
      const cancelled = yield* store.update(task.id, { outcome: { _tag: "Cancelled" } })
      return cancelled ?? (yield* store.get(task.id)) ?? task
    }).pipe(Effect.orDie, detached)

  const sweep: Effect.Effect<void, unknown> = Effect.gen(function* () {
    // The engine takes over the tasks of processes that have gone.
    if (yield* store.hasUnfinished) {
      yield* engine
      yield* Effect.forEach(yield* store.neverStarted, start)
    }
    for (let rows = yield* store.expired; rows.length > 0; rows = yield* store.expired) {
      const { forget } = yield* engine
      yield* Effect.forEach(rows, ({ execution }) => (execution ? forget(execution) : Effect.void))
      yield* store.remove(rows.map(({ id }) => id))
    }
  })

  const tasks: Tasks["Service"] = {
    settings,
    handlers: new Map(handlers.map((handler) => [handler.tool.name, handler])),
    watch: store.watch,
    start: startOnce,
    create: Effect.fnUntraced(function* (tool, input, canAsk) {
      const request = canAsk
        ? yield* Effect.serviceOption(McpSchema.McpRequestContext)
        : Option.none()
      const { elicitation, roots, sampling } = Option.getOrElse(
        request,
        () => outsideMcp
      ).clientCapabilities
      const call = {
        input,
        caller: yield* identity,
        surface: yield* Access.CurrentSurface,
        capabilities: { elicitation, roots, sampling }
      }
      const task = yield* Effect.acquireRelease(Effect.orDie(store.create(tool, call)), (it) =>
        it ? startOnce(it) : Effect.void
      )
      return (
        task ??
        (yield* ToolRefusal.refuse(`You already have ${settings.limit} unfinished tasks.`, {
          hint: "Wait until one has finished, or cancel one."
        }))
      )
    }),
    read: Effect.fnUntraced(function* (id) {
      const task = yield* store.get(id).pipe(Effect.catch(scrub))
      const owner = Caller.ownerOf(yield* Caller)
      if (!task || Caller.ownerOf(task.call.caller) !== owner) return yield* notFound(id)
      // The rules of a tool that is gone cannot be asked, so its result stays hidden.
      if (!tasks.handlers.has(task.tool)) return { ...task, outcome: goneTool(task) }
      const policy = reads.get(task.tool)?.run(task.call.input) ?? notFound(id)
      yield* Effect.mapError(policy, (it) => (it._tag === "UnknownTool" ? notFound(id) : it))
      return task
    }),
    answer: Effect.fnUntraced(function* (task, answers) {
      const given = Record.filter(openQuestions(task), (_, key) => Object.hasOwn(answers, key))
      for (const [key, { method }] of Object.entries(given)) {
        const schema = Schema.toCodecJson(ANSWERS[method] ?? Schema.JsonObject)
        if (Option.isSome(Schema.decodeUnknownOption(schema)(answers[key]))) continue
        const message = `The answer under "${key}" is not a result of ${method}.`
        return yield* new McpSchema.InvalidParams({ message })
      }
      if (Record.isEmptyRecord(given)) return
      yield* Effect.orDie(
        store.changeQuestions(
          task.id,
          Record.map((it, key) => (key in given ? { answer: answers[key], ...it } : it))
        )
      )
    }),
    cancel
  }
  const services = Context.add(yield* Effect.context<SqlClient.SqlClient>(), Tasks, tasks)

  yield* sweep.pipe(
    Effect.ignore({ log: "Debug" }),
    Effect.repeat(Schedule.spaced("1 second")),
    Effect.forkScoped
  )
  return tasks
})

const scrub = (error: SqlError.SqlError) =>
  Effect.andThen(Effect.logError("Cannot read a task", error), new ToolCall.Internal())
