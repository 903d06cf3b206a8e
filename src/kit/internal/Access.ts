/**
 * The one place that decides who may see and use an item. Every surface asks in this order: is it
 * visible, the server's `around` hook, the scopes, and after decoding, `authorize`.
 */
import { Array as Arr, Cause, Context, Data, Effect, Option, Predicate, Result } from "effect"
import { type Call, Caller, forbid, Forbidden, type Rules } from "../Policy.ts"
import type { Server } from "../Server.ts"
import { ToolRefusal, truncate } from "../ToolFailure.ts"
import { InvalidSetting, parseNames, parseSwitch, setting } from "./settings.ts"

export interface Choosable {
  readonly name: string
  readonly toolsets?: ReadonlyArray<string> | undefined
  readonly isReadOnly?: boolean | undefined
}

/** Names are kept as they were typed, and compared without regard to letter case. */
export interface ToolChoice {
  /** None means all. */
  readonly toolsets: ReadonlyArray<string>
  readonly excluded: ReadonlyArray<string>
  readonly isReadOnly: boolean
}

const EVERY_TOOL: ToolChoice = { toolsets: [], excluded: [], isReadOnly: false }

export const narrows = ({ excluded, isReadOnly, toolsets }: ToolChoice): boolean =>
  isReadOnly || toolsets.length > 0 || excluded.length > 0

const includes = (names: ReadonlyArray<string>, name: string): boolean =>
  names.some((other) => other.toLowerCase() === name.toLowerCase())

/** A tool in no toolset stays, whichever toolsets are chosen. */
const chooses = (choice: ToolChoice, { isReadOnly, name, toolsets = [] }: Choosable): boolean =>
  (isReadOnly === true || !choice.isReadOnly) &&
  !includes(choice.excluded, name) &&
  (choice.toolsets.length === 0 ||
    toolsets.length === 0 ||
    toolsets.some((toolset) => includes(choice.toolsets, toolset)))

export const toolsetsOf = (tools: ReadonlyArray<Choosable>): ReadonlyArray<string> =>
  Arr.dedupe(tools.flatMap(({ toolsets = [] }) => toolsets))

export const firstUnknown = (
  names: ReadonlyArray<string>,
  known: ReadonlyArray<string>
): string | undefined => names.find((name) => !includes(known, name))

export const noSuch = (noun: string, name: string, known: ReadonlyArray<string>): string =>
  `there is no ${noun} "${truncate(name)}". ${
    known.length === 0
      ? "The server has none."
      : `The ${noun}s are: ${known.toSorted().join(", ")}.`
  }`

export interface Item extends Rules, Choosable {
  readonly kind: Call["kind"]
  /** The name of the event that it is, or that it is an operation of. */
  readonly event?: string
}

/** There is no such tool for this caller. */
export class Unknown extends Data.TaggedError("UnknownTool")<{ readonly message: string }> {
  static named(name: string): Unknown {
    return new Unknown({ message: `Tool '${name}' not found` })
  }
}

export const CurrentSurface = Context.Reference<Call["surface"]>("kit/Access/Surface", {
  defaultValue: () => "mcp"
})

/** The tools that the URL of this request asks for. It applies on top of the settings. */
export const Narrowing = Context.Reference<ToolChoice>("kit/Access/Narrowing", {
  defaultValue: () => EVERY_TOOL
})

/** Hears of a refusal that ends an MCP request, so that HTTP can answer with a scope challenge. */
export const OnRefusal = Context.Reference<(refusal: Forbidden) => void>("kit/Access/OnRefusal", {
  defaultValue: () => () => {}
})

export interface Settings {
  readonly choice: ToolChoice
  readonly hidesForbidden: boolean
}

