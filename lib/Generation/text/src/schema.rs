//! Holds an answer to a JSON schema.

use crate::Result;
use crate::text::Text;
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, TokEnv, TokRxInfo, TokTrie};
use llguidance::{Matcher, ParserFactory};
use serde_json::{Map, Value, json};
use std::sync::Arc;
use tokenizers::pipeline::Model;

/// The rest is the parser's state.
pub fn first_line(error: impl ToString) -> String {
    error.to_string().lines().next().unwrap_or_default().into()
}

fn token_bytes(text: &Text) -> Result<Vec<Vec<u8>>> {
    let tokenizer = &text.tokenizer;
    let decoder = match tokenizer.get_model() {
        Model::BPE(model) if model.is_byte_level() => json!({"type": "ByteLevel"}),
        _ => json!({"type": "Sequence", "decoders": [
            {"type": "ByteFallback"},
            {"type": "Replace", "pattern": {"String": "\u{2581}"}, "content": " "},
        ]}),
    };
    let added: Value = (tokenizer.get_added_vocabulary().get_added_tokens_decoder())
        .map(|(id, token)| json!({"id": id, "content": token.content, "special": token.special}))
        .collect();
    let vocabulary: Map<_, _> =
        tokenizer.get_vocab(false).map(|(token, id)| (token, id.into())).collect();
    let described =
        json!({"decoder": decoder, "added_tokens": added, "model": {"vocab": vocabulary}});
    Ok(llguidance::token_bytes_from_tokenizer_json(&described)?)
}

fn parsers(text: &Text, stops: &[u32]) -> Result<ParserFactory> {
    let words = token_bytes(text)?;
    let stops: Vec<_> =
        stops.iter().copied().filter(|&stop| (stop as usize) < words.len()).collect();
    let first = *stops.first().ok_or("the model has no stop token")?;
    let trie = TokTrie::from(&TokRxInfo::new(words.len() as u32, first), &words);
    let tokens: TokEnv = Arc::new(ApproximateTokEnv::new(trie.with_eos_tokens(&stops)));
    let mut parsers = ParserFactory::new_simple(&tokens)?;
    parsers.quiet();
    Ok(parsers)
}

pub fn matcher(text: &Text, schema: &str, stops: &[u32]) -> Result<Matcher> {
    let mut schema: Value = serde_json::from_str(schema.trim_start_matches('\u{feff}'))?;
    // A model that may write any amount of white space can write nothing else.
    if let Some(fields) = schema.as_object_mut() {
        let spacing =
            json!({"whitespace_flexible": false, "item_separator": ", ", "key_separator": ": "});
        fields.entry("x-guidance").or_insert(spacing);
    }
    let parsers = match text.parsers.get() {
        Some(parsers) => parsers,
        None => {
            let made = parsers(text, stops)?;
            text.parsers.get_or_init(|| made)
        }
    };
    let parser =
        parsers.create_parser(TopLevelGrammar::from_json_schema(schema)).map_err(first_line)?;
    Ok(Matcher::new(Ok(parser)))
}
