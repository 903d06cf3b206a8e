import { dirname, relative } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { isDeepStrictEqual } from "node:util"
import { type Build, type Builder, describe } from "../build/Builder.ts"
import type { Tell } from "../DevEvent.ts"
import { remove } from "../workFolder.ts"
import { type Launch, ServerProcess } from "./ServerProcess.ts"

/** What answers now: a server, or the reason why there is none. */
export type State = ServerProcess | Fault

interface Fault {
  readonly fault: string
  /** All that follows its first line is the server's log, which has been shown already. */
  readonly isLogged?: boolean
}

/** The side of `dev` that clients talk to. */
export interface Relay {
  /** The port that `dev` holds for an HTTP server. */
  readonly port?: number
  /** Resolves once a new server can take calls. It need not settle if the server ends first. */
  readonly prepare: (server: ServerProcess) => Promise<void>
  /** The server has taken the place of the one before. */
  readonly adopt: (server: ServerProcess) => void
}

export interface Options {
  readonly root: string
  readonly builder: Builder
  /** Called for each build, since `.env` may have changed. */
  readonly launch: () => Launch
  readonly inspectPort: number | undefined
  readonly tell: Tell
  /** A build begins because files have changed. It ends with a `ready` or a `fault` event. */
  readonly onChange: () => void
}

const POLL_MILLIS = 100
const START_MILLIS = 30_000
/** How long the server before gets to free what only one can have, such as a port or a lock. */
const HANDOVER_MILLIS = 1000
/** A server that stops with this may start once the one before has finished its calls. */
const HELD_BY_ANOTHER =
  /^The server exited.*(EADDRINUSE|\bin use\b|\block(ed)?\b|another process)/is

const after = <A>(millis: number, value?: A) => sleep(millis, value, { ref: false })

/** Keeps a server running on the code that is on the disk now. */
export class Reloader {
  readonly #options: Options
  readonly #relay: Relay
  readonly #running = new Set<ServerProcess>()
  #spare: { readonly process: ServerProcess; readonly basis: unknown } | undefined
  #loading: Promise<State> | undefined
  #state: State = { fault: "" }
  #starting: ServerProcess | undefined
  /** The end of the last server that was given the debugger's port. */
  #debuggedEnd: Promise<unknown> = Promise.resolve()
  #isClosed = false

  constructor(options: Options, relay: Relay) {
    this.#options = options
    this.#relay = relay
  }

  /** Starts the first server, and looks for saves from then on. */
  async watch(): Promise<void> {
    this.#reload()
    while (!this.#isClosed) {
      const start = performance.now()
      this.#check()
      // However many files there are, looking takes a small share of the time.
      await after(Math.max(POLL_MILLIS, 50 * (performance.now() - start)))
    }
  }

