import { Cause, Clock, Effect, Number as Num, Predicate } from "effect"
import type { Catalog } from "../events/Catalog.ts"
import type { EventHub, WebhookMethods } from "../events/EventHub.ts"
import { EventsError } from "../events/EventsError.ts"
import * as Feed from "../events/Feed.ts"
import type * as Wire from "../events/Wire.ts"
import { Caller } from "../Policy.ts"
import * as ToolCall from "../ToolCall.ts"
import * as Admission from "./Admission.ts"
import * as Callback from "./Callback.ts"
import type { Send } from "./Sender.ts"
import * as Signature from "./Signature.ts"
import { idOf, type Subscription } from "./Subscription.ts"
import type { Deliverer, Store, StoreError } from "./WebhookStore.ts"

export interface Settings extends Admission.Admission {
  readonly exemptOrigins: ReadonlyArray<string>
  readonly maxPerCaller: number
}

const TTL_MILLIS = { minimum: 1000, default: 60 * 60_000, maximum: 24 * 60 * 60_000 }
const ROTATION_MILLIS = 5 * 60_000

/** A subscription ends with the access token that made it, so scopes are checked again by then. */
const expiryOf = (ttlMs: number | null | undefined, caller: Caller["Service"], now: number) => {
  const wanted = ttlMs === null ? Infinity : (ttlMs ?? TTL_MILLIS.default)
  const exp = caller.claims?.["exp"]
  const accessLeft = Predicate.isNumber(exp) ? exp * 1000 - now : Infinity
  return now + Num.clamp(Math.min(wanted, accessLeft), TTL_MILLIS)
}

const storeFailed = (error: StoreError) =>
  Effect.andThen(
    ToolCall.report(Cause.fail(error), "Storing a webhook subscription"),
    EventsError.of("Internal", "The subscription could not be stored.")
  )

const scrubbed = <A, R>(effect: Effect.Effect<A, EventsError | StoreError, R>) =>
  Effect.catch(effect, (error) => (error instanceof EventsError ? error : storeFailed(error)))

const schemaChanged = EventsError.of("Unsupported", "The event no longer takes these arguments.", {
  feature: "inputSchema",
  reason: "schema_changed"
})

