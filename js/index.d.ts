/** The array that holds each element type. The 16-bit floats are their bits, and a bool is 0 or 1. */
export interface Arrays {
  f32: Float32Array;
  f64: Float64Array;
  f16: Uint16Array;
  bf16: Uint16Array;
  i8: Int8Array;
  i16: Int16Array;
  i32: Int32Array;
  i64: BigInt64Array;
  u8: Uint8Array;
  u16: Uint16Array;
  u32: Uint32Array;
  u64: BigUint64Array;
  bool: Uint8Array;
}

export type ElementType = keyof Arrays;

/** Dense and row-major. A plain array is converted to the input's type. */
export interface Tensor {
  data: Arrays[ElementType] | Uint8ClampedArray | readonly (number | bigint | boolean)[];
  shape: readonly number[];
}

/** Testing `type` narrows `data`. */
export type Output = {
  [Type in ElementType]: { name: string; type: Type; data: Arrays[Type]; shape: number[] };
}[ElementType];

/** A size that may differ between runs. Those of outputs have no name. */
export interface DynamicSize {
  name: string;
  min: number;
  max: number;
}

export interface Port {
  name: string;
  type: ElementType;
  shape: readonly (number | DynamicSize)[];
  /** Set for an input that a run may leave out. */
  hasDefault?: true;
}

export interface Method {
  name: string;
  inputs: readonly Port[];
  outputs: readonly Port[];
}

export interface LoadOptions {
  /** By default one for each core, up to 8. A page that is not cross-origin isolated gets one. */
  threads?: number;
  /** The most bytes for activations, workspace and state. */
  memoryLimit?: number;
  /** Starts the generator of the random operators. */
  seed?: number | bigint;
  /** Called as the bytes arrive. There is no total if the server does not give it. */
  onProgress?: (progress: { loaded: number; total: number | undefined }) => void;
  /** Stops the load. */
  signal?: AbortSignal;
}

export interface Program {
  readonly methods: readonly Method[];
  /** Those of the first method. */
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  /** How many it got. */
  readonly threads: number;

  /**
   * Takes inputs by name or in order, and copies them at once. Runs take turns. After an error, the
   * state is as it was.
   */
  run(
    inputs?: Readonly<Record<string, Tensor>> | readonly Tensor[],
    options?: { method?: string },
  ): Promise<Output[]>;
  /** Gives every state its initial value. */
  reset(): Promise<void>;
  /** Frees the workers and the memory. Runs that have not ended fail. */
  close(): void;
}

/**
 * Loads a .mprog file. In Node.js, a string that is no URL is a path. Bytes must stay as they are until
 * the promise is settled.
 */
export function load(
  source: string | URL | Response | Blob | ArrayBufferLike | ArrayBufferView,
  options?: LoadOptions,
): Promise<Program>;
