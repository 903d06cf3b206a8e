/**
 * A session id holds what its handshake agreed, so any process can take the session up. It needs no
 * signature: whoever makes one up gets only what sending `initialize` would have given them.
 */
import { Effect, Option, Predicate, Result } from "effect"
import { Base64Url } from "effect/encoding"
import { list, type Node, parseJson, record } from "../../internal/json.ts"

/** Far below the 8 kB that proxies allow for a header. */
const MAX_ID_LENGTH = 1024
/** Base64 adds a third, and the check of the owner follows. */
const MAX_PAYLOAD_BYTES = 750
const MAX_NAME_LENGTH = 48

export interface Handshake {
  readonly protocolVersion: string
  readonly capabilities: Node
  readonly clientInfo: Node
}

const encoder = new TextEncoder()

const checkOf = (owner: string, payload: string): Effect.Effect<string> =>
  Effect.promise(async () => {
    const digest = await crypto.subtle.digest("SHA-256", encoder.encode(`${payload} ${owner}`))
    return Base64Url.encode(new Uint8Array(digest, 0, 16))
  })

/** Text and numbers are left out, since a client could have put a secret there. */
const flagsOf = (node: unknown, depth = 3): Node =>
  Object.fromEntries(
    Object.entries(depth > 0 ? record(node) : {}).flatMap(
      ([name, value]): Array<[string, unknown]> => {
        if (Predicate.isBoolean(value)) return [[name, value]]
        return Predicate.isObject(value) ? [[name, flagsOf(value, depth - 1)]] : []
      }
    )
  )

/** The capabilities in pieces, the most needed first. Each piece adds to those before it. */
const piecesOf = (capabilities: Node): ReadonlyArray<(kept: Node) => Node> => {
  const { elicitation, experimental, extensions, roots, sampling, ...others } = capabilities
  const add = (name: string, value: unknown) => (kept: Node) => ({ ...kept, [name]: value })
  const addEach = (group: string, members: Node) =>
    Object.entries(members).map(
      ([name, value]) =>
        (kept: Node) =>
          add(group, { ...record(kept[group]), [name]: value })(kept)
    )
  // MCP Apps names the formats that the client can show.
  const settingsOf = (extension: unknown): Node => {
    const mimeTypes = list(record(extension)["mimeTypes"]).filter(Predicate.isString)
    return { ...flagsOf(extension), ...(mimeTypes.length > 0 && { mimeTypes }) }
  }
  const standard = Object.entries(flagsOf({ elicitation, sampling, roots }, 4))
  const extended = Object.entries(record(extensions)).map(([name, it]) => [name, settingsOf(it)])
  return [
    ...standard.flatMap(([name, flags]) => [add(name, {}), add(name, flags)]),
    ...addEach("extensions", Object.fromEntries(extended)),
    ...Object.entries(flagsOf(others, 4)).map(([name, flags]) => add(name, flags)),
    ...addEach("experimental", flagsOf(experimental))
  ]
}

/** Makes a new id, which keeps as many of the capabilities as fit. */
export const encode = Effect.fnUntraced(function* (
  owner: string,
  { capabilities, clientInfo, protocolVersion }: Handshake
): Effect.fn.Return<string> {
  const nonce = Base64Url.encode(crypto.getRandomValues(new Uint8Array(12)))
  const client = ["name", "version"].map((key) => String(clientInfo[key]).slice(0, MAX_NAME_LENGTH))
  const bytesWith = (kept: Node) =>
    encoder.encode(JSON.stringify([nonce, protocolVersion, ...client, kept]))
  const kept = piecesOf(capabilities).reduce<Node>((before, addPiece) => {
    const after = addPiece(before)
    return bytesWith(after).length <= MAX_PAYLOAD_BYTES ? after : before
  }, {})
  const payload = Base64Url.encode(bytesWith(kept))
  return `${payload}.${yield* checkOf(owner, payload)}`
})

/** The handshake in an id, unless the id is damaged or another caller's. */
export const decode = Effect.fnUntraced(function* (
  owner: string,
  id: string
): Effect.fn.Return<Handshake | undefined> {
  const [payload = ""] = id.split(".", 1)
  if (id.length > MAX_ID_LENGTH || id !== `${payload}.${yield* checkOf(owner, payload)}`) return
  const text = Result.getOrElse(Base64Url.decodeString(payload), () => "")
  const [, protocolVersion, name, version, kept] = list(Option.getOrUndefined(parseJson(text)))
  if (!Predicate.isString(protocolVersion)) return
  return { protocolVersion, capabilities: record(kept), clientInfo: { name, version } }
})
