"""The jobs. Each is made twice with another document, so that the second can find the first in a cache."""

import copy
import json
import random
from dataclasses import dataclass
from typing import Any

import bpe_openai

encode = bpe_openai.get_encoding("o200k_base").encode

INVOICE_TOKENS = 1490
FIRST_NAMES = "Ana Bruno Chloe Dmitri Elena Farid Grace Hiro Ines Jonas Kavya Liam Mei Noor Oscar Priya".split()
LAST_NAMES = "Silva Okafor Novak Tanaka Schmidt Haddad Rossi Kowalski Nguyen Patel Larsen Moreau".split()
CITIES = "Porto Lagos Prague Osaka Hamburg Beirut Turin Krakow Hanoi Pune Bergen Lyon".split()
ROLES = ["engineer", "analyst", "designer", "manager", "accountant", "nurse", "sales lead"]
GOODS = [
    "Hex bolt M8 zinc", "Safety gloves large", "Cable ties black", "Drill bit set",
    "Masking tape wide", "Angle grinder disc", "Wood glue bottle", "Steel hinge pair",
    "Paint roller kit", "LED work lamp", "Wall plugs nylon", "Spirit level short",
]
TERMS = [
    "Payment is due within {} days of the date of this invoice, by transfer to the account shown in our contract.",
    "Goods remain the property of the seller until paid in full, and may be recovered after {} days of delay.",
    "Damage in transit must be reported in writing within {} days, with photographs of the packaging and the goods.",
    "Returns are accepted for {} days if the goods are unused, complete and still in their original boxes.",
    "The warranty covers faults of material and workmanship for {} months, and excludes ordinary wear and misuse.",
    "Either party may end the supply agreement by giving {} days of notice to the registered office of the other.",
]


@dataclass
class Job:
    kind: str  # The name of the answer's type.
    instruction: str
    document: str
    right: dict[str, Any]
    first: dict[str, Any]  # What the model answers at first.


def compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def ticket(variant: int) -> Job:
    customer, opening, title = [
        ("Ana Silva", "Hello, since this morning's update the app crashes whenever I export a report as PDF.",
         "App crashes when exporting a report as PDF"),
        ("Jonas Novak", "Good evening. The app has started to crash each time that I open the settings page.",
         "App crashes when opening the settings page"),
    ][variant]
    document = (
        f"{opening} I have restarted it, cleared the cache and reinstalled it, and nothing helps. "
        "Our quarterly review is tomorrow and the whole team depends on it. "
        f"Please have somebody call me today.\n\nRegards,\n{customer}"
    )
    right = dict(title=title, category="bug", priority=4, customer=customer, needs_human=True)
    return Job("Ticket", "Classify this support ticket.", document, right, right)


def invoice(variant: int) -> Job:
    rng = random.Random(variant)
    lines = []
    table = "SKU | Description | Qty | Unit price | Amount\n"
    for good in rng.sample(GOODS, len(GOODS)):
        quantity = rng.randint(1, 60)
        price = rng.randint(120, 9000) / 100
        sku = f"{good[:2].upper()}-{rng.randint(1000, 9999)}"
        amount = round(quantity * price, 2)
        lines.append(dict(sku=sku, description=good, quantity=quantity, unit_price=price, amount=amount))
        table += f"{sku} | {good} | {quantity} | {price:.2f} | {amount:.2f}\n"
    number = f"INV-{4410 + variant}"
    seller = ["Acme Tools Ltd", "Borgen Supply AS"][variant]
    buyer = "Okafor & Sons"
    total = round(sum(line["amount"] for line in lines), 2)
    document = f"{seller}\nInvoice {number}, 14 March 2026\nBill to: {buyer}\n\n{table}\nTotal due: {total:.2f} EUR\n\nTerms\n"
    while len(encode(document)) < INVOICE_TOKENS:
        document += rng.choice(TERMS).format(rng.randint(7, 90)) + "\n"
    right = dict(number=number, seller=seller, buyer=buyer, date="2026-03-14", lines=lines, total=total)
    first = copy.deepcopy(right)
    first["lines"][7]["quantity"] = 4000
    return Job("Invoice", "Extract this invoice.", document, right, first)


def rows(variant: int) -> Job:
    rng = random.Random(variant)
    people = []
    for index in range(60):
        name = f"{rng.choice(FIRST_NAMES)} {rng.choice(LAST_NAMES)}"
        number = 101 + 400 * variant + index
        people.append(dict(id=number, name=name, city=rng.choice(CITIES), age=rng.randint(21, 66), role=rng.choice(ROLES)))
    line = "No. {id}: {name}, aged {age}, works in {city} as {role}."
    document = "\n".join(line.format(**person) for person in people)
    return Job("Staff", "List every person.", document, dict(people=people), dict(people=people))


def rows_with_retry(variant: int) -> Job:
    job = rows(variant)
    job.first = copy.deepcopy(job.right)
    job.first["people"][37]["age"] = 410
    return job


JOBS = {"ticket": ticket, "invoice, one retry": invoice, "60 rows, one retry": rows_with_retry, "60 rows": rows}
