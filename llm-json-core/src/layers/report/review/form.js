// The boxes and lists in which a value of any type is entered.

/**
 * @typedef {{node: HTMLElement, read: () => Value}} Input `read` throws a `Refusal`, and gives null if nothing is entered.
 * @typedef {{words: string, pick: () => void}} Reading
 */

/** Why what was entered cannot be taken, or which of its `readings` is meant. */
class Refusal extends Error {
  /** @param {string} message @param {HTMLElement} node @param {Reading[]} readings */
  constructor(message, node, readings = []) {
    super(message);
    this.node = node;
    this.readings = readings;
  }
}

/** @type {(type: Type) => Value[] | undefined} All the values of a type but null, if they can be listed. */
function listedValues(type) {
  const allowed = limitOf(type, "one_of");
  if (allowed) return allowed.map(parseExactly).filter((value) => value !== null);
  if (type.form === "bool") return [true, false];
  if (type.form === "null" || type.form === "never") return [];
  if (type.form !== "union") return type.choices;
  const lists = type.branches.map(listedValues);
  return lists.includes(undefined) ? undefined : lists.flat();
}

/**
 * It starts blank if `value` is null or, as in a failed run, of a kind that does not belong.
 * @type {(type: Type, value: Value, name: string, isOptional?: boolean) => Input}
 */
function inputFor(type, value, name, isOptional = takesNull(type)) {
  const input = uncheckedInput(type, branchFor(type, value) ? value : null, name, isOptional);
  const read = () => {
    const entered = input.read();
    const fault = entered === null && isOptional ? undefined : faultOf(type, entered);
    if (fault) throw new Refusal(`${name}: ${fault}`, input.node);
    return entered;
  };
  return { node: input.node, read };
}

/** @type {(type: Type, value: Value, name: string, isOptional: boolean) => Input} */
function uncheckedInput(type, value, name, isOptional) {
  const listed = listedValues(type);
  if (listed) return choiceInput(listed, value, name, isOptional);
  const branches = branchesOf(type).filter(({ form }) => form !== "null");
  const [{ form }] = branches;
  if (branches.length === 1 && (form === "text" || form === "number")) return textInput(branches[0], value, name);
  if (branches.length > 1 || isOptional) return branchInput(branches, branchFor(type, value), value, name, isOptional);
  return form === "list" ? listInput(branches[0], value, name) : objectInput(branches[0], value);
}

/** @type {(values: Value[], value: Value, name: string, isOptional: boolean) => Input} */
function choiceInput(values, value, name, isOptional) {
  const options = values.length === 1 && !isOptional ? [...values] : [null, ...values];
  // A choice that takes other text too may have such a value now.
  if (value !== null && !options.some((option) => identityOf(option) === identityOf(value))) options.push(value);
  const labels = options.map((option) => (option === null && !isOptional ? "Choose…" : wordsOf(option)));
  const chosen = options.findIndex((option) => identityOf(option) === identityOf(value));
  const node = select(labels, Math.max(0, chosen), name);
  return { node, read: () => options[node.selectedIndex] };
}

/** @type {(type: Type, value: Value, name: string) => Input} */
function textInput(type, value, name) {
  const isDate = limitOf(type, "format") === "date";
  const example = type.form === "number" ? "a number" : FORMATS[limitOf(type, "format")]?.example;
  const node = Object.assign(element("textarea", ""), { rows: 1, spellcheck: false, ariaLabel: name });
  node.placeholder = example ?? "";
  node.value = value === null ? "" : textOfNumber(value);
  // Text that is left alone is not read again: 1.250 would have two readings.
  let known = { text: node.value, value };
  const read = () => {
    if (node.value === known.text) return known.value;
    const text = trimmed(node.value);
    if (text === "") return null;
    const readings = readingsOf(type, text);
    if (readings.length === 1) return readings[0];
    if (readings.length === 0)
      throw new Refusal(`${name}: This must be ${isDate ? example : "a number, such as 1250.50"}.`, node);
    const offered = readings.map((reading) => ({
      words: isDate
        ? dateInWords(reading)
        : textOfNumber(reading)
            .replace(/(\.\d*?)0+$/, "$1")
            .replace(/\.$/, ""),
      pick: () => (known = { text: node.value, value: reading }),
    }));
    throw new Refusal(`${name}: “${text}” can be read in two ways. Which do you mean?`, node, offered);
  };
  return { node, read };
}

