// The arithmetic of a call tree.

// tree links the frames of a graph, with the amounts of the reference and of one side.
function tree(graph, functions, side) {
  const path = [];
  for (const [depth, name, ...amounts] of graph.frames) {
    const before = amounts[0], after = amounts[side], parent = path[depth - 1];
    path[depth] = {name: depth ? functions[name] : "total", depth, before, after, size: before + after, parent, children: []};
    parent?.children.push(path[depth]);
  }
  return path[0];
}

// holds says whether a frame, or one below it, matches.
const holds = (frame, matches) => matches(frame) || frame.children.some(child => holds(child, matches));

// netChanges gives each function's change under all its callers together. A recursive call counts once.
function netChanges(root) {
  const changes = new Map(), callers = new Set();
  (function visit(frame) {
    const outermost = !callers.has(frame.name);
    if (outermost) changes.set(frame.name, (changes.get(frame.name) ?? 0) + frame.after - frame.before);
    callers.add(frame.name);
    frame.children.forEach(visit);
    if (outermost) callers.delete(frame.name);
  })(root);
  return changes;
}

// place gives a left edge and a width, as shares of the graph, to the frames that show when one is zoomed to.
function place(zoomed) {
  const narrowest = 0.001, mostRows = 30, placed = [];
  for (let frame = zoomed.parent; frame; frame = frame.parent) placed.unshift({frame, left: 0, width: 1});
  (function visit(frame, left, width) {
    const cut = frame.depth - zoomed.depth >= mostRows && frame.children.length > 0;
    placed.push({frame, left, width, cut});
    for (const child of cut ? [] : frame.children.sort((a, b) => b.size - a.size)) {
      const share = child.size / zoomed.size;
      if (share >= narrowest) visit(child, left, share);
      left += share;
    }
  })(zoomed, 0, 1);
  return placed;
}
