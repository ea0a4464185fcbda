// Starts a worker, gives it a program, and calls it.

import { nameOf, read } from "./source.js";

const builtin = (name) => globalThis.process?.getBuiltinModule?.(name);

/** More seldom helps, and each is a worker to start. */
const MOST_THREADS_BY_DEFAULT = 8;

/** A worker, which answers each call in turn. */
class Connection {
  #worker;
  #waiting = [];
  #failure;

  constructor({ file, inPage }) {
    const node = builtin("node:worker_threads");
    if (node) {
      // The parent's flags, such as --input-type, may not suit a file.
      this.#worker = new node.Worker(new URL(file, import.meta.url), { execArgv: [] });
      this.#worker.on("message", (answer) => this.#settle(answer));
      this.#worker.on("error", (error) => this.close(error));
    } else {
      this.#worker = inPage();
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

export function wholeNumber(name, value = 0) {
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

/**
 * Gives a new `Wrapper` of the connection, of the worker's answer to "load", and of the threads.
 * Bundlers find a worker only where it is spelled out, so `worker.inPage` starts it.
 */
export async function open(Wrapper, worker, source, options) {
  const { signal } = options;
  const threads = chooseThreads(wholeNumber("threads", options.threads));
  const memoryLimit = wholeNumber("memoryLimit", options.memoryLimit);
  const seed = typeof options.seed === "bigint" ? options.seed : BigInt(wholeNumber("seed", options.seed));
  const connection = new Connection(worker);
  const abort = () => connection.close(signal.reason);
  signal?.addEventListener("abort", abort);
  try {
    // The runtime starts while the program arrives. A failure shows in the last call too.
    const send = (...call) => connection.call(...call).catch((error) => connection.close(error));
    send("start", threads);
    await read(source, (piece) => send("append", piece, [piece.buffer]), options);
    const wrapper = new Wrapper(connection, await connection.call("load", { memoryLimit, seed }), threads);
    forgotten.register(wrapper, connection);
    return wrapper;
  } catch (error) {
    connection.close();
    const name = nameOf(source);
    throw signal?.aborted || !name ? error : new Error(`${name}: ${error.message}`, { cause: error });
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
