//! A fictional triage report: nested rules, a few-shot example, and a fact check that is kept apart
//! from repair. The drugs are made up, and none of this is medical advice.

use llm_json_core::run::Unverified;
use llm_json_core::testing::ScriptedModel;
use llm_json_core::{Extraction, Extractor, LlmOutput};
use serde::{Deserialize, Serialize};
use std::error::Error;

/// A triage report.
#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Diagnosis {
    /// How the symptoms lead to the conclusion.
    #[llm(min_len = 20)]
    reasoning: String,
    #[llm(one_of = ["轻度", "中度", "重度"])]
    severity: String,
    #[llm(min_len = 1)]
    prescriptions: Vec<Prescription>,
}

#[derive(Debug, Serialize, Deserialize, LlmOutput)]
struct Prescription {
    #[llm(not_blank)]
    drug: String,
    #[llm(min = 1, max = 30)]
    days: u8,
}

const FORMULARY: [&str; 2] = ["Fictamol", "Placebrin"];

/// Each patient, and what the scripted model says.
const SCRIPT: [(&str, &[&str]); 2] = [
    (
        "发烧三天，39度，咳嗽。",
        &[
            r#"{"reasoning": "持续三天高烧并伴有咳嗽，提示呼吸道感染，需要用药。", "severity": "比较严重", "prescriptions": [{"drug": "Fictamol", "days": 5}]}"#,
            r#"{"reasoning": "持续三天高烧并伴有咳嗽，提示呼吸道感染，需要用药。", "severity": "中度", "prescriptions": [{"drug": "Fictamol", "days": 5}]}"#,
        ],
    ),
    (
        "头痛一天。",
        &[
            r#"{"reasoning": "仅有一天的头痛，没有其他症状，属于常见的紧张性头痛。", "severity": "轻度", "prescriptions": [{"drug": "Miraculex", "days": 2}]}"#,
        ],
    ),
];

type Verified = Result<Extraction<Diagnosis>, Unverified<Diagnosis, String>>;

fn diagnose(symptoms: &str, model: &ScriptedModel) -> Result<Verified, Box<dyn Error>> {
    let example = Diagnosis {
        reasoning: "只有流鼻涕，没有发烧，符合普通感冒的表现，休息即可。".to_owned(),
        severity: "轻度".to_owned(),
        prescriptions: vec![Prescription { drug: "Placebrin".to_owned(), days: 3 }],
    };
    let extractor = Extractor::new().example("流鼻涕两天。", &example);
    Ok(extractor.run(symptoms, |request| model.reply(request))?.verify(is_stocked))
}

/// Asked to repair this, a model would swap in any listed drug, and the report would look right.
fn is_stocked(diagnosis: &Diagnosis) -> Result<(), String> {
    let unknown =
        diagnosis.prescriptions.iter().find(|one| !FORMULARY.contains(&one.drug.as_str()));
    unknown.map_or(Ok(()), |one| Err(format!("{} is not in the formulary", one.drug)))
}

fn main() -> Result<(), Box<dyn Error>> {
    for (symptoms, replies) in SCRIPT {
        let model = ScriptedModel::new(replies.iter().copied());
        let verified = diagnose(symptoms, &model)?;
        for request in model.requests() {
            println!("--- prompt {}\n{}\n", request.attempt(), request.prompt());
        }
        match verified {
            Ok(done) => println!("=> {}: {:?}\n", done.status, done.value),
            Err(failed) => println!("=> {failed}; not retried: {:?}\n", failed.extraction.value),
        }
    }
    Ok(())
}

#[test]
fn a_bad_severity_is_retried_and_a_bad_fact_is_not() {
    let [first, second] = SCRIPT.map(|(_, replies)| ScriptedModel::new(replies.iter().copied()));

    assert_eq!(diagnose(SCRIPT[0].0, &first).unwrap().unwrap().value.severity, "中度");
    first.assert_calls(2);
    first.assert_prompt_contains(1, r#"[{"drug":"Placebrin","days":3}]"#);
    first.assert_prompt_contains(2, r#"severity: expected one of "轻度", "中度", "重度""#);

    let failed = diagnose(SCRIPT[1].0, &second).unwrap().unwrap_err();
    assert_eq!(failed.reason, "Miraculex is not in the formulary");
    assert_eq!(failed.extraction.value.prescriptions[0].drug, "Miraculex");
    second.assert_calls(1);
}
