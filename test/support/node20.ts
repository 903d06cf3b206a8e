// Vitest calls Map.groupBy to print a failed test, and Node 20 lacks it.
if (!("groupBy" in Map)) {
  const groupBy = <A, K>(items: Iterable<A>, keyOf: (item: A) => K): Map<K, Array<A>> => {
    const groups = new Map<K, Array<A>>()
    for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item])
    return groups
  }
  Object.assign(Map, { groupBy })
}
