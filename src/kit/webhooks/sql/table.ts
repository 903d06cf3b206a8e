/** The table `mcp_webhooks`, with one row for each subscription. */
import { Option, Schema } from "effect"
import { SecureRandom } from "effect/crypto"
import * as Migration from "../../database/Migration.ts"
import { DeliveryStatus } from "../../events/Wire.ts"
import { Caller } from "../../Policy.ts"
import { UNTRIED } from "../Delivery.ts"
import { Subscription } from "../Subscription.ts"

/**
 * A request writes `subscription` and `revision`, and the replica that delivers writes `reached` and
 * `status`, so neither can undo the other's work.
 */
const createWebhooks = Migration.make("0001_create_webhooks", (sql) => [
  sql`CREATE TABLE mcp_webhooks (
    id TEXT PRIMARY KEY, part INTEGER NOT NULL, caller TEXT NOT NULL, url TEXT NOT NULL,
    subscription TEXT NOT NULL, expires_at BIGINT NOT NULL, saved_at BIGINT NOT NULL,
    first_revision TEXT NOT NULL, revision TEXT NOT NULL, reached TEXT NOT NULL, status TEXT)`,
  sql`CREATE INDEX mcp_webhooks_by_part ON mcp_webhooks (part)`,
  sql`CREATE INDEX mcp_webhooks_by_caller ON mcp_webhooks (caller)`
])

export const migrate = Migration.run("kit/webhooks", [createWebhooks])

/** The cluster gives each part of the subscriptions to one replica. It is stored, so it is fixed. */
export const PARTS = 16

export const partOf = (id: string): number => Number.parseInt(id.slice(-1), PARTS) || 0

/** Names a part, to the cluster and in announcements of a change. */
export const nameOf = (part: number): string => `webhooks ${part}`

export interface Row {
  readonly id: string
  /** In the format of a subscription's file. Its cursor is outdated by `reached`. */
  readonly subscription: string
  readonly expires_at: number | bigint
  readonly saved_at: number | bigint
  /** Tells a refresh from a subscription that was ended and made again under the same id. */
  readonly first_revision: string
  readonly revision: string
  readonly reached: string
  readonly status: string | null
}

export const toRow = (subscription: Subscription, savedAt: number) => {
  const { caller, cursor, expiresAt, id, url } = subscription
  const revision = SecureRandom.randomHexUnsafe(8)
  return {
    id,
    part: partOf(id),
    caller: Caller.ownerOf(caller),
    url,
    subscription: JSON.stringify(subscription),
    expires_at: Math.ceil(expiresAt),
    saved_at: savedAt,
    first_revision: revision,
    revision,
    reached: cursor
  }
}

const decodeSubscription = Schema.decodeUnknownOption(Schema.fromJsonString(Subscription))
const decodeStatus = Schema.decodeUnknownOption(Schema.fromJsonString(DeliveryStatus))

/** Nothing for a row that is damaged, or of a newer format. */
export const fromRow = (
  row: Row
): { readonly subscription: Subscription; readonly status: DeliveryStatus } | undefined =>
  Option.getOrUndefined(
    Option.map(decodeSubscription(row.subscription), (subscription) => ({
      subscription: { ...subscription, cursor: row.reached },
      status: Option.getOrElse(decodeStatus(row.status), () => UNTRIED)
    }))
  )
