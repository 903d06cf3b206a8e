/** One run of a task's handler. After a restart there is another, which skips the finished steps. */
import { Cause, Context, Effect, Latch, Option, Record, Schedule, Schema, type Scope } from "effect"
import { McpSchema } from "effect/ai"
import { SqlClient, type SqlError } from "effect/sql"
import { CurrentSurface } from "../internal/Access.ts"
import { outsideMcp } from "../internal/effectCore.ts"
import { digestOf } from "../internal/rounds.ts"
import { Relay } from "../internal/seams.ts"
import * as McpProgress from "../McpProgress.ts"
import { Caller } from "../Policy.ts"
import * as ToolCall from "../ToolCall.ts"
import type * as Engine from "./engine.ts"
import type { LiveStore } from "./LiveStore.ts"
import { goneTool, type Outcome, type Question, type Task } from "./Task.ts"

export class Run extends Context.Service<
  Run,
  {
    readonly taskId: string
    readonly isCancelled: () => boolean
    readonly step: Engine.Journal["once"]
  }
>()("kit/tasks/Run") {}

/** The names of the steps around the current code. */
const Path = Context.Reference<ReadonlyArray<string>>("kit/tasks/Path", { defaultValue: () => [] })

/** A task that takes its process down would otherwise go on to take down every replica. */
const MAX_CRASHES = 20
/** However often a handler reports progress, it is stored only this often. */
const PROGRESS_DELAY = "100 millis"
/** A stopping server interrupts a question too, and must not withdraw it. */
const WITHDRAWAL_DELAY = "500 millis"

/** An outage of the database must not become the task's result. */
const persistently = <A>(query: Effect.Effect<A, SqlError.SqlError>): Effect.Effect<A> =>
  query.pipe(
    Effect.tapError((error) => Effect.logWarning("Cannot store a task; trying again", error)),
    Effect.retry(Schedule.min([Schedule.exponential(100), Schedule.spaced("10 seconds")])),
    Effect.orDie
  )

const refuseTransaction = Effect.fnUntraced(function* (sql: SqlClient.SqlClient, what: string) {
  if (Option.isNone(yield* Effect.serviceOption(sql.transactionService))) return
  return yield* Effect.die(new Error(`${what} cannot be stored from inside a transaction.`))
})

const makeStep = (sql: SqlClient.SqlClient, journal: Engine.Journal): Run["Service"]["step"] => {
  const used = new Set<string>()
  return Effect.fnUntraced(function* (name, work) {
    yield* refuseTransaction(sql, `The step "${name}"`)
    const path = [...(yield* Path), name]
    const key = JSON.stringify(path)
    if (used.has(key)) {
      const fix = "Give each its own name, for example with the number of the item in a loop."
      return yield* Effect.die(new Error(`Two steps of this task are named "${name}". ${fix}`))
    }
    used.add(key)
    // A step that failed may be tried again, and so may the steps inside it.
    const release = Effect.sync(() => {
      for (const other of used) if (other.startsWith(key.slice(0, -1))) used.delete(other)
    })
    return yield* Effect.onError(
      journal.once(key, Effect.provideService(work, Path, path)),
      () => release
    )
  })
}

const makeRelay = (sql: SqlClient.SqlClient, store: LiveStore, task: Task, scope: Scope.Scope) => {
  const repeats = new Map<string, number>()
  const awaited = new Set<string>()
  /** A question that is not awaited has timed out, or was asked by an earlier run and not by this one. */
  const markStale = Record.map((it: Question) => ({ ...it, isWithdrawn: !awaited.has(it.digest) }))
  const withdraw = persistently(store.changeQuestions(task.id, markStale)).pipe(
    Effect.delay(WITHDRAWAL_DELAY),
    Effect.forkIn(scope)
  )

  return Effect.fnUntraced(function* (request: McpSchema.McpInputRequest, name?: string) {
    yield* refuseTransaction(sql, "A question")
    const text = JSON.stringify([yield* Path, name, request])
    repeats.set(text, (repeats.get(text) ?? 0) + 1)
    const digest = yield* digestOf([repeats.get(text), text])
    const find = (questions: Task["questions"]) =>
      Object.values(questions).find((it) => it.digest === digest)
    awaited.add(digest)
    yield* Effect.addFinalizer((exit) => {
      awaited.delete(digest)
      return exit._tag === "Success" ? Effect.void : withdraw
    })
    const next = yield* store.watch(task)
    yield* persistently(
      store.changeQuestions(task.id, (questions) => {
        const known = find(questions)
        if (known)
          return known.answer === undefined && known.isWithdrawn ? markStale(questions) : undefined
        const key = name === undefined || Object.hasOwn(questions, name) ? digest : name
        return markStale({ ...questions, [key]: { request, digest } })
      })
    )
    while (true) {
      const current = yield* next
      // Only a finalizer can still be asking.
      if (!current || current.outcome) return yield* Effect.interrupt
      const answer = find(current.questions)?.answer
      if (answer !== undefined) return answer
    }
  }, Effect.scoped)
}

