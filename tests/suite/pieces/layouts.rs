//! On documents of every layout, a run in pieces gives what the uncut run gives.

use super::{shown, task};
use crate::properties::for_each_seed;
use fastrand::Rng;
use llm_json_core::{Extractor, LlmOutput, Request};
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Every field is optional, so that half a record is a valid item.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, LlmOutput)]
struct Guest {
    #[llm(sourced)]
    name: Option<String>,
    #[llm(sourced)]
    room: Option<u32>,
    town: Option<String>,
}

struct Layout {
    /// What stands before the records, and which part of that is a table's header.
    top: &'static str,
    header: &'static str,
    /// `#` is the record's number. A line with no more than a missing town is left out.
    record: &'static str,
    bottom: &'static str,
}

const fn table(top: &'static str, header: &'static str, record: &'static str) -> Layout {
    Layout { top, header, record, bottom: "" }
}

const fn list(top: &'static str, record: &'static str, bottom: &'static str) -> Layout {
    Layout { top, header: "", record, bottom }
}

const fn html(top: &'static str, header: &'static str, record: &'static str) -> Layout {
    Layout { top, header, record, bottom: "</table>\n" }
}

#[rustfmt::skip]
const LAYOUTS: &[Layout] = &[
    table("| name | room | town |\n| --- | --- | --- |\n", "| name | room", "| NAME | ROOM | TOWN |\n"),
    table("+---+---+\n| name | room | town |\n+===+===+\n", "| name | room", "| NAME | ROOM | TOWN |\n+---+---+\n"),
    table("name,room,town\r\n", "name,room,town", "NAME,ROOM,TOWN\r\n"),
    table("name\troom\ttown\n", "name\troom\ttown", "NAME\tROOM\tTOWN\n"),
    table("name      room   town\n", "name      room", "NAME   ROOM   TOWN\n"),
    table("name      room   town\n-------   ----   ----\n", "name      room", "NAME   ROOM   TOWN\n"),
    html("<table>\n<tr><th>name</th><th>room</th></tr>\n", "<th>room", "<tr><td>NAME</td><td>ROOM</td><td>TOWN</td></tr>\n"),
    html("<table>\n<tr>\n<th>name</th>\n<th>room</th>\n</tr>\n", "<th>room", "<tr>\n<td>NAME</td>\n<td>ROOM</td>\n<td>TOWN</td>\n</tr>\n"),
    html("<table><tr><td>name</td><td>room</td></tr>", "<td>room", "<tr><td>NAME</td><td>ROOM</td><td>TOWN</td></tr>"),
    list("", "- NAME is in room ROOM, TOWN\n", ""),
    list("", "* NAME is in\nroom ROOM.\nHome is TOWN\n", ""),
    list("References\n", "[#] NAME. On rooms.\nIn press, no. ROOM.\nPrinted in TOWN\n", ""),
    list("", "#. NAME.\n   no. ROOM.\n   TOWN\n", ""),
    list("List: of today\n", "Name: NAME\nRoom: ROOM\nTown: TOWN\n", "Signed: the porter\n"),
    list("", "- **Name:** NAME\n- **Room:** ROOM\n- **Town:** TOWN\n", ""),
    list("", "NAME\nroom = ROOM\ntown = TOWN\n", ""),
    list("", "NAME\nROOM\nTOWN\n\n", ""),
    list("", "NAME\n====\n\nRoom: ROOM\nTown: TOWN\n\n", ""),
    list("", "NAME\nROOM\nTOWN\n-----\n", ""),
    list("guests:\n", "  - name: NAME\n    room: ROOM\n    town: TOWN\n", ""),
    list("<guests>\n", "  <guest>\n    <name>NAME</name>\n    <room>ROOM</room>\n    <town>TOWN</town>\n  </guest>\n", "</guests>\n"),
    list("<guests>", "<guest><name>NAME</name><room>ROOM</room><town>TOWN</town></guest>", "</guests>"),
    list("[\n", "  {\n    \"name\": \"NAME\",\n    \"room\": ROOM,\n    \"town\": \"TOWN\"\n  },\n", "  {}\n]\n"),
    list("[", "{\"name\": \"NAME\", \"room\": ROOM, \"town\": \"TOWN\"}, ", "{}]"),
];

struct Document {
    text: String,
    header: &'static str,
    guests: Vec<Guest>,
    longest_record: usize,
}

fn document(rng: &mut Rng) -> Document {
    let layout = rng.choice(LAYOUTS).unwrap();
    let mut text = format!("{}{}", rng.choice(["", "# Register\n\n"]).unwrap(), layout.top);
    let mut guests = Vec::new();
    let mut longest_record = 0;
    for number in 1..rng.u32(8..24) {
        let mut letters = || String::from_iter((0..rng.usize(4..9)).map(|_| rng.lowercase()));
        let (name, town) = (format!("Z{}", letters()), format!("Y{}", letters()));
        let room = 1000 + number * 100 + rng.u32(..100);
        let mut lines = Vec::from_iter(layout.record.split_inclusive('\n'));
        let has_own_line = lines.iter().any(|line| line.contains("TOWN") && !line.contains("ROOM"));
        let has_town = !has_own_line || rng.u8(..4) > 0;
        lines.retain(|line| has_town || !line.contains("TOWN"));
        let record = lines.concat().replace('#', &number.to_string());
        let record =
            record.replace("NAME", &name).replace("ROOM", &room.to_string()).replace("TOWN", &town);
        longest_record = longest_record.max(record.len() + layout.bottom.len());
        text += &record;
        guests.push(Guest { name: Some(name), room: Some(room), town: has_town.then_some(town) });
    }
    Document { text: text + layout.bottom, header: layout.header, guests, longest_record }
}

