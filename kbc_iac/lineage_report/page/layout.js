// Puts boxes in layers from left to right, so that data flows one way. It knows nothing of the page.

const GAP = { x: 44, y: 14, group: 40, margin: 24 };

/**
 * Sets `x` and `y` on each box, and returns the size of the whole. A link is a pair of boxes.
 * A box has a `width`, a `height`, and an `anchor`: how far below its top its links meet it.
 */
function layOut(boxes, links) {
  for (const box of boxes) Object.assign(box, { before: new Set(), after: new Set() });
  for (const [source, target] of links) {
    source.after.add(target);
    target.before.add(source);
  }
  const size = { width: 0, height: 0 };
  let top = GAP.margin;
  for (const group of connectedGroups(boxes)) {
    stack(inLayers(group));
    const highest = group.reduce((y, box) => Math.min(y, box.y), Infinity);
    for (const box of group) {
      box.x = GAP.margin + box.layer * (box.width + GAP.x);
      box.y += top - highest;
      size.width = Math.max(size.width, box.x + box.width + GAP.margin);
      size.height = Math.max(size.height, box.y + box.height + GAP.margin);
    }
    top = size.height - GAP.margin + GAP.group;
  }
  return size;
}

/** Returns the groups of boxes that no link joins to each other, largest first. */
function connectedGroups(boxes) {
  const left = new Set(boxes);
  const groups = [];
  for (const first of left) {
    const group = new Set([first]);
    for (const box of group) {
      left.delete(box);
      for (const other of [...box.before, ...box.after]) group.add(other);
    }
    groups.push([...group]);
  }
  return groups.sort((a, b) => b.length - a.length);
}

/** Returns the boxes with each before those that it leads to, except in a cycle. A chain is too long for recursion. */
function inFlowOrder(boxes) {
  const seen = new Set();
  const finished = [];
  const sourcesFirst = [...boxes.filter((box) => !box.before.size), ...boxes];
  const pending = [{ next: sourcesFirst.values() }];
  while (pending.length) {
    const { value: box, done } = pending.at(-1).next.next();
    if (done) {
      finished.push(pending.pop().box);
    } else if (!seen.has(box)) {
      seen.add(box);
      pending.push({ box, next: box.after.values() });
    }
  }
  return finished.filter(Boolean).reverse();
}

function inLayers(group) {
  const ordered = inFlowOrder(group);
  for (const box of ordered) {
    box.layer = [...box.before].reduce((layer, other) => Math.max(layer, (other.layer ?? -1) + 1), 0);
  }
  // A box then moves right, up to the first that it leads to, if that shortens more links than it stretches.
  const layers = [];
  for (const box of ordered.reverse()) {
    const later = [...box.after].map((other) => other.layer).filter((layer) => layer > box.layer);
    if (later.length && later.length >= box.before.size) box.layer = later.reduce((a, b) => Math.min(a, b)) - 1;
    (layers[box.layer] ??= []).push(box);
  }
  return layers.filter(Boolean);
}

/** Sweeps to and fro, and moves each box level with its neighbours. That also undoes most crossings. */
function stack(layers) {
  for (const layer of layers) settle(layer, () => 0);
  for (const side of ["before", "after", "before", "after", "before"]) {
    for (const layer of side === "before" ? layers : [...layers].reverse()) {
      settle(layer, (box) => mean([...(box[side].size ? box[side] : [box])].map((other) => other.y + other.anchor)));
    }
  }
}

/** Puts a layer's boxes as near to where they want their anchors as they can be without overlapping. */
function settle(layer, wantedAnchor) {
  for (const box of layer) box.wanted = wantedAnchor(box);
  layer.sort((a, b) => a.wanted - b.wanted);
  const runs = []; // of boxes that touch, and so move together
  for (const box of layer) {
    let run = { count: 1, top: box.wanted - box.anchor, height: box.height + GAP.y };
    while (runs.length && runs.at(-1).top + runs.at(-1).height > run.top) {
      const above = runs.pop();
      const count = above.count + run.count;
      const top = (above.top * above.count + (run.top - above.height) * run.count) / count;
      run = { count, top, height: above.height + run.height };
    }
    runs.push(run);
  }
  let index = 0;
  for (let { count, top } of runs) {
    for (const box of layer.slice(index, (index += count))) {
      box.y = top;
      top += box.height + GAP.y;
    }
  }
}

const mean = (numbers) => numbers.reduce((sum, number) => sum + number, 0) / numbers.length;
