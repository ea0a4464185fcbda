// In a worker, answers the calls of connection.js in their order.

import { Refusal } from "./native.js";

const port = globalThis.process?.getBuiltinModule?.("node:worker_threads").parentPort ?? self;

async function answer(engine, { name, argument }) {
  try {
    const value = await engine[name](argument);
    port.postMessage({ value }, name === "run" ? value.map((output) => output.data.buffer) : []);
  } catch (error) {
    // After anything but a refusal, the runtime's memory cannot be trusted.
    const fatal = !(error instanceof Refusal);
    port.postMessage({ error: (fatal ? "the runtime stopped: " : "") + error.message, fatal });
  }
}

export function serve(engine) {
  let last = Promise.resolve();
  port.addEventListener("message", ({ data }) => {
    last = last.then(() => answer(engine, data));
  });
}
