// A differential flame graph. A frame is as wide as both sides' amounts together, so what only one side has still shows.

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

// withFaintPath sets a function's import path apart from its package and name.
function withFaintPath(name) {
  const path = name.match(/^[^[(]*\//)?.[0] ?? "";
  return [element("span", {className: "path"}, path), name.slice(path.length)];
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
  const search = element("input", {type: "search", name: "search", placeholder: "part of a function's name", oninput: () => find(null)});
  const found = element("p", {className: "found", role: "status"}), own = element("table", {className: "own"});
  const key = element("p", {className: "key"});
  const frames = element("div", {className: "frames", role: "group", ariaLabel: "Flame graph", onkeydown: move});
  const reading = element("p", {className: "reading", role: "status"});
  let graph, rows, root, current, changes, picked, buttons = new Map();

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
      frames.hidden = own.hidden = found.hidden = reset.disabled = search.disabled = true;
      reading.textContent = `No such profile was captured for ${lacking.map(i => sides[i]).join(" or ")}.`;
      return;
    }
    frames.hidden = own.hidden = search.disabled = false;
    key.replaceChildren(
      element("span", {className: "less"}, `less than ${sides[0]}`), element("span", {}, "the same, or only moved"),
      element("span", {className: "more"}, `more than ${sides[0]}`));
    root = tree(graph, functions, side.value);
    changes = netChanges(root);
    rows = graph.own.map(([, name, ...amounts]) => ({name: functions[name], before: amounts[0], after: amounts[side.value]}));
    listOwn();
    zoom(root, false);
  }

  // listOwn fills the table of the functions that themselves changed most, or with one side hold most.
  function listOwn() {
    const mostRows = 15, size = row => Math.abs(compared ? row.after - row.before : row.after);
    const largest = rows.filter(size).sort((a, b) => size(b) - size(a)).slice(0, mostRows);
    const line = (tag, name, ...figures) => element("tr", {},
      element(tag, {}, name), ...figures.slice(0, compared ? 3 : 1).map(text => element(tag, {className: "n"}, text)));
    const pick = name => element("button", {type: "button", title: name, onclick() {
      search.value = name;
      zoom(root, false);
      find(name);
      search.scrollIntoView();
    }}, element("code", {}, ...withFaintPath(name)));
    own.hidden = largest.length === 0;
    own.replaceChildren(
      element("caption", {}, `Functions by their own ${compared ? "change" : "amount"}, as in the causes. Click one to find it in the graph.`),
      element("thead", {}, line("th", "Function", compared ? "Change" : "Amount", sides[0], sides[side.value])),
      ...largest.map(row => element("tbody", {}, line("td", pick(row.name),
        compared ? change(row) : amount(row.after, graph.unit), amount(row.before, graph.unit), amount(row.after, graph.unit)))));
  }

  // find marks exactly one function, or else those whose names hold what was typed. It sums the table's amounts, since
  // the graph lacks small frames.
  function find(exactly) {
    picked = exactly;
    const typed = search.value.trim().toLowerCase();
    const matches = frame => picked ? frame.name === picked : frame.name.toLowerCase().includes(typed);
    for (const [frame, node] of buttons) {
      const match = typed !== "" && frame !== root && matches(frame);
      node.classList.toggle("match", match);
      // The way to a match that is too narrow or too deep to draw.
      node.classList.toggle("above", typed !== "" && !match && frame.children.some(child => !buttons.has(child) && holds(child, matches)));
    }
    frames.classList.toggle("searched", typed !== "");
    found.hidden = typed === "";
    const matching = rows.filter(row => row.before + row.after > 0 && matches(row));
    const total = key => matching.reduce((sum, row) => sum + row[key], 0);
    found.textContent = matching.length === 0 ? "No function that matches has an amount of its own." :
      `${matching.length} ${matching.length === 1 ? "function" : "functions"}, without callees. ${figures({before: total("before"), after: total("after")})}`;
  }

  const change = frame => amount(frame.after - frame.before, graph.unit, "exceptZero");

  function figures(frame) {
    const after = `${sides[side.value]}: ${amount(frame.after, graph.unit)}`;
    if (!compared) return after;
    const share = frame.before ? ` (${amount(Math.round(1000 * (frame.after / frame.before - 1)) / 10, "", "exceptZero")}%)` : "";
    return `${sides[0]}: ${amount(frame.before, graph.unit)} → ${after}, a change of ${change(frame)}${share}`;
  }

  function show(frame) {
    const net = amount(changes.get(frame.name), graph.unit, "exceptZero");
    reading.replaceChildren(element("code", {}, frame.name), figures(frame), net === change(frame) ? "" : `. With its callees, under all the callers drawn: ${net}`);
  }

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
    // What only moved here from another caller is no change of the function's, and gets no colour.
    const kept = Math.max(0, Math.min(Math.abs(difference), Math.sign(difference) * changes.get(frame.name)));
    node.style.setProperty("--strength", `${kept && 100 * kept / Math.max(frame.before, frame.after)}%`);
    return node;
  }

  function zoom(frame, focus) {
    const placed = place(frame);
    buttons = new Map(placed.map(p => [p.frame, button(p, frame)]));
    frames.replaceChildren(...buttons.values());
    frames.style.setProperty("--rows", 1 + Math.max(...placed.map(p => p.frame.depth)));
    reset.disabled = frame === root;
    select(frame);
    find(picked);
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

  container.append(
    element("div", {className: "controls"}, labelled("Profile", profile), labelled("Phase", phase), labelled("Side", side)),
    element("div", {className: "scroll"}, own),
    element("div", {className: "controls"}, labelled("Search", search), reset),
    found, key, element("div", {}, frames, reading));
  listPhases();
}

document.querySelectorAll(".flame").forEach(flameGraph);
