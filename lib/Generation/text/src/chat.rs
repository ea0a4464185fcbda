//! Chat templates, in the surroundings that Transformers gives them, and chats as JSON.

use crate::text::Text;
use crate::{Result, Sink, Slice};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::{Kwargs, Serde};
use minijinja::{Environment, Error, ErrorKind};
use serde_json::{Value, json};
use std::ffi::c_void;

pub struct Message {
    pub role: String,
    pub content: String,
}

/// Writes the local time in the format of C's strftime.
pub type Clock = extern "C" fn(&Slice<u8>, &Sink);

/// Ends a template that loops. Real ones take some hundreds of steps a message.
const MOST_STEPS: u64 = 50_000_000;

fn to_json(messages: &[Message]) -> Value {
    messages
        .iter()
        .map(|message| json!({"role": message.role, "content": message.content}))
        .collect()
}

pub fn write(messages: &[Message]) -> Result<String> {
    Ok(serde_json::to_string_pretty(&to_json(messages))? + "\n")
}

pub fn read(json: &str) -> Result<Vec<Message>> {
    let list: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))?;
    let message = |(index, item): (usize, &Value)| match (
        item["role"].as_str(),
        item["content"].as_str(),
        item.as_object().map(|o| o.len()),
    ) {
        (Some(role), Some(content), Some(2)) => {
            Ok(Message { role: role.into(), content: content.into() })
        }
        _ => Err(format!("message {index} must have a role and a content, and no more").into()),
    };
    list.as_array().ok_or("it is no list of messages")?.iter().enumerate().map(message).collect()
}

fn time_now(clock: Clock, format: &str) -> String {
    extern "C" fn keep(context: *mut c_void, bytes: &Slice<u8>) {
        // SAFETY: it is `time` below.
        unsafe { &mut *context.cast::<String>() }.push_str(&bytes.text());
    }
    let mut time = String::new();
    clock(&Slice::of(format.as_bytes()), &Sink { context: (&raw mut time).cast(), write: keep });
    time
}

/// MiniJinja's filter escapes what HTML would read, and that of Transformers does not.
fn plain_json(value: &minijinja::Value, options: Kwargs) -> std::result::Result<String, Error> {
    options.get::<Option<bool>>("ensure_ascii")?;
    let escaped = minijinja::filters::tojson(value, None, options)?.to_string();
    let restore = |part: &str| {
        let put_back = |part: String, sign| {
            part.replace(&format!("\\u{:04x}", sign as u32), &String::from(sign))
        };
        ['<', '>', '&', '\''].into_iter().fold(part.to_owned(), put_back)
    };
    Ok(escaped.split("\\\\").map(restore).collect::<Vec<_>>().join("\\\\"))
}

fn render(text: &Text, messages: &[Message], clock: Clock) -> Result<String> {
    let source = text.settings["chat_template"].as_str().ok_or("the model has none")?;
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_fuel(Some(MOST_STEPS));
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_filter("tojson", plain_json);
    environment.add_function("strftime_now", move |format: &str| time_now(clock, format));
    environment.add_function("raise_exception", |message: String| {
        Err::<String, _>(Error::new(ErrorKind::InvalidOperation, message))
    });
    let mut names = text.settings["template_names"].as_object().cloned().unwrap_or_default();
    names.insert("messages".into(), to_json(messages));
    names.insert("add_generation_prompt".into(), true.into());
    names.extend([("tools".into(), Value::Null), ("documents".into(), Value::Null)]);
    Ok(environment.render_str(source, Serde(&names))?)
}

/// The prompt for the assistant's next message. Only the template can write special tokens.
pub fn encode(text: &Text, messages: &[Message], clock: Clock) -> Result<Vec<u32>> {
    let rendered = render(text, messages, clock)?;
    let mut plain = true;
    for Message { content, .. } in messages {
        plain &= text.find_special(content).is_none()
            && text.encode_raw(content)? == text.encode_plain(content)?;
    }
    if plain {
        return text.encode_raw(&rendered);
    }

    // While the template runs, a number between two marks stands for each one that was spelled.
    let used: std::collections::BTreeSet<char> = messages
        .iter()
        .flat_map(|message| message.content.chars())
        .chain(rendered.chars())
        .collect();
    let mark = ('\u{f0000}'..=char::MAX)
        .find(|mark| !used.contains(mark))
        .ok_or("the chat holds every private character")?;
    let hide = |message: &Message| {
        let (mut content, mut rest) = (String::new(), message.content.as_str());
        while let Some((place, index)) = text.find_special(rest) {
            content += &format!("{}{mark}{index}{mark}", &rest[..place.start]);
            rest = &rest[place.end..];
        }
        Message { role: message.role.clone(), content: content + rest }
    };
    let encode_hidden = |part: &str| {
        let show = |(at, piece): (usize, &str)| {
            let special = piece.parse().ok().and_then(|index: usize| text.specials.get(index));
            special.filter(|_| at % 2 == 1).map_or(piece, |(_, token)| &token.content).to_owned()
        };
        text.encode_plain(&part.split(mark).enumerate().map(show).collect::<String>())
    };

    let rendered = render(text, &messages.iter().map(hide).collect::<Vec<_>>(), clock)?;
    let (mut tokens, mut rest) = (Vec::new(), rendered.as_str());
    while let Some((place, index)) = text.find_special(rest) {
        let (id, token) = &text.specials[index];
        let (before, after) = (&rest[..place.start], &rest[place.end..]);
        tokens.extend(encode_hidden(if token.lstrip { before.trim_end() } else { before })?);
        tokens.push(*id);
        rest = if token.rstrip { after.trim_start() } else { after };
    }
    tokens.extend(encode_hidden(rest)?);
    Ok(tokens)
}
