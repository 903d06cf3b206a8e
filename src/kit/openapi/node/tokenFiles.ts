/** Stores refresh tokens in the user's state folder, a file for each. */
import { Effect, Schedule } from "effect"
import { UserDirectories } from "effect/persistence"
import { Serverless } from "../../internal/seams.ts"
import { type Store, StoreError, unavailable } from "../RefreshTokens.ts"

/** Longer than a request for a token may take. An older claim is that of a killed process. */
const CLAIM_MILLIS = 20_000

const inFolder = (folder: string): Store => {
  // Not an import, which a Worker's bundle would have too.
  const fs = process.getBuiltinModule("node:fs")
  const pathOf = (name: string) => `${folder}/${name}`
  const onDisk = <A>(work: () => A) =>
    Effect.try({
      try: work,
      catch: (error) =>
        new StoreError({ message: `${error}. Set XDG_STATE_HOME to a folder that can be written.` })
    })
  const remove = (name: string) => fs.rmSync(pathOf(name), { force: true })

  const isLive = (claim: string): boolean => {
    const madeAt = fs.statSync(pathOf(claim), { throwIfNoEntry: false })?.mtimeMs ?? 0
    if (Math.abs(Date.now() - madeAt) < CLAIM_MILLIS) return true
    remove(claim)
    return false
  }
  /** Each process has a file of its own, so clearing an old claim can never remove a new one. */
  const tryToClaim = (id: string, own: string): boolean => {
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 })
    fs.writeFileSync(pathOf(own), "")
    const isRival = (name: string) => name !== own && name.startsWith(`${id}.lock.`) && isLive(name)
    if (!fs.readdirSync(folder).some(isRival)) return true
    remove(own)
    return false
  }

  return {
    read: (id) =>
      onDisk(() => (fs.existsSync(pathOf(id)) ? fs.readFileSync(pathOf(id), "utf8") : undefined)),
    write: (id, text) =>
      onDisk(() => {
        fs.writeFileSync(pathOf(`${id}.new`), text, { mode: 0o600, flush: true })
        fs.renameSync(pathOf(`${id}.new`), pathOf(id))
      }),
    exclusively: (id, work) => {
      const own = `${id}.lock.${crypto.randomUUID()}`
      const claim = Effect.repeat(
        onDisk(() => tryToClaim(id, own)),
        { until: (isOurs) => isOurs, schedule: Schedule.jittered(Schedule.spaced("50 millis")) }
      )
      return Effect.ensuring(Effect.andThen(claim, work), Effect.ignore(onDisk(() => remove(own))))
    }
  }
}

export const tokenFiles: Effect.Effect<Store> = Effect.gen(function* () {
  if (yield* Serverless) return unavailable("A serverless host has no disk to keep it on.")
  return yield* Effect.match(UserDirectories.make().state("effect-mcp-tokens"), {
    onSuccess: inFolder,
    onFailure: ({ reason }) => unavailable(`${reason.description}. Set XDG_STATE_HOME to a folder.`)
  })
})
