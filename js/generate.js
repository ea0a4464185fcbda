// Chat and speech; generate.d.ts describes them. An app that does not import this has none of it.

import { open, wholeNumber } from "./connection.js";
import { read } from "./source.js";

const WORKER = {
  file: "./generate-worker.js",
  inPage: () => new Worker(new URL("./generate-worker.js", import.meta.url), { type: "module" }),
};

function checkText(name, value) {
  if (typeof value !== "string") throw new TypeError(`${name} must be a string, but is ${typeof value}`);
  return value;
}

/** Under the names of the C interface. */
function listOptions(options) {
  return Object.entries(options)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => [
      name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
      typeof value === "number" || typeof value === "string" ? value : JSON.stringify(value),
    ]);
}

async function describeAudio(audio, signal) {
  if (audio?.samples instanceof Float32Array) {
    const bytes = new Uint8Array(audio.samples.slice().buffer);
    return { bytes, rate: wholeNumber("rate", audio.rate), channels: wholeNumber("channels", audio.channels ?? 1) };
  }
  const pieces = [];
  await read(audio, (piece) => pieces.push(piece), { signal });
  return { bytes: new Uint8Array(await new Blob(pieces).arrayBuffer()) };
}

class Answer {
  stop;
  statistics;
  #text = "";
  #pieces;

  /** `step` gives the next one, or nothing if another answer has taken this one's place. */
  constructor(step, { signal, onProgress }) {
    this.#pieces = async function* () {
      while (!this.stop) {
        const taken = signal?.aborted ? undefined : await step();
        this.stop = taken ? taken.stop : "cancelled";
        if (!taken) return;
        this.statistics = taken.statistics;
        this.#text += taken.text;
        onProgress?.(taken.progress);
        if (taken.text) yield taken.text;
      }
    };
  }

  [Symbol.asyncIterator]() {
    return this.#pieces();
  }

  async text() {
    for await (const _ of this);
    return this.#text;
  }
}

class Chat {
  #connection;
  /** Counts what ends an answer. */
  #changes = 0;

  constructor(connection, context, threads) {
    this.#connection = connection;
    this.context = context;
    this.threads = threads;
  }

  #change(name, argument) {
    this.#changes += 1;
    return this.#connection.call(name, argument);
  }

  #begin(name, describe, { signal, onProgress, ...rest } = {}) {
    const options = listOptions(rest);
    const own = (this.#changes += 1);
    const callIfCurrent = (...call) => own === this.#changes && this.#connection.call(...call);
    let begun;
    const step = async () => {
      begun ??= Promise.resolve(describe(signal)).then((given) => callIfCurrent(name, { ...given, options }));
      await begun;
      return callIfCurrent("next");
    };
    return new Answer(step, { signal, onProgress });
  }

  ask(text, options) {
    checkText("the text", text);
    return this.#begin("ask", () => ({ text }), options);
  }

  complete(text, options) {
    checkText("the text", text);
    return this.#begin("complete", () => ({ text }), options);
  }

  transcribe(audio, options) {
    return this.#begin("transcribe", (signal) => describeAudio(audio, signal), options);
  }

  async setSystem(text) {
    await this.#change("setSystem", checkText("the system prompt", text));
  }

  async rewind(turns = 1) {
    await this.#change("rewind", Math.min(wholeNumber("turns", turns), 2 ** 31 - 1));
  }

  async save() {
    return JSON.parse(await this.#connection.call("save"));
  }

  async restore(messages) {
    await this.#change("restore", JSON.stringify(messages) ?? "");
  }

  close() {
    this.#connection.close();
  }
}

export async function loadChat(source, options = {}) {
  const chat = await open(Chat, WORKER, source, options);
  try {
    if (options.system !== undefined) await chat.setSystem(options.system);
  } catch (error) {
    chat.close();
    throw error;
  }
  return chat;
}
