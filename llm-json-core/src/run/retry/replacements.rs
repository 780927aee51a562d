//! Judges what a later answer has put in place of an earlier one's faults. `docs/retries.md` has the
//! rules as a table.

use super::faults::{Fault, Faults};
use super::given::Found;
use super::objections::{Objections, Search};
use super::written::Written;
use crate::base::number::to_f64;
use crate::base::outcome::{Cause, Code, Issue};
use crate::base::path::push_key;
use crate::base::suspect::Suspicion;
use crate::base::text::lowercase_words;
use crate::read::answer::{Kind, Node, Path, align};
use crate::schema::{Rule, Ty};
use crate::source::{self, Source};

/// One walk through an earlier answer and a later one, side by side.
pub(super) struct Walk<'a, 'o> {
    faults: &'a Faults,
    earlier: Search<'a>,
    later: &'o Search<'a>,
    /// Whether a key that the later answer lacks was left out, and so says that there is no value.
    is_complete: bool,
    old_path: Path,
    new_path: String,
    objections: &'o mut Objections,
}

impl<'a, 'o> Walk<'a, 'o> {
    pub(super) fn judge(
        faults: &'a Faults,
        later: &'o Search<'a>,
        is_complete: bool,
        objections: &'o mut Objections,
    ) {
        let earlier = Search::new(&faults.root, later.given, later.graph);
        let mut walk = Self {
            faults,
            earlier,
            later,
            is_complete,
            old_path: Path::new(),
            new_path: String::new(),
            objections,
        };
        walk.visit(&faults.root, later.root, false);
    }

    /// `is_checked` says that a check which failed has seen `old` beside other values.
    fn visit(&mut self, old: &'a Node, new: &'a Node, is_checked: bool) {
        let faults = self.faults.at(&self.old_path);
        let is_checked = is_checked || faults.contains(&Fault::FailedCheck);
        if faults.contains(&Fault::NoValue) {
            self.after_no_value(new, false);
        } else if let [Fault::Unfilled(suspicion)] = *faults {
            if old != new && !new.says_no_value() {
                let may_be_judgement =
                    suspicion == Suspicion::Placeholder && !self.later.has_source();
                self.after_no_value(new, may_be_judgement);
            }
        } else if faults.contains(&Fault::Unfit)
            || !faults.is_empty() && !old.is_container() && new.is_container()
        {
            let written = Written::of(&old.to_json());
            self.objections.judge_unread(self.later, new, &self.new_path, &written, |_| true);
        } else if old.is_container() {
            if old.kind == new.kind && (is_checked || self.faults.any_within(&self.old_path)) {
                self.visit_children(old, new, is_checked);
            }
        } else if faults.contains(&Fault::NotInSource) {
            // Any other value is held to the source itself.
            if new.is_null() {
                self.after_no_value(new, false);
            }
        } else if new.is_container() || new.is_null() || new.ty.is_none() {
            // It is withdrawn or of the wrong type, and others judge both.
        } else if faults.contains(&Fault::OutOfRange) && self.was_given() {
            self.after_given_number(old, new);
        } else if !faults.is_empty() {
            self.after_broken_rule(old, new);
        } else if is_checked && old != new {
            self.after_failed_check(old, new);
        }
    }

    fn visit_children(&mut self, old: &'a Node, new: &'a Node, is_checked: bool) {
        let is_unsettled =
            |index: usize| self.faults.any_within(&[&self.old_path[..], &[index]].concat());
        let partners = align(old, new, &is_unsettled);
        let len = self.new_path.len();
        let mut is_added = vec![true; new.children.len()];
        for (index, (child, partner)) in std::iter::zip(&old.children, partners).enumerate() {
            self.old_path.push(index);
            if let Some(place) = partner {
                is_added[place] = false;
                new.push_step(&mut self.new_path, place);
                self.visit(child, &new.children[place], is_checked);
            } else if self.faults.at(&self.old_path).contains(&Fault::NoValue) {
                self.after_left_out(new, &child.key);
            }
            self.new_path.truncate(len);
            self.old_path.pop();
        }
        for fault in self.faults.at(&self.old_path) {
            match fault {
                Fault::MissingKey(key) => self.after_missing_key(new, key),
                Fault::TooFewItems => self.after_too_few_items(new, &is_added),
                _ => {}
            }
            self.new_path.truncate(len);
        }
    }

