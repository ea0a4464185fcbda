// One chat in WebAssembly, through the C interface for generation.

import { Native } from "./native.js";

// The offsets in ModelStep and ModelStatistics, with pointers of 32 bits.
const STEP = { progress: 0, text: 8, size: 12, token: 16, stop: 20 };
const STATISTICS = { promptTokens: 0, reusedTokens: 8, newTokens: 16, prefill: 24, decode: 32 };
const STOPS = [undefined, "end", "max_new_tokens", "context_full", "cancelled"];

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

export class ChatEngine extends Native {
  #generator;
  /** What the answer borrows. */
  #held = [];

  importModule(relaxed) {
    return relaxed ? import("./generate-relaxed.js") : import("./generate-simd.js");
  }

  load(options) {
    [, this.#generator] = this.open(this.c._modelGeneratorCreate, options);
    return this.c._modelGeneratorContext(this.#generator);
  }

  ask({ text, options }) {
    this.#configure(options);
    this.#call(this.c._modelGeneratorAsk, ...this.#pass(text));
  }

  complete({ text, options }) {
    this.#configure(options);
    this.#call(this.c._modelGeneratorEncode, ...this.#pass(text), 1, this.result, this.result + 4);
    this.#call(this.c._modelGeneratorComplete, this.word(this.result), this.word(this.result + 4));
  }

  transcribe({ bytes, rate, channels, options }) {
    this.#configure(options);
    const [address, size] = this.#pass(bytes);
    if (rate === undefined) this.#call(this.c._modelGeneratorTranscribeWav, address, size);
    else this.#call(this.c._modelGeneratorTranscribeSamples, address, size / 4, rate, channels);
  }

  next() {
    const at = this.result;
    this.#call(this.c._modelGeneratorNext, at);
    const step = {
      text: decoder.decode(this.bytes(this.word(at + STEP.text), this.word(at + STEP.size)).slice()),
      progress: this.view().getFloat64(at + STEP.progress, true),
      stop: STOPS[this.word(at + STEP.stop)],
    };
    this.c._modelGeneratorStatistics(this.#generator, at);
    step.statistics = {
      promptTokens: this.number(at + STATISTICS.promptTokens),
      reusedTokens: this.number(at + STATISTICS.reusedTokens),
      newTokens: this.number(at + STATISTICS.newTokens),
      prefillSeconds: this.view().getFloat64(at + STATISTICS.prefill, true),
      decodeSeconds: this.view().getFloat64(at + STATISTICS.decode, true),
    };
    return step;
  }

  setSystem(text) {
    this.#call(this.c._modelGeneratorSetSystem, ...this.#pass(text));
  }

  rewind(turns) {
    this.#call(this.c._modelGeneratorRewind, turns);
  }

  save() {
    this.#call(this.c._modelGeneratorSave, this.result);
    return this.text(this.word(this.result));
  }

  restore(json) {
    this.#call(this.c._modelGeneratorRestore, ...this.#pass(json));
  }

  /** Comes before each answer, when the last one is no longer read. */
  #configure(options) {
    const c = this.c;
    for (const address of this.#held.splice(0)) c._free(address);
    c._modelGeneratorResetOptions(this.#generator);
    for (const [name, value] of options) {
      const [key] = this.#pass(name);
      if (typeof value === "number") this.#call(c._modelGeneratorSetNumber, key, value);
      else this.#call(c._modelGeneratorSetText, key, this.#pass(value)[0]);
    }
  }

  /** Gives the address and the size of a copy, which a zero byte follows. */
  #pass(data) {
    const bytes = typeof data === "string" ? encoder.encode(data) : data;
    const address = this.allocate(bytes.length + 1);
    this.#held.push(address);
    this.bytes(address, bytes.length).set(bytes);
    this.view().setUint8(address + bytes.length, 0);
    return [address, bytes.length];
  }

  #call(method, ...given) {
    this.check(method(this.#generator, ...given));
  }
}
