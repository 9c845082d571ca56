// Sorting, filtering, downloads, links into folds, and printing. The page is complete without them.

// element builds a node. Strings among its children stay text.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const labelled = (text, control) => element("label", {}, text, control);

// sortable makes a column's heading step through ascending, descending and the order as written. A body's rows stay
// together, at the place of the one that would come first.
function sortable(table) {
  const written = [...table.tBodies], headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", {numeric: true});
  for (const heading of headings.filter(h => h.dataset.sort)) {
    const ranked = heading.dataset.sort === "rank";
    const keyOf = cell => ranked ? cell.dataset.rank : cell.textContent;
    const onclick = () => {
      const order = {ascending: "descending", descending: null}[heading.ariaSort ?? ""];
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = order === undefined ? "ascending" : order;
      const sign = {ascending: 1, descending: -1}[heading.ariaSort] ?? 0;
      // A cell with no value goes last in either direction.
      const compare = (a, b) => a && b ? sign * (ranked ? a - b : collator.compare(a, b)) : !a - !b;
      const groups = written.map(body => ({body, key: [...body.rows].map(row => keyOf(row.cells[heading.cellIndex])).sort(compare)[0]}));
      if (sign) groups.sort((a, b) => compare(a.key, b.key));
      for (const {body} of groups) table.append(body);
    };
    heading.append(element("button", {type: "button", onclick}, ...heading.childNodes));
  }
}

// filterable adds a list to choose one fold from, and a box for words. A body's rows stay if one of them holds every
// word, in itself, in the body's first cell or in the fold's name.
function filterable(section) {
  // Laying out more rows than this at each key would make typing lag.
  const mostToUnfold = 400;
  const all = [...section.querySelectorAll("details")];
  const input = element("input", {type: "search", placeholder: "words to match", oninput: update}), status = element("output");
  const choice = element("select", {onchange: update}, new Option("any"), ...all.map(fold => new Option(fold.dataset.name)));
  let folds;
  const index = () => all.map(fold => {
    const groups = [...fold.querySelectorAll("tbody")].map(body => ({
      body,
      texts: [...body.rows].map(row => [fold.dataset.name, ...[body.rows[0].cells[0], ...row.cells].map(cell => cell.textContent)].join(" ").toLowerCase()),
    }));
    return {fold, groups, count: fold.querySelector("summary").appendChild(element("small"))};
  });
  function update() {
    folds ??= index();
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean), typed = words.length > 0, chosen = all[choice.selectedIndex - 1];
    let shown = 0, total = 0, rows = 0;
    for (const {fold, groups, count} of folds) {
      fold.hidden = chosen && fold !== chosen;
      if (fold.hidden) continue;
      for (const {body, texts} of groups) body.hidden = !texts.some(text => words.every(word => text.includes(word)));
      const matches = groups.filter(({body}) => !body.hidden);
      fold.hidden = matches.length === 0;
      count.textContent = typed ? `${matches.length} matching` : "";
      shown += matches.length;
      total += groups.length;
      for (const {texts} of matches) rows += texts.length;
    }
    for (const fold of all) fold.open = chosen ? fold === chosen : typed && rows <= mostToUnfold;
    status.value = typed ? `${shown} of ${total} match “${words.join(" ")}”` : "";
  }
  section.prepend(element("div", {className: "controls"}, labelled("Phase", choice), labelled("Filter", input), status));
}

// downloadable offers a chart as files, which it makes from what the page holds.
function downloadable(figure) {
  const image = figure.querySelector("img"), {name, csv} = figure.dataset;
  const decode = base64 => Uint8Array.from(atob(base64), c => c.charCodeAt(0));
  const formats = {
    svg: () => new Blob([decode(image.src.split(",")[1])], {type: "image/svg+xml"}),
    png() {
      // As sharp as the PNG in the result folder: 144 dots an inch, where a page has 96.
      const scale = 1.5;
      const canvas = element("canvas", {width: scale * image.naturalWidth, height: scale * image.naturalHeight});
      canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
      return new Promise(resolve => canvas.toBlob(resolve));
    },
    csv: csv && (() => new Response(
      new Blob([decode(csv)]).stream().pipeThrough(new DecompressionStream("gzip")), {headers: {"Content-Type": "text/csv"}}).blob()),
  };
  const button = ([format, make]) => element("button", {
    type: "button", name: format, ariaLabel: `Save “${image.alt}” as ${format.toUpperCase()}`,
    onclick: async () => element("a", {href: URL.createObjectURL(await make()), download: `${name}.${format}`}).click(),
  }, format.toUpperCase());
  figure.append(element("figcaption", {className: "controls"}, "Save as", ...Object.entries(formats).filter(([, make]) => make).map(button)));
}

// reveal opens the folds around a link's target, and the one that the target stands before. It leaves scrolling to the
// browser, which must first note where Back is to return to.
function reveal(hash) {
  const target = hash && [...document.querySelectorAll("[id]")].find(node => new URL(`#${node.id}`, "file:///").hash === hash);
  if (!target) return;
  if (target.matches("a:has(+ details)")) target.nextElementSibling.open = true;
  for (let fold = target.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
  return target;
}

document.querySelectorAll("table").forEach(sortable);
document.querySelectorAll(".filter").forEach(filterable);
document.querySelectorAll("figure").forEach(downloadable);

// A second click on a link changes no hash, and its fold may have been closed since.
addEventListener("click", event => reveal(event.target.closest("a")?.hash));
addEventListener("hashchange", () => reveal(location.hash));
addEventListener("load", () => reveal(location.hash)?.scrollIntoView());

// For browsers in which the print style cannot open a fold.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach(fold => fold.open = false), {once: true});
});
