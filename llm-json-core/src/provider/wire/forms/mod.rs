//! The forms that requests and replies take: one module for each API.

mod chat;
mod generate_content;
mod layout;
mod messages;
mod responses;
mod shared;

pub(super) use responses::rename_chat_fields;

use super::provider::Form;
use shared::Protocol;

pub(super) fn of(form: Form) -> &'static dyn Protocol {
    match form {
        Form::Chat => &chat::Chat,
        Form::Responses => &responses::Responses,
        Form::Messages => &messages::Messages,
        Form::GenerateContent => &generate_content::GenerateContent,
    }
}