  /**
   * What answers a request that arrives now. After a fault it tries again, since the cause may lie
   * outside the files: a database that was down, or a package that was missing.
   */
  async forRequest(): Promise<State> {
    this.#check()
    if ("fault" in this.#state || this.#state.hasEnded) this.#reload()
    return this.settled()
  }

  /** What answers once a reload that is under way has ended. */
  async settled(): Promise<State> {
    return this.#loading ?? this.#state
  }

  async close(): Promise<void> {
    this.#isClosed = true
    this.#spare?.process.child.kill()
    const running = [...this.#running]
    for (const server of running) server.stop()
    await Promise.all([this.#loading, ...running.map(({ ended }) => ended)])
  }

  #check(): void {
    if (!this.#options.builder.inputs.hasChanged) return
    // It runs old code, and may be stuck in it.
    this.#starting?.child.kill("SIGKILL")
    this.#reload()
  }

  #reload(): void {
    if (!this.#isClosed) this.#loading ??= this.#load()
  }

  async #load(): Promise<State> {
    const { builder, onChange, root, tell } = this.#options
    const start = performance.now()
    const before = this.#state
    const changed = new Set<string>()
    let state = before
    do {
      if (state instanceof ServerProcess) state.retire()
      for (const file of builder.inputs.refresh()) changed.add(relative(root, file))
      if (changed.size > 0) onChange()
      const draining = [...this.#running].map(({ ended }) => ended)
      state = await this.#start()
      if (draining.length > 0 && "fault" in state && HELD_BY_ANOTHER.test(state.fault)) {
        await Promise.race([Promise.all(draining), after(START_MILLIS)])
        state = await this.#start()
      }
    } while (builder.inputs.hasChanged && !this.#isClosed)

    this.#state = state
    this.#loading = undefined
    if (this.#isClosed) return state
    if (state instanceof ServerProcess) {
      const folders = new Set([...changed].map(dirname))
      const files = [...changed].filter((each) => !folders.has(each))
      tell({ type: "ready", millis: performance.now() - start, changed: files })
      this.#relay.adopt(state)
      void this.#noticeEnd(state)
    } else if (changed.size > 0 || !("fault" in before) || before.fault !== state.fault) {
      this.#report(state, { wasServing: false })
    }
    return state
  }

  async #noticeEnd(server: ServerProcess): Promise<void> {
    const fault = await server.explainEnd()
    if (!server.isRetired)
      this.#report((this.#state = { fault, isLogged: true }), { wasServing: true })
  }

  #report({ fault, isLogged }: Fault, { wasServing }: { readonly wasServing: boolean }): void {
    const message = isLogged ? fault.replace(/\n.*/s, "") : fault
    this.#options.tell({ type: "fault", message, wasServing })
  }

  async #start(): Promise<State> {
    const { builder, inspectPort, launch } = this.#options
    let build: Build, basis: Launch
    try {
      build = await builder.build()
      basis = launch()
    } catch (error) {
      return { fault: describe(error) }
    }
    const stopping = [...this.#running].filter(({ isIdle }) => isIdle).map(({ ended }) => ended)
    await Promise.race([Promise.all(stopping), after(HANDOVER_MILLIS)])
    if (this.#isClosed) return { fault: "create-effect-mcp dev is stopping." }

    const server = this.#takeSpare(basis, build)
    this.#running.add((this.#starting = server))
    void server.ended.then(() => {
      this.#running.delete(server)
      remove(build.folder)
    })
    if (inspectPort !== undefined) {
      void this.#debuggedEnd.then(() => server.order({ type: "inspect", port: inspectPort }))
      this.#debuggedEnd = this.#debuggedEnd.then(() => server.ended)
      // Lets that order go first, if the port is free.
      await Promise.resolve()
    }
    server.order({ type: "run", file: build.file, port: this.#relay.port })

    const tooSlow = () => ({
      fault: `The server was not ready after ${START_MILLIS / 1000} seconds.\n${server.logSince()}`,
      isLogged: true
    })
    const state = await Promise.race([
      this.#relay.prepare(server).then(() => server),
      server.explainEnd().then((fault) => ({ fault, isLogged: true })),
      // A debugger may hold it at a breakpoint.
      ...(inspectPort === undefined ? [after(START_MILLIS).then(tooSlow)] : [])
    ])
    this.#starting = undefined
    if (state !== server) server.stop()
    return state
  }

  /** Gives the process that has been waiting, and starts another for the next save. */
  #takeSpare(launch: Launch, { preload }: Build): ServerProcess {
    const spawn = (): ServerProcess => {
      const server = new ServerProcess(launch, (text) => this.#options.tell({ type: "log", text }))
      server.order({ type: "preload", files: preload })
      return server
    }
    const basis = [launch, preload]
    const spare = this.#spare
    const fits = spare && !spare.process.hasEnded && isDeepStrictEqual(spare.basis, basis)
    if (!fits) spare?.process.child.kill()
    const server = fits ? spare.process : spawn()
    this.#spare = { process: spawn(), basis }
    return server
  }
}
