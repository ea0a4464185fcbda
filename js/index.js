// The package's interface; index.d.ts describes it. Each program runs in a worker of its own.

import { open } from "./connection.js";
import { copyInputs } from "./tensors.js";

const WORKER = {
  file: "./worker.js",
  inPage: () => new Worker(new URL("./worker.js", import.meta.url), { type: "module" }),
};

class Program {
  #connection;

  constructor(connection, methods, threads) {
    this.#connection = connection;
    this.methods = methods;
    this.inputs = methods[0].inputs;
    this.outputs = methods[0].outputs;
    this.threads = threads;
  }

  async run(inputs = {}, { method: name } = {}) {
    const method = name === undefined ? 0 : this.methods.findIndex((m) => m.name === name);
    if (method < 0) throw new TypeError(`the program has no method '${name}'`);
    const tensors = copyInputs(inputs, this.methods[method].inputs);
    const buffers = tensors.filter(Boolean).map((tensor) => tensor.data.buffer);
    const outputs = await this.#connection.call("run", { method, tensors }, buffers);
    // Using the program here keeps it from being collected during the run.
    return outputs.map((output, i) => ({ name: this.methods[method].outputs[i].name, ...output }));
  }

  async reset() {
    await this.#connection.call("reset");
  }

  close() {
    this.#connection.close();
  }
}

export function load(source, options = {}) {
  return open(Program, WORKER, source, options);
}
