"""The rivals, each as its manual has it. A set-up takes a server's URL and a job, and gives the value."""

import functools
import importlib
import importlib.metadata
import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Literal

# None of them is to call anything but the mock.
os.environ.update(DO_NOT_TRACK="1", OTEL_SDK_DISABLED="true", BAML_LOG="off", PYDANTIC_AI_NO_BANNER="1",
                  LITELLM_LOCAL_MODEL_COST_MAP="True", NO_PROXY="127.0.0.1", no_proxy="127.0.0.1")

import dspy
import instructor
import openai
import pydantic_ai
from dspy.adapters.baml_adapter import BAMLAdapter
from pydantic import BaseModel, Field
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from jobs import Job, compact

logging.disable(logging.CRITICAL)

MODEL = "gpt-4o-mini"
KEY = "none"
VERSIONS = {name: importlib.metadata.version(name) for name in ["baml-py", "dspy", "instructor", "pydantic-ai-slim"]}


class Ticket(BaseModel):
    title: str = Field(description="One line")
    category: Literal["bug", "billing", "feature", "other"]
    priority: int = Field(ge=1, le=5)
    customer: str
    needs_human: bool


class Line(BaseModel):
    sku: str
    description: str
    quantity: int = Field(ge=1, le=999)
    unit_price: float
    amount: float


class Invoice(BaseModel):
    number: str
    seller: str
    buyer: str
    date: str = Field(description="YYYY-MM-DD")
    lines: list[Line]
    total: float


class Person(BaseModel):
    id: int
    name: str
    city: str
    age: int = Field(ge=0, le=120)
    role: str


class Staff(BaseModel):
    people: list[Person]


TYPES = {"Ticket": Ticket, "Invoice": Invoice, "Staff": Staff}


def with_instructor(mode: instructor.Mode, url: str, job: Job) -> Any:
    client = instructor.from_openai(openai.OpenAI(base_url=url, api_key=KEY), mode=mode)
    messages = [dict(role="system", content=job.instruction), dict(role="user", content=job.document)]
    value = client.chat.completions.create(model=MODEL, response_model=TYPES[job.kind], messages=messages, max_retries=2)
    return value.model_dump()


def with_pydantic_ai(output: Any, url: str, job: Job) -> Any:
    model = OpenAIChatModel(MODEL, provider=OpenAIProvider(base_url=url, api_key=KEY))
    agent = pydantic_ai.Agent(model, output_type=output(TYPES[job.kind]), instructions=job.instruction, retries=2)
    return agent.run_sync(job.document).output.model_dump()


def with_dspy(adapter: Any, url: str, job: Job) -> Any:
    fields = dict(document=(str, dspy.InputField()), result=(TYPES[job.kind], dspy.OutputField()))
    predict = dspy.Predict(dspy.Signature(fields, job.instruction))
    lm = dspy.LM(f"openai/{MODEL}", api_base=url, api_key=KEY, cache=False, model_type="chat", num_retries=0)
    with dspy.context(lm=lm, adapter=adapter()):
        try:
            return predict(document=job.document).result.model_dump()
        except Exception:  # DSPy sends no feedback, so its user calls again.
            return predict(document=job.document).result.model_dump()


@functools.cache
def baml_client() -> Any:
    here = Path(__file__).resolve().parent
    folder = here.parents[1] / "target/tokens"
    sources = folder / "baml_src"
    sources.mkdir(parents=True, exist_ok=True)
    (sources / "jobs.baml").write_text((here / "jobs.baml").read_text().replace("VERSION", VERSIONS["baml-py"]))
    subprocess.run([Path(sys.executable).with_name("baml-cli"), "generate"], cwd=folder, check=True, capture_output=True)
    sys.path.append(str(folder))
    return importlib.import_module("baml_client").b


def without_checks(value: Any) -> Any:
    if isinstance(value, list):
        return [without_checks(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "checks" in value:
        return value["value"]
    return {key: without_checks(member) for key, member in value.items()}


def with_baml(url: str, job: Job) -> Any:
    os.environ["MOCK_URL"] = url
    read = getattr(baml_client(), "Read" + job.kind)
    value = read(job.instruction, job.document).model_dump()
    if '"failed"' in compact(value):  # BAML does not retry a failed check, so its user calls again.
        value = read(job.instruction, job.document).model_dump()
    return without_checks(value)


SETUPS = {
    "BAML": with_baml,
    "DSPy, BAMLAdapter": functools.partial(with_dspy, BAMLAdapter),
    "DSPy, JSONAdapter": functools.partial(with_dspy, dspy.JSONAdapter),
    "Instructor, tool": functools.partial(with_instructor, instructor.Mode.TOOLS),
    "Instructor, native": functools.partial(with_instructor, instructor.Mode.JSON_SCHEMA),
    "Instructor, prompt": functools.partial(with_instructor, instructor.Mode.JSON),
    "pydantic-ai, tool": functools.partial(with_pydantic_ai, pydantic_ai.ToolOutput),
    "pydantic-ai, native": functools.partial(with_pydantic_ai, pydantic_ai.NativeOutput),
    "pydantic-ai, prompt": functools.partial(with_pydantic_ai, pydantic_ai.PromptedOutput),
}