    /// Whether the task has the earlier answer's value at this place.
    fn was_given(&self) -> bool {
        self.earlier.is_in_task(&self.faults.root.spell(&self.old_path))
    }

    fn is_given(&self) -> bool {
        self.later.found(&self.new_path).is_some_and(Found::has_own_place)
    }

    fn after_no_value(&mut self, new: &'a Node, may_be_judgement: bool) {
        let graph = self.later.graph;
        let is_choice = |ty: &Ty| ty.choices().is_some_and(|all| all.find(&new.text).is_some());
        // "None" may be one of the choices, or what the source says.
        let is_gap = new.says_no_value()
            && !new.ty.is_some_and(|ty| is_choice(&graph[ty]))
            && !(self.later.has_source() && self.is_given());
        let absent_before = self.objections.absent.len();
        if !is_gap {
            self.objections.judge_filling(self.later, new, &self.new_path, may_be_judgement);
        } else if !new.is_null() || new.ty.is_none() {
            let issue = Issue::mismatch(Code::NotGiven, "a value, or else null", new.shown());
            let issue = issue.caused_by(if new.is_null() { Cause::Null } else { Cause::Other });
            self.objections.issues.push(issue.with_path(self.new_path.clone()));
            self.objections.absent.push(self.new_path.clone());
        }
        if new.may_be_null(graph) {
            self.objections.absent.truncate(absent_before);
        }
    }

    /// The later object `holder` has no `key`, for which the earlier one had no value.
    fn after_left_out(&mut self, holder: &Node, key: &str) {
        let object = holder.ty.and_then(|ty| self.later.graph[ty].object());
        let field = object.and_then(|object| object.field(key));
        if self.is_complete && field.is_some_and(|field| field.required) {
            push_key(&mut self.new_path, key);
            self.objections.absent.push(self.new_path.clone());
        }
    }

    fn after_missing_key(&mut self, holder: &'a Node, key: &str) {
        let Some(new) = holder.member(key) else { return self.after_left_out(holder, key) };
        push_key(&mut self.new_path, key);
        self.after_no_value(new, !self.later.has_source());
    }

    fn after_too_few_items(&mut self, list: &'a Node, is_added: &[bool]) {
        for (place, item) in list.children.iter().enumerate() {
            if !is_added[place] {
                continue;
            }
            let mut path = self.new_path.clone();
            list.push_step(&mut path, place);
            // The item is as doubtful as the least found of its values.
            let scalars = self.later.scalars(item, &path);
            let least = scalars.iter().filter_map(|(.., found)| *found).min();
            if let Some(why) = Found::weakness(least) {
                let message = format!("a retry added it to make up the count, and {why}");
                self.objections.doubt(&path, message);
            }
        }
    }

    fn after_given_number(&mut self, old: &Node, new: &Node) {
        // A task often states its own limit, so the bound is found there whether or not it is right.
        if old != new && self.is_given() && !self.is_at_bound(new) {
            if is_cut_or_padded(old, new) {
                self.doubt_change(old);
            }
            return;
        }
        if old != new {
            self.refuse_change(Code::NotGiven, old, new);
        }
        if old == new || !self.later.given.has_attachment() {
            self.objections.task_breaks_bound = Some(self.new_path.clone());
        }
    }

    fn after_failed_check(&mut self, old: &Node, new: &Node) {
        if self.was_given() && !self.is_given() {
            self.refuse_change(Code::Changed, old, new);
        }
    }

    /// The task has `old` and lacks `new`, unless that is in an attachment.
    fn refuse_change(&mut self, code: Code, old: &Node, new: &Node) {
        if self.later.given.has_attachment() {
            return self.doubt_change(old);
        }
        let expected = format!("{}, which the task gives", old.shown());
        let issue = Issue::mismatch(code, expected, new.shown());
        self.objections.issues.push(issue.with_path(self.new_path.clone()));
    }

    fn after_broken_rule(&mut self, old: &Node, new: &Node) {
        let may_be_stated_limit = self.is_at_bound(new) && !self.later.has_source();
        if old == new {
            return;
        }
        if self.is_resized_to_fit(old, new) {
            return self.doubt_change(old);
        }
        if self.is_given() && !may_be_stated_limit {
            return;
        }
        let is_suspect = match self.later.found(&self.new_path) {
            Some(Found::Claimed) => true,
            _ if self.is_at_bound(new) => true,
            None => self.may_be_forced_choice(old, new),
            Some(_) => self.may_be_made_up(old, new),
        };
        if is_suspect {
            self.doubt_change(old);
        }
    }

