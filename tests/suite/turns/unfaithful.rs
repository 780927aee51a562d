//! Seeded turns with models that do as they are asked, and with models that do not.

use super::{Shop, calls, shop, values};
use fastrand::Rng;
use llm_json_core::{Issue, Reply, Request};
use serde_json::{Value, json};

const SEEDS: u64 = 1500;

/// An order that only a check knows to be wrong.
const CLOSED: u32 = 9999;

/// A call that a model means to make.
#[derive(Clone)]
struct Meant {
    name: &'static str,
    arguments: Value,
    /// How it first writes it, if that is wrongly.
    slip: Option<String>,
    /// An argument that passes in the slip.
    passed: Option<&'static str>,
}

impl Meant {
    fn random(rng: &mut Rng, order: u32, is_faulty: bool) -> Self {
        let (name, arguments, key, wrong) = match rng.bool() {
            true => (
                "refund",
                json!({"order": order, "euros": rng.u8(2..4), "memo": rng.bool().then_some("late")}),
                "euros",
                json!(999),
            ),
            false => (
                "ship",
                json!({"order": order, "parcels": [1, 2], "labels": ["a", "b"]}),
                "parcels",
                json!([1, 300]),
            ),
        };
        let meant = Self { name, arguments, slip: None, passed: None };
        let (slip, passed) = match rng.u8(..5) {
            0 => (meant.with(key, wrong).text(), Some("order")),
            1 => (meant.with("dry_run", json!(true)).text(), Some("order")),
            2 => (meant.with("order", json!(CLOSED)).text(), Some(key)),
            3 => (format!("{name} {{\"order\": {order}, \"eur"), None),
            _ => (format!("x_{}", meant.text()), None),
        };
        Self { slip: is_faulty.then_some(slip), passed, ..meant }
    }

    fn with(&self, key: &str, value: Value) -> Self {
        let mut changed = self.clone();
        changed.arguments[key] = value;
        changed
    }

    fn text(&self) -> String {
        format!("{} {}", self.name, self.arguments)
    }

    fn is_refund(&self) -> bool {
        self.name == "refund"
    }

    /// The same typed value in other JSON.
    fn respelled(&self) -> Self {
        match self.is_refund() {
            true => self.with("euros", json!(self.arguments["euros"].as_f64())),
            false => self.with("labels", json!(["b", "a"])),
        }
    }

    /// The same call in other words.
    fn reworded(&self) -> Self {
        if self.is_refund() {
            self.with("memo", json!("again"))
        } else {
            self.with("labels", json!(["a", "b", "c"]))
        }
    }

    fn value(&self) -> Shop {
        serde_json::from_value(json!({self.name: self.arguments})).unwrap()
    }
}

struct Model {
    rng: Rng,
    meant: Vec<Meant>,
    is_faithful: bool,
    /// What it sent when it was last asked for the whole turn.
    afresh: Option<Vec<Shop>>,
}

