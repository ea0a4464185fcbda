// The package's interface; index.d.ts describes it. Each program runs in a worker of its own.

import { nameOf, read } from "./source.js";
import { copyInputs } from "./tensors.js";

const builtin = (name) => globalThis.process?.getBuiltinModule?.(name);

/** More seldom helps, and each is a worker to start. */
const MOST_THREADS_BY_DEFAULT = 8;

/** A worker, which answers each call in turn. */
class Connection {
  #worker;
  #waiting = [];
  #failure;

  constructor() {
    const node = builtin("node:worker_threads");
    if (node) {
      // The parent's flags, such as --input-type, may not suit a file.
      this.#worker = new node.Worker(new URL("./worker.js", import.meta.url), { execArgv: [] });
      this.#worker.on("message", (answer) => this.#settle(answer));
      this.#worker.on("error", (error) => this.close(error));
    } else {
      this.#worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
      this.#worker.onmessage = (event) => this.#settle(event.data);
      this.#worker.onerror = (event) => {
        event.preventDefault();
        this.close(new Error(`the runtime's worker failed: ${event.message ?? "it did not load"}`));
      };
    }
  }

  #settle({ value, error, fatal }) {
    if (fatal) return this.close(new Error(error));
    const call = this.#waiting.shift();
    // An idle program does not keep Node.js running.
    if (!this.#waiting.length) this.#worker.unref?.();
    if (error === undefined) call?.resolve(value);
    else call?.reject(new Error(error));
  }

  call(name, argument, transfer = []) {
    if (this.#failure) return Promise.reject(this.#failure);
    return new Promise((resolve, reject) => {
      this.#worker.postMessage({ name, argument }, transfer);
      this.#worker.ref?.();
      this.#waiting.push({ resolve, reject });
    });
  }

  close(reason = new Error("the program is closed")) {
    this.#failure ??= reason;
    this.#worker.terminate();
    for (const call of this.#waiting.splice(0)) call.reject(this.#failure);
  }
}

const forgotten = new FinalizationRegistry((connection) => connection.close());

class Program {
  #connection;

  constructor(connection, methods, threads) {
    this.#connection = connection;
    this.methods = methods;
    this.inputs = methods[0].inputs;
    this.outputs = methods[0].outputs;
    this.threads = threads;
    forgotten.register(this, connection);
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

function wholeNumber(name, value = 0) {
  if (!Number.isSafeInteger(value) || value < 0)
    throw new TypeError(`${name} must be a whole number, but is ${String(value)}`);
  return value;
}

function chooseThreads(wanted) {
  const os = builtin("node:os");
  // A page that is not isolated cannot share memory between workers.
  if (!os && !globalThis.crossOriginIsolated) return 1;
  const cores = os?.availableParallelism() ?? navigator.hardwareConcurrency ?? 1;
  return Math.min(wanted || MOST_THREADS_BY_DEFAULT, cores);
}

export async function load(source, options = {}) {
  const { signal } = options;
  const threads = chooseThreads(wholeNumber("threads", options.threads));
  const memoryLimit = wholeNumber("memoryLimit", options.memoryLimit);
  const seed = typeof options.seed === "bigint" ? options.seed : BigInt(wholeNumber("seed", options.seed));
  const connection = new Connection();
  const abort = () => connection.close(signal.reason);
  signal?.addEventListener("abort", abort);
  try {
    // The runtime starts while the program arrives. A failure shows in the last call too.
    const send = (...call) => connection.call(...call).catch((error) => connection.close(error));
    send("start", threads);
    await read(source, (piece) => send("append", piece, [piece.buffer]), options);
    return new Program(connection, await connection.call("load", { memoryLimit, seed }), threads);
  } catch (error) {
    connection.close();
    const name = nameOf(source);
    throw signal?.aborted || !name ? error : new Error(`${name}: ${error.message}`, { cause: error });
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
