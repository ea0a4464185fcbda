// Element types, and the checks on a caller's tensors.

/** The array for each element type, in the order of the C interface's ModelType. */
export const ARRAYS = {
  f32: Float32Array,
  f64: Float64Array,
  f16: Uint16Array,
  bf16: Uint16Array,
  i8: Int8Array,
  i16: Int16Array,
  i32: Int32Array,
  i64: BigInt64Array,
  u8: Uint8Array,
  u16: Uint16Array,
  u32: Uint32Array,
  u64: BigUint64Array,
  bool: Uint8Array,
};
export const TYPES = Object.keys(ARRAYS);
const MAX_RANK = 8;
/** Of a program, and of a tensor. */
export const MAX_BYTES = 2 ** 31 - 1;

/** Converts a plain array, and refuses an element that the type cannot hold. */
function convert(values, type) {
  const Elements = ARRAYS[type];
  const wide = type === "i64" || type === "u64";
  const float = type === "f32" || type === "f64";
  const data = new Elements(values.length);
  for (const [i, value] of values.entries()) {
    const whole = Number.isSafeInteger(value) || ["bigint", "boolean"].includes(typeof value);
    if (whole || float) data[i] = wide ? BigInt(value) : Number(value);
    // The comparison is loose because it takes numbers, bigints and booleans alike.
    if (float ? typeof value !== "number" : !whole || data[i] != value)
      throw new TypeError(`element ${i}, ${String(value)}, is not of the type ${type}`);
  }
  return data;
}

/** A copy of the elements that nobody else holds. */
function copyElements(data, type) {
  const Elements = ARRAYS[type];
  const kind = data?.[Symbol.toStringTag];
  if (Array.isArray(data) && !type.endsWith("f16")) return convert(data, type);
  if (kind === Elements.name || (kind === "Uint8ClampedArray" && type === "u8"))
    return new Elements(data);
  if (kind === "Float16Array" && type === "f16") return new Elements(data.slice().buffer);
  const given = kind ?? (Array.isArray(data) ? "Array" : typeof data);
  throw new TypeError(`the type is ${type}, so data must be a ${Elements.name}, but got ${given}`);
}

function copyTensor(tensor, type) {
  const { shape } = tensor;
  if (!Array.isArray(shape) || !shape.every((size) => Number.isSafeInteger(size) && size >= 0))
    throw new TypeError("expected { data, shape }, where shape is an array of whole numbers");
  if (shape.length > MAX_RANK) throw new RangeError(`the rank is above ${MAX_RANK}`);
  const data = copyElements(tensor.data, type);
  const count = shape.reduce((product, size) => product * size, 1);
  if (data.length !== count)
    throw new RangeError(`the shape [${shape}] has ${count} elements, but data has ${data.length}`);
  if (type === "bool" && data.some((value) => value > 1))
    throw new RangeError("the elements of a bool must be 0 or 1");
  return { data, shape: [...shape] };
}

/** Copies of a method's inputs, in its order. They are given in that order, or by name. */
export function copyInputs(inputs, ports) {
  const names = ports.map((port) => port.name);
  const given = new Map(
    Array.isArray(inputs) ? inputs.map((x, i) => [names[i] ?? i, x]) : Object.entries(inputs),
  );
  for (const name of given.keys())
    if (!names.includes(name))
      throw new TypeError(`there is no input '${name}'; the inputs are: ${names.join(", ")}`);
  return ports.map(({ name, type, hasDefault }) => {
    if (given.get(name) == null && hasDefault) return null;
    if (given.get(name) == null) throw new TypeError(`input '${name}' is missing`);
    try {
      return copyTensor(given.get(name), type);
    } catch (error) {
      throw new error.constructor(`input '${name}': ${error.message}`);
    }
  });
}