export class Access extends Context.Service<
  Access,
  {
    readonly settings: Settings
    /** Those of every tool, served or not. */
    readonly toolsets: ReadonlyArray<string>
    /** The items that the kit has registered with MCP, by kind and by name or URI. */
    readonly registered: Map<`${Item["kind"]} ${string}`, Item>
    readonly scopesOf: (item: Item) => ReadonlyArray<string>
    /** False for a tool that the settings turn off. */
    readonly serves: (item: Item) => boolean
    /** Whether the item exists for this caller. A check that fails hides it. */
    readonly sees: (item: Item) => Effect.Effect<boolean, never, Caller>
    /** Runs the hook, and inside it the check of scopes and then `work`. */
    readonly guard: <A, R>(
      item: Item,
      call: Pick<Call, "action" | "input">,
      work: () => Effect.Effect<A, unknown, R>
    ) => Effect.Effect<A, unknown, R | Caller>
    /** `sees`, and Effect's own visibility, for a list that Effect's MCP server does not make. */
    readonly list: <A extends { readonly item: Item }>(
      entries: ReadonlyArray<A>
    ) => Effect.Effect<ReadonlyArray<A>, never, Caller>
    /** `sees`, and Effect's own middleware, for a call that Effect's MCP server did not receive. */
    readonly enter: <A, E, R>(
      item: Item,
      input: unknown,
      call: Effect.Effect<A, E, R>
    ) => Effect.Effect<A, E | Unknown | Forbidden, R | Caller>
  }
>()("kit/Access") {}

const NO_SETTINGS: Settings = { choice: EVERY_TOOL, hidesForbidden: false }

const switchSetting = (name: string) =>
  Effect.flatMap(setting(name), (text) =>
    Effect.fromResult(Result.mapError(parseSwitch(text), (why) => InvalidSetting.of(name, why)))
  )

const loadSettings: Effect.Effect<Settings, InvalidSetting> = Effect.all({
  choice: Effect.all({
    toolsets: Effect.map(setting("MCP_TOOLSETS"), parseNames),
    excluded: Effect.map(setting("MCP_EXCLUDE_TOOLS"), parseNames),
    isReadOnly: switchSetting("MCP_READ_ONLY")
  }),
  hidesForbidden: switchSetting("MCP_HIDE_FORBIDDEN")
})

/** Fails on a name in the settings that none of these tools has: a typo must not leave a tool on. */
export const checkNames = (
  { choice }: Settings,
  tools: ReadonlyArray<Item>
): Effect.Effect<void, InvalidSetting> => {
  const check = (
    name: string,
    noun: string,
    given: ReadonlyArray<string>,
    known: ReadonlyArray<string>
  ) => {
    const unknown = firstUnknown(given, known)
    if (unknown === undefined) return Effect.void
    return Effect.fail(InvalidSetting.of(name, noSuch(noun, unknown, known)))
  }
  const names = tools.map(({ name }) => name)
  return Effect.andThen(
    check("MCP_TOOLSETS", "toolset", choice.toolsets, toolsetsOf(tools)),
    check("MCP_EXCLUDE_TOOLS", "tool", choice.excluded, names)
  )
}

const toEffect = <A>(rule: () => boolean | Effect.Effect<A, unknown, unknown>) =>
  Effect.suspend((): Effect.Effect<A | boolean, unknown, unknown> => {
    const answer = rule()
    if (Predicate.isBoolean(answer)) return Effect.succeed(answer)
    return Effect.isEffect(answer) ? answer : Effect.die("A rule must give a boolean or an effect.")
  }) as Effect.Effect<A | boolean, unknown>

const isVisibleTo = ({ name, visible }: Item, caller: Caller["Service"]) =>
  toEffect(() => visible?.(caller) ?? false).pipe(
    Effect.scoped,
    Effect.map((answer) => answer === true),
    Effect.catchCause((cause) => {
      if (Cause.hasInterruptsOnly(cause)) return Effect.interrupt
      if (Cause.squash(cause) instanceof Forbidden) return Effect.succeed(false)
      return Effect.as(Effect.logError(`${name} is hidden, because visible failed`, cause), false)
    })
  )

