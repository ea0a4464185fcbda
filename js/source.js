// Reads a program from wherever it is, a piece at a time.

import { MAX_BYTES } from "./tensors.js";

/** Small enough that copying one does not hold up the page. */
const PIECE = 1 << 21;

const fs = globalThis.process?.getBuiltinModule?.("node:fs");

function streamOf(bytes) {
  let done = 0;
  return new ReadableStream({
    async pull(controller) {
      if (done === bytes.length) return controller.close();
      // Lets the page draw after every few.
      if (done && done % (8 * PIECE) === 0) await new Promise((resume) => setTimeout(resume));
      const piece = bytes.slice(done, done + PIECE);
      done += piece.length;
      controller.enqueue(piece);
    },
  });
}

/** Gives a stream of bytes, and their number if that is known. */
async function open(source, signal) {
  if (typeof source === "string" || source instanceof URL) {
    if (!fs || /^(https?|blob|data):/i.test(source)) return open(await fetch(source, { signal }));
    const path = /^file:/i.test(source) ? new URL(source) : source;
    const { Readable } = process.getBuiltinModule("node:stream");
    const { size } = await fs.promises.stat(path);
    return [Readable.toWeb(fs.createReadStream(path, { highWaterMark: PIECE })), size];
  }
  if (source instanceof Response) {
    if (!source.ok) throw new Error(`the server answered ${source.status} ${source.statusText}`.trim());
    // The length of a compressed answer says nothing of the program's.
    const length = !source.headers.has("Content-Encoding") && source.headers.get("Content-Length");
    return [source.body ?? new Blob().stream(), length ? Number(length) : undefined];
  }
  if (source instanceof Blob) return [source.stream(), source.size];
  if (ArrayBuffer.isView(source)) {
    const bytes = new Uint8Array(source.buffer, source.byteOffset, source.byteLength);
    return [streamOf(bytes), bytes.length];
  }
  if (source?.[Symbol.toStringTag]?.endsWith("ArrayBuffer")) return open(new Uint8Array(source));
  throw new TypeError("expected bytes, a URL, a Blob or a Response");
}

/** What errors call the source; empty for bytes. */
export function nameOf(source) {
  const isAddress = typeof source === "string" || source instanceof URL;
  const name = isAddress ? String(source) : source?.name || source?.url || "";
  return name.startsWith("data:") ? "" : name;
}

/** Gives each piece to `take`, which may keep it. */
export async function read(source, take, { signal, onProgress }) {
  const [stream, total] = await open(source, signal);
  const reader = stream.getReader();
  try {
    for (let loaded = 0; ; ) {
      signal?.throwIfAborted();
      if (Math.max(loaded, total ?? 0) > MAX_BYTES)
        throw new RangeError("the program is too large: WebAssembly takes less than 2 GiB");
      // Another origin may hide that it compressed its answer.
      onProgress?.({ loaded, total: loaded > total ? undefined : total });
      const { done, value } = await reader.read();
      if (done) return;
      loaded += value.length;
      take(new Uint8Array(value));
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}
