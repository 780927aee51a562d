//! Random walks through a token mask.

use crate::dialects::Awkward;
use crate::support::{Ticket, random, schema};
use fastrand::Rng;
use llm_json_core::Issue;
use llm_json_core::mask::Masker;
use llm_json_core::mask::toktrie::ApproximateTokEnv;
use llm_json_core::model::Finish;
use llm_json_core::read::{Code, Decoder, Layer, Mode};
use llm_json_core::{LlmOutput, Reply, Schema};

const TOKENS: usize = 262;

fn masker() -> Masker {
    Masker::new(&ApproximateTokEnv::single_byte_env()).unwrap()
}

/// Half of its steps favour punctuation, so that most walks reach an end.
fn walk(masker: &Masker, schema: &Schema, rng: &mut Rng) -> Reply {
    let mut mask = masker.start(schema).unwrap();
    for _ in 0..600 {
        if mask.is_finished() {
            break;
        }
        let mut logits: Vec<f32> = (0..TOKENS).map(|_| rng.f32()).collect();
        if rng.bool() {
            b"\"]},".iter().for_each(|&byte| logits[usize::from(byte)] += 1.0);
        }
        mask.apply(&mut logits).unwrap();
        let token = (0..TOKENS).max_by(|&a, &b| logits[a].total_cmp(&logits[b])).unwrap();
        mask.advance(token as u32).unwrap();
    }
    mask.into_reply()
}

#[test]
fn a_walk_that_reaches_the_end_passes_the_syntax_and_shape_layers() {
    let (masker, mut rng, mut finished) = (masker(), Rng::with_seed(1), 0);
    let mut schemas: Vec<Schema> = (0..60).map(|_| schema(&random::schema(&mut rng, 2))).collect();
    schemas.extend([Ticket::schema(), Awkward::schema()].into_iter().cycle().take(20).cloned());
    for schema in schemas {
        let reply = walk(&masker, &schema, &mut rng);
        if reply.finish == Some(Finish::Stop) {
            finished += 1;
            for mode in [Mode::Strict, Mode::Safe] {
                let rejection =
                    Decoder::from_schema(schema.clone()).mode(mode).decode(&reply).err();
                // No grammar can keep a string from being suspect.
                let may_stand =
                    |issue: &Issue| issue.layer() == Layer::Semantic || issue.code() == Code::Query;
                assert!(
                    rejection.iter().flat_map(|it| it.issues()).all(may_stand),
                    "{}",
                    rejection.unwrap()
                );
            }
        }
    }
    assert!(finished >= 70, "only {finished} walks ended");
}

#[test]
fn whitespace_is_bounded_and_a_forbidden_token_is_an_error() {
    let mut mask = masker().start(Ticket::schema()).unwrap();
    mask.advance(b'{'.into()).unwrap();
    assert_eq!((0..100).take_while(|_| mask.advance(b' '.into()).is_ok()).count(), 16);
    assert!(!mask.is_finished() && mask.apply(&mut [0.0; TOKENS]).is_err());
    assert!(masker().start(&"false".parse().unwrap()).is_err());
}

#[test]
fn a_rule_that_the_engine_fails_on_is_left_to_the_reader() {
    for text in [
        r#"{"type": "object", "patternProperties": {"\\bid\\b": {"type": "integer"}}}"#,
        r#"{"type": "number", "minimum": -1e19, "maximum": 1e300}"#,
    ] {
        let mut mask = masker().start(&text.parse().unwrap()).unwrap();
        assert!(mask.apply(&mut [0.0; TOKENS]).is_ok(), "{text}");
    }
}
