import { Context, Data, Effect, Predicate, Record, type Redacted, Schema, Stream } from "effect"
import type { Tool } from "effect/ai"
import { HttpClient, HttpClientRequest } from "effect/http"
import {
  argumentsJson,
  type Public,
  type PublicMember,
  publicMembers
} from "../internal/encoding.ts"
import { record } from "../internal/json.ts"
import { Deferral, elementOf, type Reply } from "../internal/seams.ts"
import type * as Surface from "../Surface.ts"
import { type CallError, InvalidArguments, ToolFailed } from "../surface/CallError.ts"
import type * as ToolClient from "../ToolClient.ts"
import * as Address from "./Address.ts"

type KeysOf<Fields, Is> = { [K in keyof Fields]: Fields[K] extends Is ? K : never }[keyof Fields]

/** The members of a `failure` that have public fields, without their other fields. */
type PublicFailure<S> = S extends { readonly members: ReadonlyArray<infer Member> }
  ? PublicFailure<Member>
  : S extends { readonly fields: infer Fields; readonly Type: infer Failure }
    ? [KeysOf<Fields, Public>] extends [never]
      ? never
      : Omit<Failure, Exclude<keyof Fields, KeysOf<Fields, Public> | "_tag" | "message">>
    : never

/** The failure as a client has it. Its constructor would ask for the fields that stayed behind. */
const rebuild = ({ schema, tag }: PublicMember, fields: object): unknown => {
  const { prototype } = schema as { readonly prototype?: unknown }
  const failure = prototype instanceof Error ? Object.setPrototypeOf(new Error(), prototype) : {}
  const all = Record.map({ _tag: tag, ...fields }, (value) => ({ value, enumerable: true }))
  return Object.defineProperties(failure, all)
}

export interface Options {
  /**
   * Where the server is, such as `http://127.0.0.1:3000`, with or without `/mcp`. Leave it out if
   * the `HttpClient` knows.
   */
  readonly url?: string | undefined
  readonly token?: string | Redacted.Redacted | undefined
}

/** The most that a client reads as one result or one element, in bytes. */
export const MAX_MESSAGE = 128 * 2 ** 20

/** The server refused the request before any tool saw it: 401, 413 or 429, for example. */
export class Refused extends Data.TaggedError("Refused")<{
  readonly message: string
  readonly status: number
}> {}

/** `body` is a problem document, unless a proxy answered. */
export const refused = (status: number, body: unknown): Refused => {
  const { detail } = record(body)
  const message = Predicate.isString(detail) ? detail : `The server answered with status ${status}.`
  return new Refused({ message, status })
}

/** A `SchemaError` means that the server's result no longer fits the client's copy of the tool. */
export type Failure<E> = CallError | Refused | Schema.SchemaError | E

/** A method for each export of src/tools/index.ts. */
export type RemoteClient<Index extends ToolClient.Tools, E> = {
  readonly [Key in keyof Index]: (
    ...args: ToolClient.Arguments<Index[Key]["tool"]>
  ) => Reply<Index[Key]["tool"], Failure<E> | PublicFailure<Index[Key]["tool"]["failureSchema"]>>
}

export type OperationClient<O extends Surface.Operation, E> = (
  ...args: ToolClient.Arguments<O["tool"]>
) => O["streams"] extends true
  ? Stream.Stream<Tool.Success<O["tool"]>, Failure<E>>
  : Effect.Effect<Tool.Success<O["tool"]>, Failure<E>>

/** Carries JSON to an endpoint and back. */
export interface Transport<E> {
  readonly call: (address: Address.Address, json: unknown) => Effect.Effect<unknown, Failure<E>>
  readonly stream: (address: Address.Address, json: unknown) => Stream.Stream<unknown, Failure<E>>
}