const toOutcome = (call: ToolCall.ToolCall, task: Task): Effect.Effect<Outcome, never, Caller> =>
  call.run(task.call.input).pipe(
    Effect.map(({ json }): Outcome => ({ _tag: "Success", json })),
    Effect.catch((failure): Effect.Effect<Outcome, never, unknown> => {
      const { _tag, message } = failure
      if (_tag === "UnknownTool") return Effect.succeed(goneTool(task))
      if (_tag === "Forbidden") return Effect.succeed({ _tag, message, scopes: failure.scopes })
      if (_tag !== "Failed") return Effect.succeed({ _tag, message })
      const encode = Schema.encodeUnknownEffect(Schema.toCodecJson(call.tool.failureSchema))
      return Effect.map(
        task.call.surface === "process" ? Effect.option(encode(failure.error)) : Effect.succeedNone,
        (error) => ({
          _tag,
          message,
          tag: failure.tag,
          fields: failure.fields,
          error: Option.getOrUndefined(error)
        })
      )
    }),
    Effect.scoped,
    Effect.catchCause((cause) => crash(task, cause))
  ) as Effect.Effect<Outcome, never, Caller>

const crash = (task: Task, cause: Cause.Cause<unknown>): Effect.Effect<Outcome> =>
  Effect.as(ToolCall.report(cause, `Tool ${task.tool}`), { _tag: "Internal" })

export const make = Effect.fnUntraced(function* (
  store: LiveStore,
  calls: ReadonlyMap<string, ToolCall.ToolCall>
): Effect.fn.Return<Engine.Run, never, SqlClient.SqlClient> {
  const sql = yield* SqlClient.SqlClient
  const services = yield* Effect.context<never>()

  return Effect.fnUntraced(function* (taskId, execution, journal) {
    const task = yield* persistently(store.claim(taskId, execution))
    if (task === undefined) return
    const { caller, capabilities, surface } = task.call
    let isCancelled = false
    let progress: McpProgress.Progress | undefined

    const hasNews = Latch.makeUnsafe()
    yield* hasNews.await.pipe(
      Effect.andThen(Effect.sleep(PROGRESS_DELAY)),
      Effect.andThen(hasNews.close),
      Effect.andThen(() => persistently(store.update(taskId, { progress }))),
      Effect.forever,
      Effect.forkScoped
    )
    const onProgress = (reported: McpProgress.Progress) =>
      Effect.sync(() => {
        // JSON has no NaN, and a share of an empty list is one.
        if (!Number.isFinite(reported.progress + (reported.total ?? 0))) return
        const { message, total } = reported
        progress = {
          progress: reported.progress,
          ...(total !== undefined && { total }),
          ...(message !== undefined && { message })
        }
        store.announce(taskId, progress)
        hasNews.openUnsafe()
      })

    const next = yield* store.watch(task)
    const cancellation = Effect.repeat(next, {
      until: (it) => !it || it.outcome !== undefined
    }).pipe(Effect.map(() => void (isCancelled = true)))
    const context = services.pipe(
      Context.add(Run, { taskId, isCancelled: () => isCancelled, step: makeStep(sql, journal) }),
      Context.add(Caller, caller),
      Context.add(CurrentSurface, surface),
      Context.add(McpSchema.McpRequestContext, { ...outsideMcp, clientCapabilities: capabilities }),
      Context.add(Relay, makeRelay(sql, store, task, yield* Effect.scope))
    )
    const call = calls.get(task.tool)
    const work =
      task.runs > MAX_CRASHES
        ? crash(task, Cause.die(new Error(`Its process died ${MAX_CRASHES} times while it ran.`)))
        : call
          ? toOutcome(call, task)
          : Effect.succeed(goneTool(task))

    const outcome = yield* Effect.raceAllFirst([
      journal.untilTaken,
      cancellation,
      work.pipe(
        McpProgress.listen(onProgress),
        Effect.annotateLogs({ taskId }),
        Effect.setContext(context)
      )
    ]).pipe(Effect.onInterrupt(() => Effect.ignore(store.pause(taskId))))
    if (outcome) yield* persistently(store.update(taskId, { outcome, progress }))
  })
})