/// What a careful reader finds in `text`, half records too.
fn read(text: &str) -> Vec<Guest> {
    let mut guests: Vec<Guest> = Vec::new();
    for word in text.split(|c: char| !c.is_alphanumeric()) {
        let room = word.parse().ok().filter(|&room| room > 1000);
        if word.starts_with('Z') || guests.is_empty() && (room.is_some() || word.starts_with('Y')) {
            guests.push(Guest::default());
        }
        let Some(guest) = guests.last_mut() else { continue };
        match word.chars().next() {
            Some('Z') => guest.name = Some(word.to_owned()),
            Some('Y') => guest.town = Some(word.to_owned()),
            _ => guest.room = room.or(guest.room),
        }
    }
    guests
}

fn faithful(request: &Request) -> String {
    json!(read(&shown(request))).to_string()
}

fn in_pieces(size: usize) -> Extractor<Vec<Guest>> {
    Extractor::new().piece_size(size)
}

#[test]
fn with_a_faithful_model_pieces_that_can_hold_a_record_give_the_uncut_value() {
    let (runs, clean) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_each_seed(|rng| {
        let Document { text, header, guests, longest_record } = document(rng);
        let size = rng.usize(longest_record..longest_record * 6);
        let model = |request: &Request| {
            let has_rows = !read(&shown(request)).is_empty();
            assert!(!has_rows || request.prompt().contains(header), "{}", request.prompt());
            faithful(request)
        };
        let uncut = Extractor::<Vec<Guest>>::new().run(task(&text), model).unwrap();
        let done = in_pieces(size).run(task(&text), model).unwrap();
        assert_eq!(uncut.value, guests);
        assert_eq!((&done.value, done.doubts()), (&guests, uncut.doubts()), "{size} of\n{text}");
        assert!(done.all_evidence().eq(uncut.all_evidence()), "{size} of\n{text}");
        assert!(done.attempts.len() <= 2 + 2 * text.len() / size, "{size} of\n{text}");
        runs.fetch_add(1, Relaxed);
        clean.fetch_add(usize::from(done.doubts().is_empty()), Relaxed);
    });
    assert!(clean.into_inner() * 100 >= runs.into_inner() * 90);
}

#[test]
fn a_record_that_is_longer_than_a_piece_is_never_torn_in_silence() {
    let torn = AtomicUsize::new(0);
    for_each_seed(|rng| {
        let Document { text, guests, longest_record, .. } = document(rng);
        let size = rng.usize(longest_record / 2..longest_record).max(24);
        let Ok(done) = in_pieces(size).run(task(&text), faithful) else { return };
        torn.fetch_add(usize::from(done.value != guests), Relaxed);
        assert!(done.value == guests || !done.doubts().is_empty(), "{size} of\n{text}");
    });
    assert!(torn.into_inner() > 0);
}

/// What a model writes about a piece in place of its right answer, which is not empty.
const SLIPS: &[fn(Vec<Guest>) -> String] = &[
    |_| "I cannot read this piece, it is garbled.\nnull".to_owned(),
    |_| "I cannot read this piece.".to_owned(),
    |_| "None".to_owned(),
    |_| "[{}]".to_owned(),
    |_| json!({"error": "This is only a fragment."}).to_string(),
    |right| json!(vec![Guest::default(); right.len()]).to_string(),
    |right| json!(right).to_string()[..30].to_owned(),
    |right| json!(right[1..]).to_string(),
    |right| json!([&right[..], &right[..1]].concat()).to_string(),
    |right| json!([right, read("Znobody 9999")].concat()).to_string(),
    |right| {
        let from_context = Guest { name: Some("Register".to_owned()), ..Guest::default() };
        json!([vec![from_context], right].concat()).to_string()
    },
];

#[test]
fn with_an_unfaithful_model_they_give_that_value_a_doubt_or_an_error() {
    let (runs, right) = (AtomicUsize::new(0), AtomicUsize::new(0));
    for_each_seed(|rng| {
        let Document { text, guests, longest_record, .. } = document(rng);
        let size = rng.usize(longest_record..longest_record * 4);
        let (slip, piece) = (rng.choice(SLIPS).unwrap(), rng.usize(1..4));
        let is_stubborn = rng.u8(..3) == 0;
        let model = |request: &Request| {
            let right = read(&shown(request));
            let slips = request.piece() == Some(piece) && (is_stubborn || request.attempt() == 1);
            if slips && !right.is_empty() { slip(right) } else { faithful(request) }
        };
        runs.fetch_add(1, Relaxed);
        let Ok(done) = in_pieces(size).run(task(&text), model) else { return };
        right.fetch_add(usize::from(done.value == guests), Relaxed);
        let replies = Vec::from_iter(done.attempts.iter().map(|attempt| &attempt.reply.text));
        assert!(done.value == guests || !done.doubts().is_empty(), "{text}\n{replies:#?}");
    });
    assert!(right.into_inner() * 3 > runs.into_inner());
}
