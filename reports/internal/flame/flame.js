// A differential flame graph. A frame is as wide as both sides' amounts together, so what only one side has still shows.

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

function amount(value, unit, signDisplay = "auto") {
  const scales = unit === "bytes" ? [[1e9, " GB"], [1e6, " MB"], [1e3, " kB"], [0, " B"]] : [[0, ""]];
  const [size, symbol] = scales.find(([size]) => Math.abs(value) >= size * 0.9995);
  const digits = size ? {maximumSignificantDigits: 3} : {maximumFractionDigits: 2};
  return new Intl.NumberFormat("en", {...digits, signDisplay}).format(value / (size || 1)) + symbol;
}

// shortName keeps a function's package, or in a narrow frame the function alone. Type arguments and the number
// of an init function hold dots too, and go first.
function shortName(name, narrow) {
  const bare = name.replace(/\[.*?\]|\.\d+$/g, "");
  return bare.slice(bare.lastIndexOf(narrow && !bare.endsWith(".init") ? "." : "/") + 1);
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

function flameGraph(container) {
  const {sides, functions, graphs} = JSON.parse(container.querySelector("script").textContent);
  const compared = sides.length > 1;
  const options = (texts, from = 0) => texts.map((text, i) => new Option(text, from + i));
  const titles = [...new Set(graphs.map(g => g.title))];
  const profile = element("select", {name: "profile", onchange: listPhases}, ...options(titles));
  const phase = element("select", {name: "phase", onchange: load});
  const side = element("select", {name: "side", onchange: load}, ...(compared ? options(sides.slice(1), 1) : options(sides)));
  const reset = element("button", {type: "button", name: "reset", onclick: () => zoom(root, true)}, "Reset zoom");
  const key = element("p", {className: "key"});
  const frames = element("div", {className: "frames", role: "group", ariaLabel: "Flame graph", onkeydown: move});
  const reading = element("p", {className: "reading", role: "status"});
  let graph, root, current, buttons = new Map();

  const phasesOfProfile = () => graphs.filter(g => g.title === titles[profile.value]);

  function listPhases() {
    const list = phasesOfProfile(), same = list.findIndex(g => g.phase === graph?.phase);
    phase.replaceChildren(...options(list.map(g => g.phase)));
    phase.value = same >= 0 ? same : Math.max(0, list.findIndex(g => g.first));
    load();
  }

  function load() {
    graph = phasesOfProfile()[phase.value];
    const lacking = [...new Set([0, +side.value])].filter(i => graph.trials[i] === 0);
    key.hidden = !compared || lacking.length > 0;
    if (lacking.length > 0) {
      frames.hidden = reset.disabled = true;
      reading.textContent = `No such profile was captured for ${lacking.map(i => sides[i]).join(" or ")}.`;
      return;
    }
    frames.hidden = false;
    key.replaceChildren(
      element("span", {className: "less"}, `less than ${sides[0]}`), element("span", {}, "the same"),
      element("span", {className: "more"}, `more than ${sides[0]}`));
    root = tree(graph, functions, side.value);
    zoom(root, false);
  }

  const change = frame => amount(frame.after - frame.before, graph.unit, "exceptZero");

  function figures(frame) {
    const after = `${sides[side.value]}: ${amount(frame.after, graph.unit)}`;
    if (!compared) return after;
    const share = frame.before ? ` (${amount(Math.round(1000 * (frame.after / frame.before - 1)) / 10, "", "exceptZero")}%)` : "";
    return `${sides[0]}: ${amount(frame.before, graph.unit)} → ${after}, a change of ${change(frame)}${share}`;
  }

  const show = frame => reading.replaceChildren(element("code", {}, frame.name), figures(frame));

  function button({frame, left, width, cut}, zoomed) {
    const short = shortName(frame.name, width < 0.15), difference = frame.after - frame.before;
    const node = element("button", {
      type: "button", tabIndex: -1, title: frame.name, className: frame.depth < zoomed.depth ? "caller" : "",
      onclick: () => zoom(frame, true), onfocus: () => select(frame),
      onpointerenter: () => show(frame), onpointerleave: () => show(current),
    });
    node.classList.toggle("cut", !!cut);
    if (width > 0.02) node.append(element("span", {}, difference ? `${short} ${change(frame)}` : short));
    Object.assign(node.style, {left: `${100 * left}%`, width: `${100 * width}%`});
    node.style.setProperty("--depth", frame.depth);
    node.style.setProperty("--hue", difference > 0 ? "var(--more)" : "var(--less)");
    node.style.setProperty("--strength", `${difference && 100 * Math.abs(difference) / Math.max(frame.before, frame.after)}%`);
    return node;
  }

  function zoom(frame, focus) {
    const placed = place(frame);
    buttons = new Map(placed.map(p => [p.frame, button(p, frame)]));
    frames.replaceChildren(...buttons.values());
    frames.style.setProperty("--rows", 1 + Math.max(...placed.map(p => p.frame.depth)));
    reset.disabled = frame === root;
    select(frame);
    if (focus) buttons.get(frame).focus();
  }

  // select makes a frame the graph's one stop for the Tab key.
  function select(frame) {
    if (buttons.has(current)) buttons.get(current).tabIndex = -1;
    current = frame;
    buttons.get(frame).tabIndex = 0;
    show(frame);
  }

  function move(event) {
    const row = [...buttons.keys()].filter(frame => frame.depth === current.depth), at = row.indexOf(current);
    const targets = {ArrowUp: current.parent, ArrowDown: current.children[0], ArrowLeft: row[at - 1], ArrowRight: row[at + 1]};
    if (event.key === "Escape") {
      zoom(root, true);
    } else if (event.key in targets && !event.altKey && !event.metaKey) {
      event.preventDefault();
      buttons.get(targets[event.key])?.focus();
    }
  }

  const labelled = (text, control) => element("label", {}, text, control);
  container.append(
    element("div", {className: "controls"}, labelled("Profile", profile), labelled("Phase", phase), labelled("Side", side), reset),
    key, frames, reading);
  listPhases();
}

document.querySelectorAll(".flame").forEach(flameGraph);
