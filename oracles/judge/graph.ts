// Digests of what each node of a graph leads to, in time that is linear in its edges.

/** For each node, a digest of its label and of those of all that it reaches. The nodes of a cycle share one. */
export function digestGraph<Node>(
  nodes: readonly Node[],
  edges: (node: Node) => Node[],
  label: (node: Node) => string,
  digest: (...parts: string[]) => string,
): Map<Node, string> {
  const digests = new Map<Node, string>();
  // Tarjan's algorithm: a cycle is closed only after all that it leads to.
  const open: { node: Node; next: Node[] }[] = [];
  const depths = new Map<Node, number>();
  const visit = (node: Node): number => {
    if (digests.has(node)) return Infinity;
    const known = depths.get(node);
    if (known !== undefined) return known;
    const [depth, next] = [open.length, edges(node)];
    depths.set(node, depth);
    open.push({ node, next });
    let lowest = depth;
    for (const other of next) lowest = Math.min(lowest, visit(other));
    if (lowest < depth) return lowest;
    const cycle = open.splice(depth);
    const beyond = new Set(cycle.flatMap((it) => it.next.flatMap((other) => digests.get(other) ?? [])));
    const result = digest(...cycle.map((it) => label(it.node)).sort(), ...[...beyond].sort());
    for (const it of cycle) digests.set(it.node, result);
    return Infinity;
  };
  nodes.forEach(visit);
  return digests;
}
