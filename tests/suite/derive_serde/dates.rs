//! The dates and times of `time` and `jiff` are asked for, checked and found as chrono's are.

use crate::support::assert_issues;
use llm_json_core::read::{Code, Mode};
use llm_json_core::{Extractor, LlmOutput, Task};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::fmt::Debug;

macro_rules! visit {
    ($name:ident: $date:ty, $time:ty, $local:ty, $moment:ty) => {
        #[derive(Debug, PartialEq, Serialize, Deserialize, LlmOutput)]
        #[serde(rename = "Visit")]
        struct $name {
            day: $date,
            doors: $time,
            start: Option<$local>,
            calls: Vec<$moment>,
        }

        const _: () = {
            #[derive(Deserialize, LlmOutput)]
            #[expect(dead_code)]
            struct Sourced(
                #[llm(sourced)] $date,
                #[llm(sourced)] $time,
                #[llm(sourced)] Option<$local>,
                #[llm(sourced)] Vec<$moment>,
            );
        };
    };
}

visit!(InChrono: chrono::NaiveDate, chrono::NaiveTime, chrono::NaiveDateTime, chrono::DateTime<chrono::Utc>);
visit!(InTime: time::Date, time::Time, time::PrimitiveDateTime, time::OffsetDateTime);
visit!(InJiff: jiff::civil::Date, jiff::civil::Time, jiff::civil::DateTime, jiff::Timestamp);
visit!(InJiff02: jiff02::civil::Date, jiff02::civil::Time, jiff02::civil::DateTime, jiff02::Timestamp);

const REPLY: &str = r#"{"day": "2025-04-03", "doors": "09:30:00", "start": "2025-04-05T14:00:00",
    "calls": ["2025-04-06T10:15:00+02:00", "2025-04-07T08:00:00Z"]}"#;
const SOURCE: &str = "We meet on 3 April 2025. Doors open at 9:30 am. It starts on 5 April 2025 at \
    2:00 pm. Calls: 2025-04-06 10:15 +02:00, and 7 April 2025 08:00 UTC.";

#[track_caller]
fn assert_like_chrono<T: LlmOutput + Debug + PartialEq + Serialize>() -> T {
    assert_eq!(T::schema_text(), InChrono::schema_text());
    let value = T::decoder().mode(Mode::Strict).decode(REPLY).unwrap().value;
    let extractor = Extractor::<T>::new().example("Another.", &value);
    let run = |reply: &str| extractor.run(Task::new("Read it.").with_source(SOURCE), |_| reply);
    let done = run(REPLY).unwrap();
    assert_eq!((&done.value, done.doubts().len()), (&value, 0));
    for (right, wrong) in
        [("04-03", "03-04"), ("09:30", "21:30"), ("14:00", "02:00"), ("+02", "-02")]
    {
        assert_eq!(run(&REPLY.replace(right, wrong)).unwrap().doubts().len(), 1, "{wrong}");
    }
    let bad = r#"{"day": "25-04-03", "doors": "25:00:00", "start": "2025-04-05T14:00:00Z",
        "calls": ["2025-04-06T10:15:00"]}"#;
    assert_issues::<T>(bad, &["day", "doors", "start", "calls[0]"].map(|at| (at, Code::Format)));
    value
}

#[test]
fn each_crate_has_the_same_prompt_faults_and_matches() {
    assert_like_chrono::<InChrono>();
    assert_eq!(assert_like_chrono::<InJiff>().calls[0].as_second(), 1_743_927_300);
    assert_eq!(assert_like_chrono::<InJiff02>().calls[0].as_second(), 1_743_927_300);
    assert_eq!(assert_like_chrono::<InTime>().calls[0].unix_timestamp(), 1_743_927_300);
}

#[test]
fn an_offset_date_time_is_the_same_with_or_without_its_serde_helper() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Moments {
        bare: time::OffsetDateTime,
        #[serde(with = "time::serde::rfc3339")]
        #[llm(sourced)]
        helped: time::OffsetDateTime,
        #[serde(default, with = "time::serde::rfc3339::option")]
        optional: Option<time::OffsetDateTime>,
    }
    #[derive(Debug, Deserialize, LlmOutput)]
    #[serde(untagged)]
    enum When {
        Day(time::Date),
        Moment(time::OffsetDateTime),
    }
    assert_eq!(Moments::schema_text().matches("YYYY-MM-DDThh:mm:ssZ").count(), 3);
    Moments::schema().lower(llm_json_core::prompts::Dialect::OpenAi).unwrap();
    for text in ["2025-04-06T10:15:00Z", "2025-04-06t23:59:59.123456789-00:30"] {
        let reply = json!({"bare": text, "helped": text, "optional": text}).to_string();
        let task = Task::new("When?").with_source(text);
        let Moments { bare, helped, optional } =
            Extractor::new().run(task, |_| reply.as_str()).unwrap().value;
        assert_eq!((bare, bare.offset(), optional), (helped, helped.offset(), Some(helped)));
        let when = When::from_reply(json!(text).to_string()).unwrap().value;
        assert!(matches!(when, When::Moment(moment) if moment == bare));
    }
    let when = When::from_reply(r#""2025-04-06""#).unwrap().value;
    assert!(matches!(when, When::Day(day) if day.day() == 6));
}

#[test]
fn a_zoned_date_time_needs_its_offset_and_is_found_in_a_source() {
    #[derive(Debug, Deserialize, LlmOutput)]
    struct Call {
        at: jiff::ZonedDateTime,
    }
    let task = Task::new("When?").with_source("The call is on 6 April 2025 at 10:15.");
    let reply = r#"{"at": "2025-04-06T10:15:00+02:00[Europe/Paris]"}"#;
    let done = Extractor::<Call>::new().run(task, |_| reply).unwrap();
    assert_eq!((done.value.at.timestamp().as_second(), done.doubts().len()), (1_743_927_300, 0));
    for offset in ["", "Z"] {
        assert_issues::<Call>(&reply.replace("+02:00", offset), &[("at", Code::Format)]);
    }
    assert_issues::<Call>(&reply.replace("+02", "+05"), &[("at", Code::InvalidValue)]);
}
