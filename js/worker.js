// Answers the calls of index.js, in their order.

import { Engine, Refusal } from "./engine.js";

const port = globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort ?? self;
const engine = new Engine();

async function answer({ name, argument }) {
  try {
    const value = await engine[name](argument);
    port.postMessage({ value }, name === "run" ? value.map((output) => output.data.buffer) : []);
  } catch (error) {
    // After anything but a refusal, the runtime's memory cannot be trusted.
    const fatal = !(error instanceof Refusal);
    port.postMessage({ error: (fatal ? "the runtime stopped: " : "") + error.message, fatal });
  }
}

let last = Promise.resolve();
port.addEventListener("message", ({ data }) => {
  last = last.then(() => answer(data));
});
