// Sorting, filtering and printing. The page is complete without them.

// element builds a node. Strings among its children stay text.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// sortable makes a column's heading step through ascending, descending and the order as written.
function sortable(table) {
  const body = table.tBodies[0], written = [...body.rows], headings = [...table.tHead.rows[0].cells];
  const collator = new Intl.Collator("en", {numeric: true});
  for (const heading of headings.filter(h => h.dataset.sort)) {
    const ranked = heading.dataset.sort === "rank";
    const keyOf = cell => ranked ? cell.dataset.rank : cell.textContent;
    const compare = ranked ? (a, b) => a - b : collator.compare;
    const onclick = () => {
      const order = {ascending: "descending", descending: null}[heading.ariaSort ?? ""];
      for (const other of headings) other.ariaSort = null;
      heading.ariaSort = order === undefined ? "ascending" : order;
      const sign = {ascending: 1, descending: -1}[heading.ariaSort];
      const rows = written.map(row => ({row, key: keyOf(row.cells[heading.cellIndex])}));
      // A cell with no value goes last in either direction.
      if (sign) rows.sort((a, b) => a.key && b.key ? sign * compare(a.key, b.key) : !a.key - !b.key);
      body.replaceChildren();
      for (const {row} of rows) body.append(row);
    };
    heading.append(element("button", {type: "button", onclick}, ...heading.childNodes));
  }
}

// filterable adds a box that keeps the rows which hold every word typed, in themselves or in their fold's summary.
function filterable(section) {
  // Laying out more rows than this at each key would make typing lag.
  const mostToUnfold = 400;
  const input = element("input", {type: "search", placeholder: "words to match"}), status = element("output");
  let folds;
  const index = () => [...section.querySelectorAll("details")].map(fold => {
    const summary = fold.querySelector("summary"), title = summary.textContent.split(":")[0];
    const rows = [...fold.querySelectorAll("tbody tr")].map(row => (
      {row, text: [title, ...[...row.cells].map(cell => cell.textContent)].join(" ").toLowerCase()}));
    return {fold, rows, count: summary.appendChild(element("small"))};
  });
  input.oninput = () => {
    folds ??= index();
    const words = input.value.toLowerCase().split(/\s+/).filter(Boolean), active = words.length > 0;
    let shown = 0, total = 0;
    for (const {fold, rows, count} of folds) {
      for (const {row, text} of rows) row.hidden = !words.every(word => text.includes(word));
      const matches = rows.filter(({row}) => !row.hidden).length;
      fold.hidden = active && matches === 0;
      count.textContent = active ? `${matches} matching` : "";
      shown += matches;
      total += rows.length;
    }
    for (const {fold} of folds) fold.open = active && shown <= mostToUnfold;
    status.value = active ? `${shown} of ${total} rows match “${words.join(" ")}”` : "";
  };
  section.prepend(element("div", {className: "controls"}, element("label", {}, section.dataset.label, input), status));
}

document.querySelectorAll("table").forEach(sortable);
document.querySelectorAll(".filter").forEach(filterable);

// For browsers in which the print style cannot open a fold.
addEventListener("beforeprint", () => {
  const closed = document.querySelectorAll("details:not([open])");
  for (const fold of closed) fold.open = true;
  addEventListener("afterprint", () => closed.forEach(fold => fold.open = false), {once: true});
});