    /// A part of a text that the task gives is given too, and so is that text with the words beside it.
    /// Finding either there shows nothing.
    fn is_resized_to_fit(&self, old: &Node, new: &Node) -> bool {
        if new.kind != Kind::Text {
            return false;
        }
        let faults = self.faults.at(&self.old_path);
        let broke_length = faults.contains(&Fault::TooLong) || faults.contains(&Fault::TooShort);
        new.text.trim().is_empty() || broke_length && is_cut_or_padded(old, new) && self.was_given()
    }

    /// Whether `new`, which cannot be sought, replaces an answer that its type has no room for, such as
    /// a currency that is not listed or "not mentioned in the text".
    fn may_be_forced_choice(&self, old: &Node, new: &Node) -> bool {
        let is_choice = new.ty.is_some_and(|ty| self.later.graph[ty].is_choice());
        if !is_choice && new.kind != Kind::Bool {
            // The caller has said that it is a judgement.
            return old.ty.is_none() && !self.respells(old, new) || is_cut_or_padded(old, new);
        }
        let given = self.later.given;
        // A task may name the new one only to list it. A source may give the old one in other words,
        // as `£` does GBP.
        let is_unconfirmed =
            || given.has_text(&old.text) || given.has_source() && !given.has_text(&new.text);
        !self.respells(old, new)
            && (new.kind == Kind::Bool || has_negation(&old.text) || is_unconfirmed())
    }

    /// Whether `new`, which the task lacks, is more than a second try at a judgement.
    fn may_be_made_up(&self, old: &Node, new: &Node) -> bool {
        if old.ty.is_some() && (is_cut_or_padded(old, new) || self.was_given()) {
            return true;
        }
        // No list has every way to say "there is none": `-1`, `"TBD"`, `"YYYY-MM-DD"`. So only a real
        // score, or a text that was too long, is known to have been an answer.
        let was_an_answer = match old.kind {
            Kind::Number | Kind::Decimal => old.ty.is_some() && to_f64(&old.text) > 0.0,
            _ => self.faults.at(&self.old_path).contains(&Fault::TooLong),
        };
        !was_an_answer && !self.respells(old, new)
    }

    /// Whether `new` stands in the text of `old`, as 5 does in `"$5"`.
    fn respells(&self, old: &Node, new: &Node) -> bool {
        let Some(sought) = source::sought(new, self.later.graph) else { return false };
        !has_negation(&old.text)
            && source::find_all(&[Source::new(&*old.text)], &[sought])[0].is_found()
    }

    /// Whether `number` is the last value that one of its bounds allows.
    fn is_at_bound(&self, number: &Node) -> bool {
        let Some(ty) = number.ty else { return false };
        self.later.graph[ty].rules.iter().any(|rule| match rule {
            Rule::Min(bound) | Rule::Max(bound) => {
                let distance = (to_f64(&number.text) - to_f64(&bound.text)).abs();
                if bound.exclusive { distance <= 1.0 } else { distance == 0.0 }
            }
            _ => false,
        })
    }

    fn doubt_change(&mut self, old: &Node) {
        let message = format!("it was {}, and a retry may only have made it fit", old.shown());
        self.objections.doubt(&self.new_path, message);
    }
}

fn has_negation(text: &str) -> bool {
    const WORDS: &[&str] =
        &["no", "not", "none", "cannot", "unknown", "unclear", "unsure", "missing"];
    lowercase_words(text).any(|word| WORDS.contains(&word.as_str()))
}

/// Whether one is a part of the other, as 25 is of 250, and `ab` of `abxx`.
fn is_cut_or_padded(old: &Node, new: &Node) -> bool {
    let is_text = new.kind == Kind::Text;
    let plain = |node: &Node| {
        let mut plain = String::new();
        for word in lowercase_words(&node.text) {
            plain.push_str(&word);
        }
        if is_text { plain } else { plain.trim_start_matches('0').to_owned() }
    };
    let (old, new) = (plain(old), plain(new));
    // In a text, case and punctuation are a matter of form. In a number, a sign or a point is not.
    if old.is_empty() || new.is_empty() || is_text && old == new {
        return false;
    }
    old.contains(&new) || new.contains(&old)
}