/** Runs the item's own `authorize`, if it has one. */
export const authorize = (item: Item, args: unknown): Effect.Effect<void, unknown, Caller> => {
  const rule = item.authorize
  if (rule === undefined) return Effect.void
  return Effect.matchEffect(
    Caller.use((caller) => toEffect(() => rule(args as never, caller))),
    {
      onSuccess: (answer) =>
        answer === false ? forbid(`You may not use ${item.name} this way.`) : Effect.void,
      onFailure: (error) =>
        Effect.fail(error instanceof ToolRefusal ? forbid(error.message) : error)
    }
  )
}

type Options = Pick<Server, "around" | "defaultScopes" | "showsHidden">

const make = (options: Options, settings: Settings): Access["Service"] => {
  const { around, defaultScopes = [], showsHidden } = options
  const scopesOf = (item: Item) => item.scopes ?? defaultScopes
  const allows = (choice: ToolChoice, item: Item) => item.kind !== "tool" || chooses(choice, item)

  const sees: Access["Service"]["sees"] = (item) =>
    Effect.contextWith((context: Context.Context<Caller>) => {
      const caller = Context.get(context, Caller)
      const isOffered =
        allows(settings.choice, item) &&
        allows(Context.get(context, Narrowing), item) &&
        (!settings.hidesForbidden || Caller.holds(caller, scopesOf(item)))
      return isOffered && item.visible && !showsHidden
        ? isVisibleTo(item, caller)
        : Effect.succeed(isOffered)
    })

  const guard: Access["Service"]["guard"] = (item, call, work) => {
    const scopes = scopesOf(item)
    if (scopes.length === 0 && around === undefined) return Effect.suspend(work)
    return Effect.contextWith((context: Context.Context<Caller>) => {
      const { kind, name } = item
      const caller = Context.get(context, Caller)
      const next = Caller.holds(caller, scopes)
        ? Effect.suspend(work)
        : Effect.fail(forbid(Caller.requirement(name, scopes), scopes))
      if (around === undefined) return next
      const surface = Context.get(context, CurrentSurface)
      // To the hook the result is opaque, so it can only pass it on.
      const hooked: unknown = around(next as never, { ...call, kind, name, surface, caller })
      return hooked as typeof next
    })
  }

  return {
    settings,
    toolsets: [],
    registered: new Map(),
    scopesOf,
    serves: (item) => allows(settings.choice, item),
    sees,
    guard,
    list: (entries) => Effect.filter(entries, ({ item }) => sees(item)),
    enter: <A, E, R>(item: Item, _input: unknown, call: Effect.Effect<A, E, R>) =>
      Effect.flatMap(sees(item), (isSeen): Effect.Effect<A, E | Unknown, R> =>
        isSeen ? call : Effect.fail(Unknown.named(item.name))
      )
  }
}

/** Reads the settings. */
export const load = (server: Options): Effect.Effect<Access["Service"], InvalidSetting> =>
  server.showsHidden
    ? Effect.sync(() => make(server, NO_SETTINGS))
    : Effect.map(loadSettings, (settings) => make(server, settings))

/** That of the running server. Outside one, as in a test of one item, only its own rules apply. */
export const current: Effect.Effect<Access["Service"]> = Effect.map(
  Effect.serviceOption(Access),
  Option.getOrElse(() => make({}, NO_SETTINGS))
)

export const SCOPES_META_KEY = "create-effect-mcp/scopes"

/** Says in a list what an item needs, which is how `verify` finds one that was left open. */
export const scopesMeta = (
  item: Item,
  scopes: ReadonlyArray<string>
): { readonly [SCOPES_META_KEY]: ReadonlyArray<string> } | undefined =>
  item.scopes === undefined && scopes.length === 0 ? undefined : { [SCOPES_META_KEY]: scopes }

/** True in a server that confines some of its data to callers. Its events are then private too. */
export const HasOwnedData = Context.Reference<boolean>("kit/Access/HasOwnedData", {
  defaultValue: () => false
})