impl Model {
    fn new(seed: u64, is_faithful: bool) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (count, mut meant) = (rng.u32(1..6), Vec::new());
        let surely_faulty = rng.u32(..count);
        for place in 0..count {
            let is_faulty = place == surely_faulty || rng.u8(..4) == 0;
            meant.push(Meant::random(&mut rng, place + 1, is_faulty));
        }
        // A check runs once the rules have passed, which would take one more call.
        let is_closed = |call: &Meant| call.slip.as_ref().is_some_and(|slip| slip.contains("9999"));
        if meant.iter().any(is_closed) {
            meant.iter_mut().filter(|call| !is_closed(call)).for_each(|call| call.slip = None);
        }
        Self { rng, meant, is_faithful, afresh: None }
    }

    fn reply(&mut self, request: &Request) -> Reply {
        if request.attempt() == 1 {
            return calls(&Vec::from_iter(
                self.meant.iter().map(|call| call.slip.clone().unwrap_or_else(|| call.text())),
            ));
        }
        let is_afresh = request.messages().last().unwrap().content.contains("in full");
        let restates = is_afresh || self.rng.bool();
        let due = self.meant.iter().filter(|call| restates || call.slip.is_some());
        let mut sent: Vec<Meant> =
            due.map(|call| if self.rng.bool() { call.respelled() } else { call.clone() }).collect();
        if !self.is_faithful && (!is_afresh || self.rng.u8(..4) == 0) {
            self.stray(&mut sent);
        }
        if is_afresh || sent.is_empty() {
            self.afresh = Some(sent.iter().map(Meant::value).collect());
        }
        if sent.is_empty() {
            "Done.".into()
        } else {
            calls(&Vec::from_iter(sent.iter().map(Meant::text)))
        }
    }

    fn stray(&mut self, sent: &mut Vec<Meant>) {
        let (place, any) =
            (self.rng.usize(..sent.len()), self.rng.choice(&self.meant).unwrap().clone());
        let is_other = any.arguments["order"] != sent[place].arguments["order"];
        match (self.rng.u8(..8), sent[place].passed) {
            (0, _) => sent.clear(),
            (1, _) => _ = sent.remove(place),
            (2, _) => sent.push(any.reworded()),
            (3, _) if is_other => sent[place] = any,
            (4, _) if is_other => sent[place] = any.reworded(),
            (5, _) => sent.insert(place, sent[place].clone()),
            (6, Some("parcels")) => sent[place] = sent[place].with("parcels", json!([1])),
            (6, Some(key)) => sent[place] = sent[place].with(key, json!(77)),
            _ => self.rng.shuffle(sent),
        }
    }
}

fn sorted(calls: impl IntoIterator<Item = Shop>) -> Vec<String> {
    let mut calls: Vec<String> = calls.into_iter().map(|call| format!("{call:?}")).collect();
    calls.sort();
    calls
}

fn agent() -> llm_json_core::Extractor<llm_json_core::tools::Turn<Shop>> {
    shop().check_call(|call, _| {
        let is_closed =
            matches!(call, Shop::Refund { order: CLOSED, .. } | Shop::Ship { order: CLOSED, .. });
        Ok(is_closed.then(|| Issue::new("order", "that order is closed")))
    })
}

#[test]
fn a_faithful_model_needs_one_retry_unless_its_fix_could_be_a_good_call() {
    let agent = agent();
    for seed in 0..SEEDS {
        let mut model = Model::new(seed, true);
        let done = agent.run("Help.", |request| model.reply(request)).unwrap();
        let meant: Vec<Shop> = model.meant.iter().map(Meant::value).collect();
        assert_eq!(values(&done.value), meant, "seed {seed}");
        let all = || model.meant.iter();
        let is_unclear = all()
            .filter(|call| call.slip.is_some() && call.passed.is_none())
            .any(|blank| all().any(|good| good.slip.is_none() && good.name == blank.name));
        assert!(done.attempts.len() <= 2 + usize::from(is_unclear), "seed {seed}");
        let dropped = all().filter(|call| call.slip.iter().any(|slip| slip.contains("dry_run")));
        assert_eq!(done.warnings().len(), dropped.count(), "seed {seed}");
    }
}

#[test]
fn no_call_is_doubled_dropped_or_changed_in_silence() {
    let (agent, mut right) = (agent(), 0);
    for seed in 0..SEEDS {
        let mut model = Model::new(seed, false);
        let done = agent.run("Help.", |request| model.reply(request)).unwrap();
        let (returned, meant) =
            (sorted(values(&done.value)), sorted(model.meant.iter().map(Meant::value)));
        if returned == meant {
            right += 1;
            continue;
        }
        // Two equal faulty calls may have equal fixes, so one fix that comes twice is only named.
        let mut slips = Vec::from_iter(model.meant.iter().filter_map(|call| call.slip.as_ref()));
        slips.sort();
        if slips.windows(2).any(|two| two[0] == two[1]) && model.afresh.is_none() {
            assert!(done.warnings()[0].message().contains("the same as"), "seed {seed}");
            continue;
        }
        // All else is the model's own last word on the whole turn, with a warning.
        assert_eq!(Some(returned), model.afresh.map(sorted), "seed {seed}");
        assert!(!done.warnings().is_empty(), "seed {seed}");
    }
    assert!(right > SEEDS * 3 / 4, "{right}");
}
