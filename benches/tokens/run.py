"""What four jobs cost in tokens, with this crate and with its rivals. benches/README.md has the method.

    pip install bpe-openai
    python3 benches/tokens/run.py

No model is called: every library gets the same answers from a mock. The rivals' figures are read from
rivals.json, which `--rivals` measures again. That needs the packages that the file names.
"""

import argparse
import functools
import json
import re
import subprocess
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any

from jobs import JOBS, Job, compact, encode

HERE = Path(__file__).resolve().parent
RIVALS = HERE / "rivals.json"
OUTPUT_PRICE = 5
CACHED_PRICE = 0.1
LEAST_CACHED = 1024
CACHE_STEP = 128


def text_of(message: dict[str, Any]) -> str:
    text = message.get("content") or ""
    if isinstance(text, list):
        text = "".join(part["text"] for part in text)
    for call in message.get("tool_calls") or []:
        text += call["function"]["name"] + call["function"]["arguments"]
    return text


def tokens_of(body: dict[str, Any]) -> list[Any]:
    """A request in the order of a provider's cache: its tools, its schema, and then its messages."""
    tokens = []
    for tool in body.get("tools") or []:
        tokens += encode(compact(tool["function"]))
    if schema := (body.get("response_format") or {}).get("json_schema"):
        tokens += encode(compact(schema))
    for message in body["messages"]:
        tokens += ["start", message["role"], "text", *encode(text_of(message)), "end"]
    return tokens + ["start", "assistant", "text"]


def as_tables(value: dict[str, Any]) -> dict[str, Any]:
    def table(items: list[dict[str, Any]]) -> list[list[Any]]:
        return [list(items[0])] + [list(item.values()) for item in items]

    return {key: table(member) if isinstance(member, list) else member for key, member in value.items()}


class Model:
    """Gives a job's first answer and then its right one, in the form that is asked for, and keeps the bill."""

    def __init__(self, job: Job, cache: list[list[Any]]) -> None:
        self.job = job
        self.cache = cache
        self.calls = 0
        self.full_price = 0
        self.cached_tokens = 0

    def answer(self, prompt: str) -> str:
        if field := re.search(r"^- (\w+) is (\w+)\[(\d+)\]\.(\w+)", prompt, re.MULTILINE):
            key, items, index, name = field.groups()
            return compact({key: self.job.right[items][int(index)][name]})
        value = self.job.right if self.calls else self.job.first
        if "column names" in prompt:
            value = as_tables(value)
        # DSPy has the answer under its field's name.
        return compact({"result": value} if "Respond with a JSON object" in prompt else value)

    def respond(self, body: dict[str, Any]) -> str:
        text = self.answer("\n".join(map(text_of, body["messages"])) + compact(body.get("response_format")))
        message, finish = dict(role="assistant", content=text), "stop"
        if body.get("tools"):
            function = dict(name=body["tools"][0]["function"]["name"], arguments=text)
            call = dict(id=f"call_{self.calls}", type="function", function=function)
            message, finish = dict(role="assistant", content=None, tool_calls=[call]), "tool_calls"
        tokens = tokens_of(body)
        output = len(encode(text_of(message)))
        self.calls += 1
        self.full_price += len(tokens) + OUTPUT_PRICE * output
        self.cached_tokens += self.read_cache(tokens)
        usage = dict(prompt_tokens=len(tokens), completion_tokens=output, total_tokens=len(tokens) + output)
        choice = dict(index=0, message=message, finish_reason=finish)
        return compact(dict(id="mock", object="chat.completion", created=1, model=body["model"], choices=[choice], usage=usage))

    def read_cache(self, tokens: list[Any]) -> int:
        longest = 0
        for earlier in self.cache:
            differences = (index for index, pair in enumerate(zip(tokens, earlier)) if pair[0] != pair[1])
            longest = max(longest, next(differences, min(len(tokens), len(earlier))))
        self.cache.append(tokens)
        return longest - longest % CACHE_STEP if longest >= LEAST_CACHED else 0


def measure(setup: Callable[[Model], Any]) -> dict[str, list[int]]:
    """Each job's price with a cache and with none, for its second document."""
    prices = {}
    for name, make in JOBS.items():
        cache: list[list[Any]] = []
        for variant in (0, 1):
            model = Model(make(variant), cache)
            if setup(model) != model.job.right:
                raise SystemExit(f"{setup} gave a wrong value for {name}")
        prices[name] = [round(model.full_price - (1 - CACHED_PRICE) * model.cached_tokens), model.full_price]
    return prices


def build() -> str:
    command = "cargo build --quiet --example tokens --features wire --message-format json-render-diagnostics"
    output = subprocess.run(command.split(), cwd=HERE, check=True, stdout=subprocess.PIPE, text=True).stdout
    return next(line["executable"] for line in map(json.loads, output.splitlines()) if line.get("executable"))


def ours(program: str, settings: dict[str, bool], model: Model) -> Any:
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(compact(vars(model.job) | settings), file=process.stdin, flush=True)
        for line in map(json.loads, process.stdout):
            if "value" in line:
                return line["value"]
            print(model.respond(line["body"]), file=process.stdin, flush=True)


def over_http(rival: Callable[[str, Job], Any], model: Model) -> Any:
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["content-length"])))
            response = model.respond(body).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(response)))
            self.end_headers()
            self.wfile.write(response)

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            return rival(f"http://127.0.0.1:{server.server_port}/v1", model.job)
        finally:
            server.shutdown()


def measure_rivals() -> None:
    import rivals

    prices = {name: measure(functools.partial(over_http, rival)) for name, rival in rivals.SETUPS.items()}
    lines = ",\n".join(f"  {json.dumps(name)}: {json.dumps(row)}" for name, row in prices.items())
    RIVALS.write_text(f'{{"versions": {json.dumps(rivals.VERSIONS)}, "prices": {{\n{lines}\n}}}}\n')


def print_row(name: str, cells: list[list[str]]) -> None:
    shown = [cached if cached == full else f"{cached} ({full})" for cached, full in cells]
    print(f"| {name} | {' | '.join(shown)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rivals", action="store_true", help="measure the rivals again")
    parser.add_argument("--tables", action="store_true", help="ask for lists as tables")
    parser.add_argument("--program", help="the example `tokens`, if it is built already")
    args = parser.parse_args()
    if args.rivals:
        measure_rivals()
    theirs = json.loads(RIVALS.read_text())["prices"]
    program = args.program or build()
    own = {}
    for native, mode in [(False, "prompt"), (True, "native")]:
        for source, placement in [(True, "source"), (False, "system")]:
            settings = dict(native=native, source=source, tables=args.tables)
            own[f"ours, {mode}, {placement}"] = measure(functools.partial(ours, program, settings))

    print(f"| set-up | {' | '.join(JOBS)} |\n{'| --- ' * (len(JOBS) + 1)}|")
    for name, prices in (theirs | own).items():
        print_row(name, [[f"{price:,}" for price in prices[job]] for job in JOBS])
    cheapest = {job: [min(prices[job][side] for prices in theirs.values()) for side in (0, 1)] for job in JOBS}
    for name, prices in own.items():
        ratios = [[f"{price / least:.2f}" for price, least in zip(prices[job], cheapest[job])] for job in JOBS]
        print_row(f"{name} ÷ cheapest rival", ratios)


if __name__ == "__main__":
    main()