/** Opens the store, which delivers until the scope closes. */
export const make = Effect.fnUntraced(function* <E, R>(
  catalog: Catalog,
  send: Send,
  settings: Settings,
  openStore: (deliverer: Deliverer) => Effect.Effect<Store, E, R>
): Effect.fn.Return<WebhookMethods, E, EventHub | R> {
  const { exemptOrigins, maxPerCaller } = settings
  const services = yield* Effect.context<EventHub>()
  const verify = Callback.makeVerify(send)

  const open = (caller: Caller["Service"], selection: Wire.PollParams) =>
    Effect.flatMap(catalog.find(selection.name), (served) =>
      Feed.open(served, selection.arguments)
    ).pipe(Effect.provideService(Caller, caller), Effect.provideContext(services))

  const bind: Deliverer["bind"] = (stored) => {
    const admission = stored.admission ?? Admission.digest(settings, stored.caller, stored.id)
    return admission === stored.admission || !admission ? stored : { ...stored, admission }
  }

  const feedOf: Deliverer["feedOf"] = (stored, isNewer) => {
    // While a deployment rolls, an old replica must not end what only the new ones understand.
    const misfit = (error: EventsError) =>
      isNewer ? EventsError.of("Internal", error.message) : error
    const admission = Admission.digest(settings, stored.caller, stored.id)
    if (admission === undefined || admission !== stored.admission) {
      const message = "The token that made this subscription is no longer accepted."
      return misfit(EventsError.forbidden(message))
    }
    let opened: Feed.Feed | undefined
    const reopen = Effect.andThen(
      Effect.mapError(catalog.find(stored.name), misfit),
      Effect.mapBoth(open(stored.caller, stored), {
        onSuccess: (feed) => (opened = feed),
        onFailure: (error) => (error.is("InvalidParams") ? misfit(schemaChanged) : error)
      })
    )
    return Effect.suspend(() => (opened ? Effect.succeed(opened) : reopen))
  }

  const store = yield* openStore({ bind, feedOf, send })

  const identify = Effect.fnUntraced(function* (params: Wire.UnsubscribeParams) {
    const caller = yield* Caller
    const url = yield* Callback.parseUrl(params.delivery.url, exemptOrigins)
    const key = { name: params.name, arguments: params.arguments ?? {}, url }
    const owner = Caller.ownerOf(caller)
    // Ids outlast releases, and the first release made them without the tenant.
    const plainId = idOf(caller.id, key)
    const holder = (yield* store.get(plainId))?.subscription.caller
    const isPlain = holder
      ? Caller.ownerOf(holder) === owner
      : Caller.tenantOf(caller) === undefined
    const ownId = idOf(`owner ${owner}`, key)
    return { caller, owner, key, id: isPlain && !(yield* store.get(ownId)) ? plainId : ownId }
  })

  /** The subscription, if this is a refresh. A new one needs room. */
  const find = Effect.fnUntraced(function* (owner: string, id: string) {
    const existing = yield* store.get(id)
    if (existing || (yield* store.urlsOf(owner)).length < maxPerCaller) return existing
    const message = `A caller may hold ${maxPerCaller} subscriptions.`
    const data = { limit: "subscriptions", max: maxPerCaller }
    return yield* EventsError.of("ResourceExhausted", message, data)
  })

  const subscribe: WebhookMethods["subscribe"] = Effect.fnUntraced(function* (params) {
    const { caller, id, key, owner } = yield* identify(params)
    const { secret } = params.delivery
    if (!Signature.isSecret(secret)) {
      const message = "delivery.secret must be whsec_ followed by 24 to 64 bytes in base64."
      return yield* EventsError.of("InvalidParams", message)
    }
    const feed = yield* open(caller, params)
    // Before the challenge, so that what happens during it is delivered. A refresh reads nothing,
    // so it works while the source is down.
    const reached = (yield* find(owner, id))?.subscription.cursor
    // The lease lasts until delivery holds the event's hook.
    if (reached === undefined) yield* feed.lease
    const start =
      reached === undefined ? yield* feed.read(params) : { from: reached, truncated: false }
    if (!(yield* store.urlsOf(owner)).includes(key.url)) {
      yield* verify(owner, { url: key.url, subscriptionId: id, secrets: [secret] })
    }

    const upsert = Effect.gen(function* () {
      const live = yield* find(owner, id)
      const now = yield* Clock.currentTimeMillis
      const old = live?.subscription
      const previous =
        old && old.secret !== secret
          ? { secret: old.secret, until: now + ROTATION_MILLIS }
          : old?.previous
      const admission = Admission.digest(settings, caller, id)
      const subscription: Subscription = {
        version: 1,
        id,
        caller: {
          id: caller.id,
          scopes: caller.scopes,
          ...(caller.claims && { claims: caller.claims })
        },
        ...(admission && { admission }),
        ...key,
        secret,
        ...(previous && { previous }),
        expiresAt: expiryOf(params.ttlMs, caller, now),
        cursor: old?.cursor ?? start.from
      }
      // The status from before the refresh, which tells the subscriber of a suspension.
      const deliveryStatus = live?.status
      yield* store.put(subscription, Effect.succeed(feed))
      return {
        id,
        refreshBefore: new Date(subscription.expiresAt).toISOString(),
        cursor: subscription.cursor,
        truncated: live === undefined && start.truncated,
        ...(deliveryStatus && { deliveryStatus })
      }
    })
    return yield* store.exclusively(owner, upsert)
  }, scrubbed)

  const unsubscribe: WebhookMethods["unsubscribe"] = Effect.fnUntraced(function* (params) {
    const { id, owner } = yield* identify(params)
    const missing = EventsError.of("NotFound", "There is no such subscription.", {
      kind: "subscription"
    })
    const remove = Effect.gen(function* () {
      yield* (yield* store.get(id)) ? store.remove(id) : missing
    })
    yield* store.exclusively(owner, remove)
  }, scrubbed)

  return { subscribe, unsubscribe }
})
