"""Measures how often rows that are left out or mixed are noticed, on documents of your own.

    python3 benches/rows.py target/release/examples/replay FILE...

The right answers are read from the files by rule: the tables and bullets of Markdown, the tables of
HTML, CSV, aligned columns (.txt), and paragraphs of `Label: value` lines (any other name). A .jsonl
file is one of ContextualAI/extract-bench, as `{"gold", "source"}`. Each answer is offered as it is,
without one row, a run or its tail, and with two values swapped. `-v` lists the misses.
"""

import copy
import csv
import html
import json
import random
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

# The layout, the source, the right answer, and the lists in it that are to be damaged.
Document = tuple[str, str, Any, list[list[Any]]]

MIN_ROWS = 4
MAX_ROWS = 300
MAX_PER_FILE = 2
DAMAGES = ["none", "one", "run", "tail", "swap"]


def table(layout: str, source: str, rows: list[list[str]]) -> Iterator[Document]:
    """An item for each row, of its first four cells."""
    if len(rows) < MIN_ROWS or len(rows) > MAX_ROWS or len({len(row) for row in rows}) > 1:
        return
    items = [{f"c{n}": typed(cell) for n, cell in enumerate(row[:4])} for row in rows]
    if all(sum(value is not None for value in item.values()) >= 2 for item in items):
        yield layout, source, items, [items]


def typed(cell: str) -> str | float | None:
    cell = " ".join(cell.split())
    if re.fullmatch(r"(0|[1-9]\d{0,8})(\.\d{1,6})?", cell):
        return json.loads(cell)
    return cell if re.search(r"\w", cell) else None


def unmarked(markdown: str) -> str:
    return re.sub(r"[`*]", "", re.sub(r"!?\[([^]]*)\](\([^)]*\)|\[[^]]*\])", r"\1", markdown))


def markdown(source: str) -> Iterator[Document]:
    for body in re.findall(r"^\|[-:| ]+\|\n((?:\|.*\|\n)+)", source, re.M):
        rows = [re.split(r"(?<!\\)\|", unmarked(line))[1:-1] for line in body.splitlines()]
        yield from table("Markdown tables", source, rows)
    for body in re.findall(r"(?<=\n\n)((?:[-*] \S.*\n(?:  +[^-* ].*\n)*)+)\n(?![-* ])", source):
        items = [" ".join(unmarked(one).split()) for one in re.split(r"^[-*] ", body, flags=re.M)[1:]]
        if MIN_ROWS <= len(items) == len(set(items)):
            yield "bullets", source, items, [items]


def web_page(source: str) -> Iterator[Document]:
    for body in re.findall(r"<table.*?</table>", source, re.S):
        rows = [re.findall(r"<td[^>]*>(.*?)</td>", row, re.S) for row in body.split("<tr")]
        rows = [[html.unescape(re.sub(r"<[^>]*>", "", cell)) for cell in row] for row in rows if row]
        yield from table("HTML tables", source, rows)


def delimited(source: str) -> Iterator[Document]:
    lines = source.splitlines()[:MAX_ROWS]
    separator = max(",;\t", key=lines[-1].count)
    rows = [row for row in csv.reader(lines, delimiter=separator) if row]
    yield from table("CSV", "\n".join(lines), rows[1:])


def aligned(source: str) -> Iterator[Document]:
    rows = [re.split(r"  +", line.strip()) for line in source.splitlines()[1:]]
    yield from table("aligned columns", source, [row[:2] for row in rows if re.search(r"\w", row[0])])


def labelled(source: str) -> Iterator[Document]:
    paragraphs = source.strip().split("\n\n")
    for start in range(0, len(paragraphs), 30):
        some = paragraphs[start : start + 30]
        records = [dict(re.findall(r"^([\w-]+): *(.+)", one, re.M)) for one in some]
        labels = [label for label in records[0] if all(label in record for record in records)]
        rows = [[record[label] for label in labels] for record in records]
        yield from table("labelled lines", "\n\n".join(some), rows)


