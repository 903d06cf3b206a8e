/** Brings all that the process and its children print onto two streams, and masks secrets there. */
import type { ChildProcess } from "node:child_process"
import type { Socket } from "node:net"
import { redactor } from "../internal/secrets.ts"

const fs = process.getBuiltinModule("node:fs")

/** Masks secrets in all that is written to a stream, by any logger. */
export const maskSecrets = (stream: NodeJS.WriteStream): void => {
  const { write } = stream
  stream.write = (chunk: string | Uint8Array, ...rest: ReadonlyArray<unknown>): boolean => {
    // The environment is read each time, since `.env` and libraries add to it later.
    const redact = redactor(process.env)
    // Latin-1 keeps every byte, even of a character that is split between two writes.
    const masked =
      typeof chunk === "string"
        ? redact(chunk)
        : Buffer.from(redact(Buffer.from(chunk).toString("latin1")), "latin1")
    return Reflect.apply(write, stream, [masked, ...rest])
  }
}

type Args = ReadonlyArray<unknown>
type Around = (call: (args: Args) => unknown, args: Args, self: unknown) => unknown

const patch = (owner: object, names: ReadonlyArray<string>, around: Around): void => {
  const apply = (original: Function, self: unknown, args: Args) =>
    around((changed) => Reflect.apply(original, self, changed), args, self)
  for (const name of names) Reflect.set(owner, name, new Proxy(Reflect.get(owner, name), { apply }))
}

const streamOf = (descriptor: unknown) =>
  descriptor === 1 ? process.stdout : descriptor === 2 ? process.stderr : undefined

/** What `fs.write` or one of its relatives is asked to write. */
const bytesIn = ([data, first, second]: Args): Buffer => {
  if (Array.isArray(data)) return Buffer.concat(data.map((part) => bytesIn([part])))
  if (!ArrayBuffer.isView(data)) {
    const encoding = [first, second, Object(first).encoding].find((it) => typeof it === "string")
    return Buffer.from(data as string, encoding as BufferEncoding)
  }
  const { length, offset = 0 } =
    typeof first === "number" ? { offset: first, length: second } : { ...Object(first) }
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength).subarray(offset)
  return typeof length === "number" ? bytes.subarray(0, length) : bytes
}

const routeWrite: Around = (call, args) => {
  const [descriptor, ...rest] = args
  const stream = streamOf(descriptor)
  if (!stream) return call(args)
  const [bytes, done] = [bytesIn(rest), rest.at(-1)]
  stream.write(bytes)
  return typeof done === "function"
    ? process.nextTick(done, null, bytes.length, rest[0])
    : bytes.length
}

/** Replaces each of our streams in a child's options. They are copied, since the caller may use them again. */
const withStdio = (args: Args, replace: (to: NodeJS.WriteStream, index: number) => unknown): Args =>
  args.map((argument) => {
    const { detached, stdio } = Object(argument)
    const entries: unknown = stdio === "inherit" ? [0, 1, 2] : stdio
    if (!Array.isArray(entries)) return argument
    const route = (entry: unknown, index: number) => {
      const descriptor = entry === "inherit" ? index : (Object(entry).fd ?? entry)
      // Where stdout is diverted, stdin belongs to the protocol too.
      if (descriptor === 0 && Object.is(process.stdout, process.stderr)) return "ignore"
      const stream = streamOf(descriptor)
      // A detached child outlives this process, and would be left with a broken pipe.
      return stream ? (detached ? stream.fd : replace(stream, index)) : entry
    }
    return { ...Object(argument), stdio: entries.map(route) }
  })

const MAX_HELD = 2 ** 16

/** Passes on whole lines, so that no secret is cut in two. */
const forward = (pipe: Socket, to: NodeJS.WriteStream): void => {
  // As with an inherited stream, a daemon that keeps it open delays neither "close" nor our exit.
  pipe.unref().emit("close")
  let held = ""
  const pass = (end: number) => {
    if (end > 0) to.write(Buffer.from(held.slice(0, end), "latin1"))
    held = held.slice(end)
  }
  pipe.on("data", (chunk: Buffer) => {
    held += chunk.toString("latin1")
    pass(held.lastIndexOf("\n") + 1 || (held.length > MAX_HELD ? held.length : 0))
  })
  for (const event of ["end", "error"]) pipe.on(event, () => pass(held.length))
}

const routeChild: Around = (call, args, self) => {
  const child = self as ChildProcess
  const piped = new Map<number, NodeJS.WriteStream>()
  const result = call(withStdio(args, (to, index) => piped.set(index, to) && "pipe"))
  for (const [index, to] of child.stdio ? piped : []) {
    forward(child.stdio[index] as Socket, to)
    Reflect.set(child.stdio, index, null)
    if (index < 3) Reflect.set(child, ["stdin", "stdout", "stderr"][index]!, null)
  }
  return result
}

/** Its output goes to a file without a name: a pipe would make it wait for any daemon that it starts. */
const routeBlockingChild: Around = (call, args) => {
  const files = new Map<NodeJS.WriteStream, number>()
  const fileFor = (to: NodeJS.WriteStream) => {
    const path = `${process.getBuiltinModule("node:os").tmpdir()}/${crypto.randomUUID()}`
    if (files.has(to)) return files.get(to)
    try {
      files.set(to, fs.openSync(path, "wx+", 0o600))
      fs.unlinkSync(path)
    } catch {
      // On a read-only disk the child must still run.
    }
    return files.get(to) ?? Object(to).fd
  }
  try {
    return call(withStdio(args, fileFor))
  } finally {
    for (const [to, file] of files) {
      const output = Buffer.alloc(fs.fstatSync(file).size)
      to.write(output.subarray(0, fs.readSync(file, output, { position: 0 })))
      fs.closeSync(file)
    }
  }
}

let isRouted = false

/**
 * Sends what `node:fs` and child processes write to descriptors 1 and 2 through `process.stdout`
 * and `process.stderr`, where it is diverted and masked like the rest.
 */
export const routeDescriptors = (): void => {
  if (isRouted) return
  isRouted = true
  // A stream to a file takes `fs.writeSync` when it is made, and needs the real one.
  for (const descriptor of [1, 2]) streamOf(descriptor)
  patch(fs, ["write", "writeSync", "writev", "writevSync", "writeFileSync"], routeWrite)
  const childProcess = process.getBuiltinModule("node:child_process")
  // Every asynchronous way to start a child ends in this method.
  patch(childProcess.ChildProcess.prototype, ["spawn"], routeChild)
  patch(childProcess, ["spawnSync", "execSync", "execFileSync"], routeBlockingChild)
  process.getBuiltinModule("node:module").syncBuiltinESMExports()
}
