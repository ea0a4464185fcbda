//! The C functions that lib/Generation/Crate.h declares. Each writes its result, or the message of
//! its error, to a sink. None lets a panic through.

mod chat;
mod schema;
mod text;

use chat::Message;
use llguidance::Matcher;
use serde_json::Value;
use std::borrow::Cow;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use text::Text;

type Result<T> = tokenizers::Result<T>;

/// Borrowed from the caller, for the length of one call.
#[repr(C)]
pub struct Slice<T> {
    data: *const T,
    size: usize,
}

impl<T> Slice<T> {
    fn of(items: &[T]) -> Self {
        Self { data: items.as_ptr(), size: items.len() }
    }

    fn get(&self) -> &[T] {
        if self.size == 0 {
            return &[];
        }
        // SAFETY: the caller made it from a span.
        unsafe { std::slice::from_raw_parts(self.data, self.size) }
    }
}

impl Slice<u8> {
    /// With U+FFFD for what is not UTF-8.
    fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(self.get())
    }
}

#[repr(C)]
pub struct Sink {
    context: *mut c_void,
    write: extern "C" fn(*mut c_void, &Slice<u8>),
}

impl Sink {
    fn put(&self, bytes: impl AsRef<[u8]>) {
        (self.write)(self.context, &Slice::of(bytes.as_ref()));
    }

    fn take<T: AsRef<[u8]>>(&self, body: impl FnOnce() -> Result<T>) -> bool {
        match catch_unwind(AssertUnwindSafe(body)) {
            Ok(Ok(result)) => {
                self.put(result);
                return true;
            }
            Ok(Err(error)) => self.put(error.to_string()),
            Err(_) => self.put("a library for text failed on this input"),
        }
        false
    }
}

fn bytes_of(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

/// Roles and contents take turns in `texts`.
fn messages_of(texts: &Slice<Slice<u8>>) -> Vec<Message> {
    let pairs = texts.get().chunks_exact(2);
    pairs
        .map(|pair| Message { role: pair[0].text().into(), content: pair[1].text().into() })
        .collect()
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtUpgrade(json: &Slice<u8>, sink: &Sink) -> bool {
    sink.take(|| {
        let upgraded: Value = serde_json::from_str(&tokenizers::canonicalize_str(&json.text())?)?;
        Ok(upgraded.to_string())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtCreate(
    tokenizer: &Slice<u8>,
    settings: &Slice<u8>,
    created: &mut Option<Box<Text>>,
    sink: &Sink,
) -> bool {
    sink.take(|| {
        *created = Some(Box::new(Text::new(&tokenizer.text(), &settings.text())?));
        Ok("")
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtFree(_text: Option<Box<Text>>) {}

#[unsafe(no_mangle)]
pub extern "C" fn mmtSetting(text: &Text, pointer: &Slice<u8>, sink: &Sink) -> bool {
    fn gather(value: &Value) -> Vec<f64> {
        match value {
            Value::Array(items) => items.iter().flat_map(gather).collect(),
            Value::Object(items) => items.values().flat_map(gather).collect(),
            Value::Bool(flag) => vec![f64::from(*flag)],
            Value::String(text) => vec![text.len() as f64],
            other => other.as_f64().into_iter().collect(),
        }
    }
    sink.take(|| {
        let numbers = text.settings.pointer(&pointer.text()).map(gather).unwrap_or_default();
        Ok(numbers.iter().flat_map(|number| number.to_ne_bytes()).collect::<Vec<_>>())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtEncode(text: &Text, input: &Slice<u8>, raw: bool, sink: &Sink) -> bool {
    sink.take(|| Ok(bytes_of(&text.encode_alone(&input.text(), raw)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtEncodeChat(
    text: &Text,
    messages: &Slice<Slice<u8>>,
    clock: chat::Clock,
    sink: &Sink,
) -> bool {
    sink.take(|| Ok(bytes_of(&chat::encode(text, &messages_of(messages), clock)?)))
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtDecode(text: &Text, tokens: &Slice<u32>, sink: &Sink) -> bool {
    sink.take(|| text.tokenizer.decode(tokens.get(), &Default::default()))
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtWriteChat(messages: &Slice<Slice<u8>>, sink: &Sink) -> bool {
    sink.take(|| chat::write(&messages_of(messages)))
}

/// Writes each role and each content to `texts` apart.
#[unsafe(no_mangle)]
pub extern "C" fn mmtReadChat(json: &Slice<u8>, texts: &Sink, sink: &Sink) -> bool {
    sink.take(|| {
        for message in chat::read(&json.text())? {
            texts.put(message.role);
            texts.put(message.content);
        }
        Ok("")
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtSchemaCreate(
    text: &Text,
    json: &Slice<u8>,
    stops: &Slice<u32>,
    created: &mut Option<Box<Matcher>>,
    sink: &Sink,
) -> bool {
    sink.take(|| {
        *created = Some(Box::new(schema::matcher(text, &json.text(), stops.get())?));
        Ok("")
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn mmtSchemaFree(_matcher: Option<Box<Matcher>>) {}

/// Takes the tokens that were chosen, and gives a bit for each that may follow.
#[unsafe(no_mangle)]
pub extern "C" fn mmtSchemaAdvance(
    matcher: &mut Matcher,
    tokens: &Slice<u32>,
    sink: &Sink,
) -> bool {
    sink.take(|| {
        matcher.consume_tokens(tokens.get()).map_err(schema::first_line)?;
        Ok(bytes_of(matcher.compute_mask_or_eos().map_err(schema::first_line)?.as_slice()))
    })
}
