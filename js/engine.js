// One program in WebAssembly, through the runtime's C interface.

import { Native } from "./native.js";
import { ARRAYS, TYPES } from "./tensors.js";

// The offsets in ModelTensor and ModelPort, with pointers of 32 bits.
const TENSOR = { type: 0, rank: 4, sizes: 8, data: 72 };
const PORT = { name: 0, tensor: 8, symbols: 88, min: 120, max: 184 };
/** What a kernel may read past an input. */
const PADDING = 64;

export class Engine extends Native {
  #instance;
  #methods;

  importModule(relaxed) {
    return relaxed ? import("./relaxed.js") : import("./simd.js");
  }

  load(options) {
    const c = this.c;
    const [program, instance] = this.open(c._modelInstanceCreateWithOptions, options);
    this.#instance = instance;
    this.#methods = Array.from({ length: c._modelProgramNumMethods(program) }, (_, method) => {
      const ports = (count, describe) =>
        Array.from({ length: count(program, method) }, (_, index) => {
          this.check(describe(program, method, index, this.result));
          return this.#readPort(this.result);
        });
      return {
        name: this.text(c._modelProgramMethodName(program, method)),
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
    const c = this.c;
    const { inputs, outputs } = this.#methods[method];
    const held = [];
    try {
      for (const [index, tensor] of tensors.entries()) {
        if (!tensor) {
          this.check(c._modelInstanceSetPaddedInput(this.#instance, method, index, 0));
          continue;
        }
        const { data, shape } = tensor;
        const address = this.allocate(data.byteLength + PADDING);
        held.push(address);
        this.bytes(address, data.byteLength).set(new Uint8Array(data.buffer));
        this.#writeTensor(this.result, inputs[index].type, shape, address);
        this.check(c._modelInstanceSetPaddedInput(this.#instance, method, index, this.result));
      }
      this.check(c._modelInstanceRun(this.#instance, method));
      return outputs.map((_, index) => {
        this.check(c._modelInstanceOutput(this.#instance, method, index, this.result));
        const { type, shape } = this.#readTensor(this.result);
        const size = shape.reduce((product, size) => product * size, ARRAYS[type].BYTES_PER_ELEMENT);
        const copy = this.bytes(this.word(this.result + TENSOR.data), size).slice();
        return { type, shape, data: new ARRAYS[type](copy.buffer) };
      });
    } finally {
      for (const address of held) c._free(address);
    }
  }

  reset() {
    this.c._modelInstanceReset(this.#instance);
  }

  #writeTensor(address, type, shape, data) {
    const view = this.view();
    view.setUint32(address + TENSOR.type, TYPES.indexOf(type), true);
    view.setUint32(address + TENSOR.rank, shape.length, true);
    for (const [axis, size] of shape.entries())
      view.setBigInt64(address + TENSOR.sizes + 8 * axis, BigInt(size), true);
    view.setUint32(address + TENSOR.data, data, true);
  }

  #readTensor(address) {
    const length = this.word(address + TENSOR.rank);
    return {
      type: TYPES[this.word(address + TENSOR.type)],
      shape: Array.from({ length }, (_, axis) => this.number(address + TENSOR.sizes + 8 * axis)),
    };
  }

  #readPort(address) {
    const { type, shape } = this.#readTensor(address + PORT.tensor);
    const dynamic = (axis) => ({
      name: this.text(this.word(address + PORT.symbols + 4 * axis)),
      min: this.number(address + PORT.min + 8 * axis),
      max: this.number(address + PORT.max + 8 * axis),
    });
    return {
      name: this.text(this.word(address + PORT.name)),
      type,
      shape: shape.map((size, axis) => (size < 0 ? dynamic(axis) : size)),
    };
  }
}