def extract_bench(lines: str) -> Iterator[Document]:
    for line in map(json.loads, lines.splitlines()):
        gold = line["gold"]
        if "citations" in gold:
            yield "numbered references", line["source"], gold, [gold["citations"]]
        elif "events" in gold:
            groups = [group for event in gold["events"] for group in event["age_groups"]]
            lists = [group["results"] for group in groups if len(group["results"]) >= MIN_ROWS]
            yield "results in a PDF", line["source"], gold, lists


def documents(path: Path, rng: random.Random) -> list[Document]:
    readers = {".md": markdown, ".html": web_page, ".csv": delimited, ".txt": aligned}
    source = path.read_text(errors="replace")
    if path.suffix == ".jsonl":
        return list(extract_bench(source)) * 10
    found = list(readers.get(path.suffix, labelled)(source))
    return rng.sample(found, min(len(found), MAX_PER_FILE))


def schema_of(values: list[Any]) -> dict[str, Any]:
    if all(isinstance(value, list) for value in values):
        return {"type": "array", "items": schema_of([item for one in values for item in one] or [""])}
    if all(isinstance(value, dict) for value in values):
        keys = {key: [one[key] for one in values if key in one] for one in values for key in one}
        return {"type": "object", "properties": {key: schema_of(own) for key, own in keys.items()}}
    return {"type": ["string", "number", "boolean", "null", "array", "object"]}


def damaged(answer: Any, lists: list[list[Any]], damage: str, rng: random.Random) -> Any:
    """`None` if the damage would leave an answer that is as right as before."""
    answer, lists = copy.deepcopy((answer, lists))
    items = rng.choice(lists)
    start = rng.randrange(len(items))
    if damage == "one":
        del items[start]
    elif damage == "run":
        del items[start : start + rng.randint(2, len(items) // 2)]
    elif damage == "tail":
        del items[max(start, 2) :]
    elif damage == "swap":
        a, b = rng.sample(items, 2)
        keys = [key for key in a if a[key] != b[key]] if isinstance(a, dict) else []
        keys = [key for key in keys if a[key] is not None and b[key] is not None]
        if len(keys) < 2:
            return None
        a[keys[-1]], b[keys[-1]] = b[keys[-1]], a[keys[-1]]
    return answer


def main() -> None:
    replay, *files = [argument for argument in sys.argv[1:] if argument != "-v"]
    rng = random.Random(1)
    cases = []
    for file in files:
        for layout, source, answer, lists in documents(Path(file), rng):
            for damage in DAMAGES:
                if (reply := damaged(answer, lists, damage, rng)) is not None:
                    case = {"schema": schema_of([answer]), "reply": json.dumps(reply), "source": source}
                    cases.append((layout, damage, file, json.dumps(case)))
    cases = list(dict.fromkeys(cases))
    lines = "\n".join(case[-1] for case in cases)
    ran = subprocess.run([replay, "/dev/stdin"], input=lines, text=True, capture_output=True, check=True)
    tried: Counter[tuple[str, str]] = Counter()
    queried: Counter[tuple[str, str]] = Counter()
    for (layout, damage, file, case), line in zip(cases, ran.stdout.split("\n")):
        issues = [one for one in json.loads(line).get("issues", []) if "row of the source" in one["message"]]
        tried[layout, damage] += 1
        queried[layout, damage] += bool(issues)
        if "-v" in sys.argv and bool(issues) == (damage == "none"):
            print(json.dumps([layout, damage, file, issues, json.loads(case)]), file=sys.stderr)
    print("| layout | complete, queried | one row out | a run | the tail | swapped |")
    print("| --- | --- | --- | --- | --- | --- |")
    for layout in sorted({layout for layout, _ in tried}):
        cells = [f"{queried[layout, damage]} of {tried[layout, damage]}" for damage in DAMAGES]
        print(f"| {layout} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
