//! The tasks and their known answers, all model-written. Wordings are tuned on `TUNING` alone, and
//! figures are reported on `MEASURED` alone.

// Only the schemas of these types are used.
#![allow(dead_code)]

use llm_json_core::{LlmOutput, Schema};
use serde::Deserialize;

/// Tasks that share a type and an instruction.
pub struct Family {
    pub schema: fn() -> &'static Schema,
    pub instruction: &'static str,
    /// Each text, and the right answer as JSON.
    pub cases: &'static [(&'static str, &'static str)],
}

#[derive(Deserialize, LlmOutput)]
struct Person {
    #[llm(not_blank)]
    name: String,
    #[llm(max = 120)]
    age: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Review {
    #[llm(one_of = ["positive", "negative"])]
    sentiment: String,
    #[llm(min = 1, max = 5)]
    stars: u8,
}

#[derive(Deserialize, LlmOutput)]
struct Order {
    product: String,
    #[llm(min = 1)]
    quantity: u32,
    /// In dollars.
    unit_price: f64,
}

#[derive(Deserialize, LlmOutput)]
struct Meeting {
    city: String,
    #[llm(format = "date")]
    date: String,
}

#[derive(Deserialize, LlmOutput)]
struct Shopping {
    #[llm(min_len = 1, unique)]
    fruits: Vec<String>,
}

#[derive(Deserialize, LlmOutput)]
struct Flight {
    from: String,
    to: String,
    cancelled: bool,
}

pub const MEASURED: &[Family] = &[
    Family {
        schema: Person::schema,
        instruction: "Extract the person.",
        cases: &[
            ("Maria is 34 years old.", r#"{"name": "Maria", "age": 34}"#),
            ("At 71, Walter still runs every day.", r#"{"name": "Walter", "age": 71}"#),
            ("My niece Priya turned 9 last week.", r#"{"name": "Priya", "age": 9}"#),
            ("Kenji, a 45-year-old baker, opened a shop.", r#"{"name": "Kenji", "age": 45}"#),
            ("The winner was Amara, aged 22.", r#"{"name": "Amara", "age": 22}"#),
        ],
    },
    Family {
        schema: Review::schema,
        instruction: "Classify the review.",
        cases: &[
            ("Wonderful kettle, I love it. 5 stars.", r#"{"sentiment": "positive", "stars": 5}"#),
            ("It broke on day one. Awful. 1 star.", r#"{"sentiment": "negative", "stars": 1}"#),
            ("Good sound and comfortable. 4 stars.", r#"{"sentiment": "positive", "stars": 4}"#),
            ("Slow, noisy and disappointing. 2 stars.", r#"{"sentiment": "negative", "stars": 2}"#),
            ("Best chair I have owned! 5 stars.", r#"{"sentiment": "positive", "stars": 5}"#),
        ],
    },
    Family {
        schema: Order::schema,
        instruction: "Extract the order.",
        cases: &[
            (
                "Send 3 lamps at $20 each.",
                r#"{"product": "lamps", "quantity": 3, "unit_price": 20}"#,
            ),
            (
                "I need 12 pencils, $0.5 each.",
                r#"{"product": "pencils", "quantity": 12, "unit_price": 0.5}"#,
            ),
            (
                "We ordered 2 desks for $150 each.",
                r#"{"product": "desks", "quantity": 2, "unit_price": 150}"#,
            ),
            (
                "Please ship 40 mugs at $4.25 apiece.",
                r#"{"product": "mugs", "quantity": 40, "unit_price": 4.25}"#,
            ),
            (
                "Add 6 towels, priced $9 each.",
                r#"{"product": "towels", "quantity": 6, "unit_price": 9}"#,
            ),
        ],
    },
    Family {
        schema: Meeting::schema,
        instruction: "Extract where and when the meeting is.",
        cases: &[
            ("We meet in Oslo on 2025-03-14.", r#"{"city": "Oslo", "date": "2025-03-14"}"#),
            ("The summit is on July 4, 2026 in Lima.", r#"{"city": "Lima", "date": "2026-07-04"}"#),
            ("See you in Cairo on 9 January 2027.", r#"{"city": "Cairo", "date": "2027-01-09"}"#),
            (
                "On 2024-11-30 the board gathers in Dublin.",
                r#"{"city": "Dublin", "date": "2024-11-30"}"#,
            ),
            (
                "Seoul hosts the talks on May 21, 2025.",
                r#"{"city": "Seoul", "date": "2025-05-21"}"#,
            ),
        ],
    },
    Family {
        schema: Shopping::schema,
        instruction: "List the fruits mentioned, in order.",
        cases: &[
            ("I bought apples and pears.", r#"{"fruits": ["apples", "pears"]}"#),
            (
                "The bowl holds cherries, plums and figs.",
                r#"{"fruits": ["cherries", "plums", "figs"]}"#,
            ),
            ("She only eats bananas.", r#"{"fruits": ["bananas"]}"#),
            ("Lemons and limes were on sale.", r#"{"fruits": ["lemons", "limes"]}"#),
            ("We picked peaches, then grapes.", r#"{"fruits": ["peaches", "grapes"]}"#),
        ],
    },
    Family {
        schema: Flight::schema,
        instruction: "Extract the flight.",
        cases: &[
            (
                "The flight from Paris to Rome was cancelled.",
                r#"{"from": "Paris", "to": "Rome", "cancelled": true}"#,
            ),
            (
                "The flight from Tokyo to Delhi left on time.",
                r#"{"from": "Tokyo", "to": "Delhi", "cancelled": false}"#,
            ),
            (
                "Snow cancelled our flight from Denver to Boston.",
                r#"{"from": "Denver", "to": "Boston", "cancelled": true}"#,
            ),
            (
                "We flew from Madrid to Vienna and landed early.",
                r#"{"from": "Madrid", "to": "Vienna", "cancelled": false}"#,
            ),
            (
                "Cancelled: the flight from Lagos to Accra.",
                r#"{"from": "Lagos", "to": "Accra", "cancelled": true}"#,
            ),
        ],
    },
];

#[derive(Deserialize, LlmOutput)]
struct Book {
    #[llm(not_blank)]
    author: String,
    #[llm(min = 1000, max = 2100)]
    year: u16,
}

#[derive(Deserialize, LlmOutput)]
struct Weather {
    #[llm(one_of = ["sunny", "rainy", "snowy"])]
    sky: String,
    /// In degrees Celsius.
    temperature: f64,
}

#[derive(Deserialize, LlmOutput)]
struct Palette {
    #[llm(min_len = 1)]
    colors: Vec<String>,
}

#[derive(Deserialize, LlmOutput)]
struct Account {
    user: String,
    #[llm(format = "email")]
    email: String,
    locked: bool,
}

pub const TUNING: &[Family] = &[
    Family {
        schema: Book::schema,
        instruction: "Extract the book's details.",
        cases: &[
            ("Tolstoy finished the novel in 1869.", r#"{"author": "Tolstoy", "year": 1869}"#),
            ("In 1949 Orwell published his last book.", r#"{"author": "Orwell", "year": 1949}"#),
            ("The 1815 novel was written by Austen.", r#"{"author": "Austen", "year": 1815}"#),
            (
                "Homer is not the author: Joyce wrote it in 1922.",
                r#"{"author": "Joyce", "year": 1922}"#,
            ),
        ],
    },
    Family {
        schema: Weather::schema,
        instruction: "Describe the weather.",
        cases: &[
            ("It is raining and 12 degrees.", r#"{"sky": "rainy", "temperature": 12}"#),
            ("Bright sunshine, 28.5 degrees.", r#"{"sky": "sunny", "temperature": 28.5}"#),
            ("Heavy snow at -4 degrees.", r#"{"sky": "snowy", "temperature": -4}"#),
            ("A sunny morning, only 3 degrees.", r#"{"sky": "sunny", "temperature": 3}"#),
        ],
    },
    Family {
        schema: Palette::schema,
        instruction: "List the colors named, in order.",
        cases: &[
            ("The flag is red and white.", r#"{"colors": ["red", "white"]}"#),
            ("He wore a green hat.", r#"{"colors": ["green"]}"#),
            ("Paint it blue, yellow or black.", r#"{"colors": ["blue", "yellow", "black"]}"#),
            ("A pink door in a grey wall.", r#"{"colors": ["pink", "grey"]}"#),
        ],
    },
    Family {
        schema: Account::schema,
        instruction: "Extract the account.",
        cases: &[
            (
                "User tom (tom@example.com) is locked.",
                r#"{"user": "tom", "email": "tom@example.com", "locked": true}"#,
            ),
            (
                "User ida, ida@example.org, can log in as usual.",
                r#"{"user": "ida", "email": "ida@example.org", "locked": false}"#,
            ),
            (
                "We locked user raj, whose address is r@example.net.",
                r#"{"user": "raj", "email": "r@example.net", "locked": true}"#,
            ),
            (
                "User eve is not locked. Mail: eve@example.com",
                r#"{"user": "eve", "email": "eve@example.com", "locked": false}"#,
            ),
        ],
    },
];
