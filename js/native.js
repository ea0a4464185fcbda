// A module of WebAssembly with the runtime's C interface, and the program that it is given.

import { MAX_BYTES } from "./tensors.js";

/** Room for anything that a function of the C interface writes. */
const RESULT_BYTES = 256;

/** A module whose one function applies f32x4.relaxed_madd to its three arguments. */
// prettier-ignore
const RELAXED_PROBE = new Uint8Array([
  0, 0x61, 0x73, 0x6d, 1, 0, 0, 0,
  1, 8, 1, 0x60, 3, 0x7b, 0x7b, 0x7b, 1, 0x7b,
  3, 2, 1, 0,
  10, 13, 1, 11, 0, 0x20, 0, 0x20, 1, 0x20, 2, 0xfd, 0x85, 2, 0x0b,
]);

/** An error after which the program can go on. */
export class Refusal extends Error {}

export class Native {
  /** The module's functions. */
  c;
  result;
  #threads;
  #pieces = [];

  /** A subclass has `importModule(relaxed)`. */
  async start(threads) {
    const { default: instantiate } = await this.importModule(WebAssembly.validate(RELAXED_PROBE));
    this.#threads = threads;
    this.c = await instantiate({ workers: threads - 1 });
    this.result = this.allocate(RESULT_BYTES);
  }

  append(piece) {
    this.#pieces.push(piece);
  }

  /** Gives the program, and what the function `create` makes of it. */
  open(create, { memoryLimit, seed }) {
    const c = this.c;
    const size = this.#pieces.reduce((sum, piece) => sum + piece.length, 0);
    const bytes = this.allocate(size);
    let end = bytes;
    for (const piece of this.#pieces.splice(0)) {
      this.bytes(end, piece.length).set(piece);
      end += piece.length;
    }
    this.check(c._modelProgramLoadMemory(bytes, size, this.result));
    const program = this.word(this.result);

    const options = c._modelOptionsCreate();
    c._modelOptionsSetThreads(options, this.#threads);
    c._modelOptionsSetMemoryLimit(options, Math.min(memoryLimit, MAX_BYTES));
    c._modelOptionsSetSeed(options, seed);
    this.check(create(program, options, this.result));
    c._modelOptionsFree(options);
    return [program, this.word(this.result)];
  }

  // Views are made anew each time, since the memory may have grown. Addresses from 2 GiB on arrive
  // as negative numbers.
  bytes(address, size) {
    return new Uint8Array(this.c.wasmMemory.buffer, address >>> 0, size);
  }
  view() {
    return new DataView(this.c.wasmMemory.buffer);
  }
  word(address) {
    return this.view().getUint32(address, true);
  }
  number(address) {
    return Number(this.view().getBigInt64(address, true));
  }
  text(address) {
    return this.c.UTF8ToString(address >>> 0);
  }

  allocate(size) {
    const address = size <= MAX_BYTES && this.c._emscripten_builtin_memalign(64, size || 1) >>> 0;
    if (!address) throw new Refusal(`WebAssembly's memory has no room for ${size} more bytes`);
    return address;
  }

  check(error) {
    if (!error) return;
    const message = this.text(this.c._modelErrorMessage(error));
    this.c._modelErrorFree(error);
    throw new Refusal(message);
  }
}
