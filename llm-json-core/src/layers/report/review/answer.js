// A list or object as a table, in which any value can be changed and any row added or removed.

/** @type {(run: Run, part: Part) => ?Doubt | undefined} */
function doubtAbout(run, { path }) {
  run.doubts ??= new Map(run.fields.map((field) => [field.path, field.doubt]));
  return run.doubts.get(path);
}

/** @type {(run: Run, part: Part) => HTMLElement} */
function partView(run, part) {
  const decision = run.decided.get(part.path);
  if (decision === REMOVED) return element("s", "", wordsOf(currentValue(run, part)));
  if (part.items && !replaces(decision)) return listView(run, part);
  if (part.members && !replaces(decision)) return objectView(run, part);
  const value = currentValue(run, part);
  const cell = button("cell", () => correct(part), wordsOf(value, "\n"));
  cell.title = `Change ${visible(titleOf(part))}`;
  cell.classList.toggle("empty", value === null);
  cell.classList.toggle("changed", replaces(decision));
  cell.classList.toggle("doubted", decision === undefined && Boolean(doubtAbout(run, part)));
  return cell;
}

/** @type {(run: Run, part: Part) => HTMLElement[]} The buttons beside a row or a field. */
function toolsFor(run, part) {
  if (replaces(run.decided.get(part.path))) return [button("link", () => restore(part), "Restore")];
  const tools = isRemovable(part) ? [button("link", () => remove(part), "Remove")] : [];
  // A cell cannot change which kind of value this is, or give a map another key.
  const hasOtherShapes =
    part.branch && (part.branch !== part.type || part.branch.rest || part.branch.patterns?.length > 0);
  return hasOtherShapes ? [button("link", () => correct(part), "Change"), ...tools] : tools;
}

/** @type {(run: Run, object: Part) => HTMLElement} */
function objectView(run, object) {
  const lines = object.members.flatMap((member) => [
    element("span", "", ownName(member)),
    element("div", "row", partView(run, member), ...toolsFor(run, member)),
  ]);
  return element("div", "fields", ...lines);
}

/** @type {(className: string, cells: (Node | string)[], tools: Node[], width: number) => HTMLElement} */
function tableRow(className, [number, ...cells], tools, width) {
  const data = cells.map((cell) => Object.assign(element("td", "", cell), { colSpan: cells.length === 1 ? width : 1 }));
  return element("tr", className, element("td", "number", number), ...data, element("td", "row-tools", ...tools));
}

/**
 * The rows that may be missing and are not added.
 * @type {(run: Run, list: Part) => {row: MissingRow, number: number}[]}
 */
function stillMissing(run, list) {
  const all = (doubtAbout(run, list)?.missing ?? []).map((row, number) => ({ row, number }));
  return all.filter(({ number }) => !run.decided.has(slotOf({ list: list.path, number })));
}

/** @type {(row: MissingRow) => string} */
const missingInWords = (row) => row.text ?? wordsOf(parseExactly(row.json ?? "null"));

/** @type {(run: Run, list: Part) => HTMLElement} */
function listView(run, list) {
  const type = list.branch.item;
  const columns =
    type?.form === "object" && !type.rest && type.patterns.length === 0 && !isTuple(list.branch) ? type.fields : [];
  const width = Math.max(1, columns.length);
  /** @type {{before: number, number: number, node: HTMLElement}[]} */
  const rows = [];
  for (const { item, addition } of rowsOf(run, list)) {
    if (item) {
      const hasCells = columns.length > 0 && item.members && !replaces(run.decided.get(item.path));
      const cells = (hasCells ? item.members.slice(0, width) : [item]).map((part) => partView(run, part));
      const node = tableRow("", [`${item.index + 1}`, ...cells], toolsFor(run, item), width);
      rows.push({ before: item.index, number: Infinity, node });
    } else {
      const value = parseExactly(addition.json);
      const values =
        columns.length > 0 ? columns.map(({ key }) => (Object.hasOwn(value, key) ? value[key] : null)) : [value];
      const cells = values.map((inner) => button("cell", () => addRow(list, addition), wordsOf(inner)));
      const tools = [button("link", () => withdraw(list, addition), "Remove")];
      rows.push({ ...addition, node: tableRow("added", ["New", ...cells], tools, width) });
    }
  }
  for (const { row, number } of stillMissing(run, list)) {
    const origin = row.text === null ? "Another reading has" : "The document has";
    const text = element("span", "", element("small", "", origin), " ", element("q", "", missingInWords(row)));
    const tools = [button("", () => addMissing(list, row, number), "Add")];
    rows.push({ before: row.before, number, node: tableRow("missing", ["?", text], tools, width) });
  }
  rows.sort((a, b) => a.before - b.before || a.number - b.number);
  const headings = ["", ...columns.map(({ key }) => labelOf(key)), ""].map((label) => element("th", "", label));
  const table = element("table", "", columns.length > 0 && rows.length > 0 ? element("tr", "", ...headings) : "");
  for (const { node } of rows) table.append(node);
  return element("div", "list", table, isTuple(list.branch) ? "" : button("link", () => addRow(list), "Add a row"));
}