/** @type {(branches: Type[], own: Type | undefined, value: Value, name: string, isOptional: boolean) => Input} */
function branchInput(branches, own, value, name, isOptional) {
  const labels = [isOptional ? "No value" : "Choose…", ...branches.map(branchInWords)];
  const kind = select(labels, branches.indexOf(own) + 1, `The kind of ${name}`);
  const place = element("div", "");
  /** @type {Map<Type, Input>} What was typed is kept while another kind is tried. */
  const inputs = new Map();
  const chosen = () => inputs.get(branches[kind.selectedIndex - 1]);
  const showChosen = () => {
    const branch = branches[kind.selectedIndex - 1];
    if (branch && !inputs.has(branch)) inputs.set(branch, inputFor(branch, branch === own ? value : null, name, false));
    place.replaceChildren(chosen()?.node ?? "");
  };
  kind.onchange = showChosen;
  showChosen();
  return { node: element("div", "stack", kind, place), read: () => chosen()?.read() ?? null };
}

/**
 * Rows that can be added and removed.
 * @type {(first: Input[], blank: (index: number) => Input) => Input}
 */
function rowsInput(first, blank) {
  /** @type {Set<Input>} */
  const inputs = new Set();
  const rows = element("div", "stack");
  const noteChange = () => rows.dispatchEvent(new Event("input", { bubbles: true }));
  /** @type {(input: Input) => void} */
  const append = (input) => {
    const remove = () => {
      inputs.delete(input);
      row.remove();
      noteChange();
    };
    const row = element("div", "row", input.node, button("link", remove, "Remove"));
    inputs.add(input);
    rows.append(row);
  };
  const add = () => {
    append(blank(inputs.size));
    noteChange();
    focusIn(rows.lastChild);
  };
  first.forEach(append);
  const node = element("div", "stack", rows, button("link", add, "Add a row"));
  return { node, read: () => [...inputs].map((input) => input.read()) };
}

/** @type {(list: Type, value: Value, name: string) => Input} */
function listInput(list, value, name) {
  /** @type {(item: Value, index: number) => Input} */
  const itemInput = (item, index) => inputFor(itemType(list, index), item, name);
  const items = [...(value ?? [])];
  // A tuple has no buttons with which to mend its length.
  const needed = value === null ? list.prefix.length : Math.min(list.prefix.length, limitOf(list, "min_length") ?? 0);
  while (items.length < needed) items.push(null);
  const inputs = items.filter((_, index) => branchesOf(itemType(list, index)).length > 0).map(itemInput);
  if (!isTuple(list)) return rowsInput(inputs, (index) => itemInput(null, index));
  return {
    node: element("div", "stack", ...inputs.map(({ node }) => node)),
    read: () => inputs.map((input) => input.read()),
  };
}

/** @type {(object: Type, key: ?string, value: Value) => Input} A key that the type leaves free, and its value. */
function entryInput(object, key, value) {
  const name = inputFor(object.key ?? ANY.branches[0], key, "Name", false);
  const type = key === null ? (object.rest ?? object.patterned[0]) : memberType(object, key);
  const input = inputFor(type, value, key ?? "Value");
  return { node: element("div", "row", name.node, input.node), read: () => [name.read(), input.read()] };
}

/** @type {(object: Type, value: Value) => Input} */
function objectInput(object, value) {
  const given = new Map(Object.entries(value ?? {}));
  const node = element("div", "fields");
  const fields = object.fields.map((field) => {
    const name = labelOf(field.key);
    const isOptional = !field.is_required || takesNull(field.type);
    const input = inputFor(field.type, given.get(field.key) ?? null, name, isOptional);
    if (!isOptional && (given.get(field.key) ?? null) === null) input.node.classList.add("needed");
    given.delete(field.key);
    node.append(element("span", "", name, element("small", "", isOptional ? " (optional)" : "")), input.node);
    return { field, input };
  });
  const isMap = object.rest || object.patterns.length > 0;
  const entries = rowsInput(isMap ? [...given].map(([key, member]) => entryInput(object, key, member)) : [], () =>
    entryInput(object, null, null),
  );
  const read = () => {
    const members = [];
    for (const { field, input } of fields) {
      const entered = input.read();
      // A field that was left out stays so, since its type may tell that from null.
      const isNull = takesNull(field.type) && (field.is_required || Object.hasOwn(value ?? {}, field.key));
      if (entered !== null || isNull) members.push([field.key, entered]);
    }
    members.push(...entries.read());
    if (new Map(members).size < members.length) throw new Refusal("Two rows have the same name.", entries.node);
    return Object.fromEntries(members);
  };
  return { node: isMap ? element("div", "stack", node, entries.node) : node, read };
}

/** @type {(node: any) => void} Puts the cursor in the first box that needs a value, or else in the first. */
function focusIn(node) {
  const boxes = ["textarea.needed, select.needed", "textarea", "select", "button"];
  const box = node.matches("textarea, select") ? node : boxes.map((kind) => node.querySelector(kind)).find(Boolean);
  box?.focus();
  box?.select?.();
}