export const httpClient = ({
  token,
  url = ""
}: Options): Effect.Effect<HttpClient.HttpClient, never, HttpClient.HttpClient> =>
  HttpClient.HttpClient.useSync(
    HttpClient.mapRequestInput((request) => {
      const [base = "", query] = url.split(/[?#]/)
      return (token === undefined ? request : HttpClientRequest.bearerToken(request, token)).pipe(
        HttpClientRequest.prependUrl(base.replace(/(?<!\/)\/mcp\/?$/, "")),
        HttpClientRequest.appendUrlParams(new URLSearchParams(query))
      )
    })
  )

const encode = (tool: Tool.Any, args: unknown = {}) =>
  Effect.mapError(
    argumentsJson(tool.parametersSchema, args),
    (message) => new InvalidArguments({ message })
  )

const decode = (schema: Schema.Constraint) => Schema.decodeUnknownEffect(Schema.toCodecJson(schema))

/** A failure with public fields becomes its own class again. */
const revive = <E>(tool: Tool.Any, error: E): Effect.Effect<never, unknown, unknown> => {
  if (!(error instanceof ToolFailed) || error.fields === undefined) return Effect.fail(error)
  const { fields, message, tag } = error
  const member = publicMembers(tool).find((it) => it.tag === tag)
  if (member === undefined) return Effect.fail(error)
  return Effect.flatMap(decode(member.fields)(fields), (own) =>
    Effect.fail(rebuild(member, { message, ...(own as object) }))
  )
}

/** Carries a call to a tool, as JSON. */
export interface Carrier<E> {
  readonly call: (tool: Tool.Any, json: unknown) => Effect.Effect<unknown, Failure<E>>
  readonly stream: (tool: Tool.Any, json: unknown) => Stream.Stream<unknown, Failure<E>>
}

export const carrier = <E>(
  transport: Transport<E>,
  addressOf: (tool: Tool.Any) => Address.Address = Address.ofTool
): Carrier<E> => ({
  call: (tool, json) => {
    const deferral = Context.get(tool.annotations, Deferral)
    const reply = transport.call(addressOf(tool), json)
    if (deferral === undefined) return reply
    // For a task, the server first answers with its id, and the client polls for the result.
    return Effect.flatMap(reply, (accepted) =>
      deferral.follow(accepted, (path, args) => transport.call(Address.ofOperation({ path }), args))
    ) as typeof reply
  },
  stream: (tool, json) => transport.stream(addressOf(tool), json)
})

/** With an `element`, the method gives a stream. */
const send = <E>(via: Carrier<E>, tool: Tool.Any, args: unknown, element?: Schema.Constraint) =>
  element === undefined
    ? encode(tool, args).pipe(
        Effect.flatMap((json) => via.call(tool, json)),
        Effect.flatMap((json) => decode(tool.successSchema)(json)),
        Effect.catch((error) => revive(tool, error))
      )
    : Stream.fromEffect(encode(tool, args)).pipe(
        Stream.flatMap((json) => via.stream(tool, json)),
        Stream.mapEffect((json) => decode(element)(json)),
        Stream.catch((error) => Stream.fromEffect(revive(tool, error)))
      )

export const make = <Index extends ToolClient.Tools, E>(
  { tools }: { readonly tools: Index },
  via: Carrier<E>
): RemoteClient<Index, E> =>
  Record.map(
    tools as ToolClient.Tools,
    ({ tool }) =>
      (args: unknown) =>
        send(via, tool, args, elementOf(tool))
  ) as unknown as RemoteClient<Index, E>

export const operation = <O extends Surface.Operation, E>(
  target: O,
  transport: Transport<E>
): OperationClient<O, E> => {
  const { streams } = target
  // Its failures stay `ToolFailed`, as its type says.
  const tool = target.tool.setFailure(Schema.Never)
  const via = carrier(transport, () => Address.ofOperation(target))
  const method = (args: unknown) => send(via, tool, args, streams ? tool.successSchema : undefined)
  return method as unknown as OperationClient<O, E>
}
