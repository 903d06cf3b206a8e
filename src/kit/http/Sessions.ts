/** Who opened each session, and which one gives way to a new one. Effect knows neither. */
export class Sessions {
  readonly #limit: number
  /** For each owner, the requests in flight on each session; the longest unused comes first. */
  readonly #byOwner = new Map<string, Map<string, number>>()
  #size = 0

  constructor(limit: number) {
    this.#limit = limit
  }

  has(owner: string, id: string): boolean {
    return this.#byOwner.get(owner)?.has(id) ?? false
  }

  add(owner: string, id: string): void {
    this.#byOwner.set(owner, (this.#byOwner.get(owner) ?? new Map<string, number>()).set(id, 0))
    this.#size++
  }

  remove(owner: string, id: string): void {
    const owned = this.#byOwner.get(owner)
    if (owned?.delete(id)) this.#size--
    if (owned?.size === 0) this.#byOwner.delete(owner)
  }

  /** Counts a request that begins or ends. */
  use(owner: string, id: string, change: 1 | -1): void {
    const owned = this.#byOwner.get(owner)
    const inFlight = owned?.get(id)
    if (owned === undefined || inFlight === undefined) return
    owned.delete(id)
    owned.set(id, inFlight + change)
  }

  get isFull(): boolean {
    return this.#size >= this.#limit
  }

  /** Removes the longest idle session of whoever has most, so that a flood displaces its sender. */
  evict(): string | undefined {
    let victim: { owner: string; id: string; count: number } | undefined
    for (const [owner, owned] of this.#byOwner) {
      if (owned.size <= (victim?.count ?? 0)) continue
      for (const [id, inFlight] of owned) {
        if (inFlight > 0) continue
        victim = { owner, id, count: owned.size }
        break
      }
    }
    if (victim) this.remove(victim.owner, victim.id)
    return victim?.id
  }
}
