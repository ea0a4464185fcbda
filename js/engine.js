// One program in WebAssembly, through the runtime's C interface.

import { ARRAYS, MAX_BYTES, TYPES } from "./tensors.js";

// The offsets in ModelTensor and ModelPort, with pointers of 32 bits.
const TENSOR = { type: 0, rank: 4, sizes: 8, data: 72 };
const PORT = { name: 0, tensor: 8, symbols: 88, min: 120, max: 184, bytes: 248 };
/** What a kernel may read past an input. */
const PADDING = 64;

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

export class Engine {
  #c;
  #threads;
  #pieces = [];
  /** Room for what a function of the C interface writes. */
  #result;
  #instance;
  #methods;

  async start(threads) {
    const { default: instantiate } = await (WebAssembly.validate(RELAXED_PROBE)
      ? import("./relaxed.js")
      : import("./simd.js"));
    this.#threads = threads;
    this.#c = await instantiate({ workers: threads - 1 });
    this.#result = this.#allocate(PORT.bytes);
  }

  append(piece) {
    this.#pieces.push(piece);
  }

  load({ memoryLimit, seed }) {
    const c = this.#c;
    const size = this.#pieces.reduce((sum, piece) => sum + piece.length, 0);
    const bytes = this.#allocate(size);
    let end = bytes;
    for (const piece of this.#pieces.splice(0)) {
      this.#bytes(end, piece.length).set(piece);
      end += piece.length;
    }
    this.#check(c._modelProgramLoadMemory(bytes, size, this.#result));
    const program = this.#word(this.#result);

    const options = c._modelOptionsCreate();
    c._modelOptionsSetThreads(options, this.#threads);
    c._modelOptionsSetMemoryLimit(options, Math.min(memoryLimit, MAX_BYTES));
    c._modelOptionsSetSeed(options, seed);
    this.#check(c._modelInstanceCreateWithOptions(program, options, this.#result));
    c._modelOptionsFree(options);
    this.#instance = this.#word(this.#result);

    this.#methods = Array.from({ length: c._modelProgramNumMethods(program) }, (_, method) => {
      const ports = (count, describe) =>
        Array.from({ length: count(program, method) }, (_, index) => {
          this.#check(describe(program, method, index, this.#result));
          return this.#readPort(this.#result);
        });
      return {
        name: this.#text(c._modelProgramMethodName(program, method)),
        inputs: ports(c._modelProgramNumInputs, c._modelProgramInput).map((port, index) =>
          c._modelProgramInputHasDefault(program, method, index)
            ? { ...port, hasDefault: true }
            : port,
        ),
        outputs: ports(c._modelProgramNumOutputs, c._modelProgramOutput),
      };
    });
    return this.#methods;
  }

  run({ method, tensors }) {
    const c = this.#c;
    const { inputs, outputs } = this.#methods[method];
    const held = [];
    try {
      for (const [index, tensor] of tensors.entries()) {
        if (!tensor) {
          this.#check(c._modelInstanceSetPaddedInput(this.#instance, method, index, 0));
          continue;
        }
        const { data, shape } = tensor;
        const address = this.#allocate(data.byteLength + PADDING);
        held.push(address);
        this.#bytes(address, data.byteLength).set(new Uint8Array(data.buffer));
        this.#writeTensor(this.#result, inputs[index].type, shape, address);
        this.#check(c._modelInstanceSetPaddedInput(this.#instance, method, index, this.#result));
      }
      this.#check(c._modelInstanceRun(this.#instance, method));
      return outputs.map((_, index) => {
        this.#check(c._modelInstanceOutput(this.#instance, method, index, this.#result));
        const { type, shape } = this.#readTensor(this.#result);
        const size = shape.reduce((product, size) => product * size, ARRAYS[type].BYTES_PER_ELEMENT);
        const copy = this.#bytes(this.#word(this.#result + TENSOR.data), size).slice();
        return { type, shape, data: new ARRAYS[type](copy.buffer) };
      });
    } finally {
      for (const address of held) c._free(address);
    }
  }

  reset() {
    this.#c._modelInstanceReset(this.#instance);
  }

  // Views are made anew each time, since the memory may have grown. Addresses from 2 GiB on arrive
  // as negative numbers.
  #bytes(address, size) {
    return new Uint8Array(this.#c.wasmMemory.buffer, address >>> 0, size);
  }
  #view() {
    return new DataView(this.#c.wasmMemory.buffer);
  }
  #word(address) {
    return this.#view().getUint32(address, true);
  }
  #number(address) {
    return Number(this.#view().getBigInt64(address, true));
  }
  #text(address) {
    return this.#c.UTF8ToString(address >>> 0);
  }

  #allocate(size) {
    const address = size <= MAX_BYTES && this.#c._emscripten_builtin_memalign(64, size || 1) >>> 0;
    if (!address) throw new Refusal(`WebAssembly's memory has no room for ${size} more bytes`);
    return address;
  }

  #check(error) {
    if (!error) return;
    const message = this.#text(this.#c._modelErrorMessage(error));
    this.#c._modelErrorFree(error);
    throw new Refusal(message);
  }

  #writeTensor(address, type, shape, data) {
    const view = this.#view();
    view.setUint32(address + TENSOR.type, TYPES.indexOf(type), true);
    view.setUint32(address + TENSOR.rank, shape.length, true);
    for (const [axis, size] of shape.entries())
      view.setBigInt64(address + TENSOR.sizes + 8 * axis, BigInt(size), true);
    view.setUint32(address + TENSOR.data, data, true);
  }

  #readTensor(address) {
    const length = this.#word(address + TENSOR.rank);
    return {
      type: TYPES[this.#word(address + TENSOR.type)],
      shape: Array.from({ length }, (_, axis) => this.#number(address + TENSOR.sizes + 8 * axis)),
    };
  }

  #readPort(address) {
    const { type, shape } = this.#readTensor(address + PORT.tensor);
    const dynamic = (axis) => ({
      name: this.#text(this.#word(address + PORT.symbols + 4 * axis)),
      min: this.#number(address + PORT.min + 8 * axis),
      max: this.#number(address + PORT.max + 8 * axis),
    });
    return {
      name: this.#text(this.#word(address + PORT.name)),
      type,
      shape: shape.map((size, axis) => (size < 0 ? dynamic(axis) : size)),
    };
  }
}
