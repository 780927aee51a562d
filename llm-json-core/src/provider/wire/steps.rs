//! How to put a request otherwise when a server objects to it.

use super::api::Api;
use super::ask::Plan;
use super::failure::Objection;
use super::provider::Form;
use crate::base::reply::Constraint;
use crate::model::conversation::Request;

/// How servers name a constraint that they refuse, or the grammar made from it.
const CONSTRAINTS: &[&str] = &[
    "responseformat",
    "textformat",
    "jsonschema",
    "jsonobject",
    "jsonmode",
    "outputconfig",
    "outputformat",
    "responsemimetype",
    "structuredoutput",
    "toolchoice",
    "supporttools",
    "grammar",
    "toomanystates",
    "schemaistoocomplex",
    "invalidschema",
    "strict",
];

/// How a validator like that of OpenAI's strict mode turns a schema down.
const STRICT_RULES: &[&str] = &["invalidschema", "invalidjsonschema", "additionalproperties"];

type Change = fn(&mut Plan);

/// What a server says, and what to change for it. No step undoes another, so there is an end.
const STEPS: &[(&[&str], Change)] = &[
    (&["logprob"], |plan| plan.probabilities = false),
    (&["temperature"], |plan| plan.temperature = false),
    (&["maxcompletiontokens"], |plan| plan.renames_limit = true),
    (&["maxtokens"], |plan| plan.long_streams = false),
    (&["thoughtsignature"], |plan| plan.fills_signatures = true),
    (&["mustbepassedback", "missingreasoningcontent", "reasoningcontentismissing"], |plan| {
        plan.fills_reasoning = true
    }),
    (&["thinking", "reasoning", "effort"], |plan| plan.thinks = false),
    (&["promptcache", "cachecontrol"], |plan| plan.takes_marks = false),
    (&["toolcallidwas"], |plan| plan.shortens_ids = true),
    (&["paralleltool"], |plan| plan.limits_calls = false),
    (&["toolchoice", "forcedtool", "forcestool", "functioncallingconfig"], |plan| {
        plan.forces_calls = false
    }),
    (&["strict", "schema", "grammar"], |plan| plan.strict_tools = false),
    (&["toomanystates", "toomuchbranching"], |plan| plan.forces_calls = false),
    (
        &[
            "differentconversation",
            "signature",
            "thinking",
            "reasoning",
            "encryptedcontent",
            "extracontent",
        ],
        |plan| plan.replays = false,
    ),
];

impl Api {
    /// The first plan that answers `objection` and makes the request another.
    pub(crate) fn plan_after(
        &self,
        refused: Plan,
        objection: &Objection,
        request: &Request,
        streamed: bool,
    ) -> Option<Plan> {
        let body = |plan| self.written(request, plan, streamed, None).ok();
        let mut plans = after(refused, objection, self, request).into_iter();
        plans.find(|&plan| body(plan).is_some_and(|other| Some(other) != body(refused)))
    }
}

/// The plans to try after `refused`, the likeliest first. Some may make no difference to a request.
fn after(refused: Plan, objection: &Objection, api: &Api, request: &Request) -> Vec<Plan> {
    let mut plans = Vec::new();
    if let Some(form) = other_form(refused.form, objection, api, request) {
        plans.push(Plan { form, ..refused });
    }
    // OpenAI forbids probabilities with a 403, which otherwise means that no request will do.
    let is_about_request = matches!(objection.status, 400 | 422 | 501);
    if is_about_request || objection.status == 403 && objection.says(&["logprob"]) {
        for (words, change) in STEPS {
            if objection.says(words) {
                let mut plan = refused;
                change(&mut plan);
                plans.push(plan);
            }
        }
    }
    if is_about_request && objection.says(CONSTRAINTS) {
        let weaker = weaker(refused.constraint, objection, api, request);
        plans.push(Plan { constraint: Api::usable(weaker, refused.form, request), ..refused });
    }
    plans
}

/// The other of OpenAI's two APIs, if the server has only that for this request.
fn other_form(refused: Form, objection: &Objection, api: &Api, request: &Request) -> Option<Form> {
    if api.chosen_form.is_some() || refused != api.form(request) {
        return None;
    }
    let lacks_path =
        matches!(objection.status, 404 | 405) && !objection.says(&["model", "deployment"]);
    match refused {
        Form::Chat
            if objection.says(&[
                "vresponses",
                "responsesapi",
                "notachatmodel",
                "toolswithreasoning",
            ]) =>
        {
            Some(Form::Responses)
        }
        Form::Responses if lacks_path || objection.says(&["unknownparameter", "responsesapi"]) => {
            Some(Form::Chat)
        }
        _ => None,
    }
}

fn weaker(refused: Constraint, objection: &Objection, api: &Api, request: &Request) -> Constraint {
    let stricter = if objection.says(STRICT_RULES) { api.provider.stricter_dialect } else { None };
    match (refused, stricter.filter(|&dialect| request.schema().lower(dialect).is_ok())) {
        (Constraint::Schema(dialect), Some(other)) if other != dialect => Constraint::Schema(other),
        (Constraint::Tool(dialect), Some(other)) if other != dialect => Constraint::Tool(other),
        (Constraint::Schema(_) | Constraint::Tool(_), _) => Constraint::Json,
        (Constraint::Json | Constraint::PromptOnly, _) => Constraint::PromptOnly,
    }
}
