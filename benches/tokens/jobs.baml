// BAML does not show its checks to the model, so the ranges are repeated as descriptions.
// They are @check, since a failed @assert drops the list's item.
class Ticket {
  title string @description("One line")
  category "bug" | "billing" | "feature" | "other"
  priority int @description("1 to 5") @check(range, {{ this >= 1 and this <= 5 }})
  customer string
  needs_human bool
}
class Line {
  sku string
  description string
  quantity int @description("1 to 999") @check(range, {{ this >= 1 and this <= 999 }})
  unit_price float
  amount float
}
class Invoice {
  number string
  seller string
  buyer string
  date string @description("YYYY-MM-DD")
  lines Line[]
  total float
}
class Person {
  id int
  name string
  city string
  age int @description("0 to 120") @check(range, {{ this >= 0 and this <= 120 }})
  role string
}
class Staff {
  people Person[]
}
client<llm> Mock {
  provider "openai-generic"
  options {
    base_url env.MOCK_URL
    api_key "dummy"
    model "gpt-4o-mini"
  }
}
generator python {
  output_type "python/pydantic"
  output_dir "../"
  version "VERSION"
  default_client_mode sync
}
function ReadTicket(instruction: string, document: string) -> Ticket {
  client Mock
  prompt #"
    {{ _.role("system") }}
    {{ instruction }}
    {{ ctx.output_format }}
    {{ _.role("user") }}
    {{ document }}
  "#
}
function ReadInvoice(instruction: string, document: string) -> Invoice {
  client Mock
  prompt #"
    {{ _.role("system") }}
    {{ instruction }}
    {{ ctx.output_format }}
    {{ _.role("user") }}
    {{ document }}
  "#
}
function ReadStaff(instruction: string, document: string) -> Staff {
  client Mock
  prompt #"
    {{ _.role("system") }}
    {{ instruction }}
    {{ ctx.output_format }}
    {{ _.role("user") }}
    {{ document }}
  "#
}
