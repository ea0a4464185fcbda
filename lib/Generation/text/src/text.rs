//! The tokenizer, and what keeps a user's text from being read as special tokens.

use crate::Result;
use llguidance::ParserFactory;
use serde_json::Value;
use std::ops::Range;
use std::sync::OnceLock;
use tokenizers::vocab::AddedToken;
use tokenizers::{EncodeOptions, Tokenizer};

pub struct Text {
    pub tokenizer: Tokenizer,
    pub settings: Value,
    /// The longest first.
    pub specials: Vec<(u32, AddedToken)>,
    /// Made for the first schema.
    pub parsers: OnceLock<ParserFactory>,
}

impl Text {
    pub fn new(tokenizer: &str, settings: &str) -> Result<Self> {
        let tokenizer = tokenizers::from_json(tokenizer)?;
        let added = tokenizer.get_added_vocabulary().get_added_tokens_decoder();
        let mut specials: Vec<_> =
            added.filter(|(_, token)| token.special && !token.content.is_empty()).collect();
        specials.sort_by_key(|(_, token)| std::cmp::Reverse(token.content.len()));
        let settings = serde_json::from_str(settings)?;
        Ok(Self { tokenizer, settings, specials, parsers: OnceLock::new() })
    }

    fn run(&self, input: &str, framed: bool, raw: bool) -> Result<Vec<u32>> {
        let options = EncodeOptions::default()
            .with_add_special_tokens(framed)
            .with_encode_special_tokens(!raw)
            .without_padding()
            .without_truncation();
        let mut tokens = Vec::new();
        self.tokenizer.encode_into(input, &options, &mut tokens)?;
        Ok(tokens.into_iter().map(u32::from).collect())
    }

    /// Reads the special tokens that `input` spells.
    pub fn encode_raw(&self, input: &str) -> Result<Vec<u32>> {
        self.run(input, false, true)
    }

    /// Gives no special token but the one for what is unknown.
    pub fn encode_plain(&self, input: &str) -> Result<Vec<u32>> {
        let unknown = self.settings["unknown_token"].as_u64().map(|id| id as u32);
        let mut tokens = Vec::new();
        for id in self.run(input, false, false)? {
            // A Unigram model has them among its own pieces too.
            match self.specials.iter().find(|special| special.0 == id && Some(id) != unknown) {
                Some((_, token)) => tokens.extend(token.content.chars().filter_map(|letter| {
                    self.tokenizer.token_to_id(&letter.to_string()).or(unknown)
                })),
                None => tokens.push(id),
            }
        }
        Ok(tokens)
    }

    /// With the tokens that the model wants around a text.
    pub fn encode_alone(&self, input: &str, raw: bool) -> Result<Vec<u32>> {
        let mut framed = self.run(input, true, raw)?;
        if !raw {
            let inner = self.run(input, false, false)?;
            let start = (0..framed.len()).find(|&at| framed[at..].starts_with(&inner)).unwrap_or(0);
            framed.splice(start..start + inner.len(), self.encode_plain(input)?);
        }
        Ok(framed)
    }

    /// The first special token that `input` spells, as an index into `specials`.
    pub fn find_special(&self, input: &str) -> Option<(Range<usize>, usize)> {
        let mut starts = [false; 256];
        for (_, token) in &self.specials {
            starts[usize::from(token.content.as_bytes()[0])] = true;
        }
        input.bytes().enumerate().filter(|&(_, byte)| starts[usize::from(byte)]).find_map(
            |(at, _)| {
                let spelled =
                    |special: &(u32, AddedToken)| input[at..].starts_with(&special.1.content);
                let index = self.specials.iter().position(spelled)?;
                Some((at..at + self.specials[index].1.content.len(), index))
            },
        )
    }
}
