// The graph of view.py, and the paths through it. The files of this folder are joined into one script.

const data = JSON.parse(document.getElementById("data").textContent);
const DIRECTIONS = ["upstream", "downstream"];

// A column belongs to a table, and a step to a job. A table or a job is its own `whole`.
const nodes = data.nodes.map((node) => ({ ...node, parts: [], upstream: [], downstream: [] }));
const isWhole = (node) => node.whole === node;
for (const node of nodes) {
  node.whole = nodes[node.whole] ?? node;
  if (!isWhole(node)) node.whole.parts.push(node);
}

const edges = data.edges.map(([source, target, place, isCertain, note, ...inputs]) => {
  const [madeFrom, maybeFrom] = inputs.map((numbers) => new Set(numbers.map((number) => nodes[number])));
  return { source: nodes[source], target: nodes[target], place, isCertain, note, madeFrom, maybeFrom };
});
for (const edge of edges) {
  // A path can widen from a column to whole tables, but it never narrows again.
  if (isWhole(edge.target) || !isWhole(edge.source)) edge.source.downstream.push(edge);
  if (isWhole(edge.source) || !isWhole(edge.target)) edge.target.upstream.push(edge);
}

const wholes = nodes.filter(isWhole);
const wholeEdges = edges.filter((edge) => isWhole(edge.source) && isWhole(edge.target));
const endOf = (edge, direction) => (direction === "upstream" ? edge.source : edge.target);

function fullName(node) {
  const name = node.kind === "column" ? `${node.whole.name}.${node.name}` : node.whole.name;
  return data.environments.length > 1 ? `${node.whole.environment}: ${name}` : name;
}

/** A job does not make each of its tables from all that it reads, so the way on from it depends on the way in. */
function edgesAfter(edge, side, onlyCertain) {
  const node = endOf(edge, side);
  if (node.kind !== "job") return node[side];
  return node[side].filter((other) => {
    const [read, write] = side === "upstream" ? [other, edge] : [edge, other];
    return write.madeFrom.has(read.source) || (!onlyCertain && write.maybeFrom.has(read.source));
  });
}

/** Returns what the nodes come from and lead to. Each node and edge on the way has a mark that says how to draw it. */
function pathThrough(starts) {
  const path = { starts, nodes: new Map(), edges: new Map() };
  for (const node of starts) path.nodes.set(node, { side: "chosen", isCertain: true });
  // The certain edges go first, so that what is left is only possible.
  for (const isCertain of [true, false]) {
    for (const side of DIRECTIONS) {
      const reached = new Set(starts.flatMap((node) => node[side])); // a Set's loop also visits what is added to it
      for (const edge of reached) {
        if (isCertain && !edge.isCertain) continue;
        const next = endOf(edge, side);
        if (!path.edges.has(edge)) path.edges.set(edge, { side, isCertain });
        if (!path.nodes.has(next)) path.nodes.set(next, { side, isCertain, place: edge.place });
        for (const onward of edgesAfter(edge, side, isCertain)) reached.add(onward);
      }
    }
  }
  return { ...path, wholes: [...new Set([...path.nodes.keys()].map((node) => node.whole))] };
}
