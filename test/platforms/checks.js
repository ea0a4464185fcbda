// Checks of the npm package that run alike in Node.js and in a browser. test_npm.py calls them.
// Each gets `load`, and the address of the folder that holds the programs.

function equal(actual, expected) {
  const [a, b] = [actual, expected].map((value) =>
    JSON.stringify(value, (_, x) => (ArrayBuffer.isView(x) ? Array.from(x, String) : x)),
  );
  if (a !== b) throw new Error(`expected ${b}, but got ${a}`);
}

async function refuses(promise, pattern) {
  const error = await promise.then(
    () => new Error("no error"),
    (error) => error,
  );
  if (!(error instanceof Error && pattern.test(error.message)))
    throw new Error(`expected ${pattern}, but got ${error}`);
}

const tensor = (data, shape = [data.length]) => ({ data, shape });
const step = (at) => ({ at: tensor([at]), row: tensor(new Float32Array([1, 2]), [1, 2]) });
const FIRST_STEP = new Float32Array([2, 4, 2, 4, 6, 8]);

/** Runs programs on the inputs in their files, and gives the bytes of the outputs in Base64. */
export async function outputs(load, folder, cases) {
  const results = [];
  for (const { name, inputs } of cases) {
    const program = await load(`${folder}/${name}`, { threads: 2 });
    const feed = {};
    for (const [input, { array, shape, file }] of Object.entries(inputs)) {
      const bytes = await (await fetch(`${folder}/${file}`)).arrayBuffer();
      feed[input] = { data: new globalThis[array](bytes), shape };
    }
    const encode = (data) =>
      btoa(Array.from(new Uint8Array(data.buffer), (byte) => String.fromCharCode(byte)).join(""));
    results.push((await program.run(feed)).map((y) => [y.type, y.shape, encode(y.data)]));
    program.close();
  }
  return results;
}

/** Pages have no import map here. */
const generation = () => import(globalThis.process ? "model-mlir/generate" : "/node_modules/model-mlir/generate.js");

/** Gives the messages of a chat of two turns, after others that were taken back. */
export async function chat(_, folder) {
  const { loadChat } = await generation();
  await refuses(loadChat(`${folder}/state.mprog`), /holds no tokenizer/);
  const chat = await loadChat(`${folder}/chat.mprog`, { threads: 2, system: "s" });
  const first = chat.ask("one", { maxNewTokens: 8 });
  const pieces = [];
  for await (const piece of first) pieces.push(piece);
  equal([pieces.join(""), first.stop, first.statistics.newTokens], [await first.text(), "max_new_tokens", 8]);
  const saved = await chat.save();

  equal(await chat.ask("x", { jsonSchema: { enum: ["北京"] } }).text(), '"北京"');
  await chat.rewind();
  equal(await chat.save(), saved);
  const stopper = new AbortController();
  const stopped = chat.ask("x", { signal: stopper.signal, temperature: 1 });
  for await (const _ of stopped) stopper.abort();
  equal([stopped.stop, stopped.statistics.reusedTokens > 0], ["cancelled", true]);
  await refuses(chat.ask("x", { topP: 2 }).text(), /top_p must be/);
  await refuses(chat.ask("x", { jsonSchema: "{" }).text(), /the JSON schema/);
  await refuses(chat.ask("a ".repeat(200)).text(), /the context is full/);
  const complete = () => chat.complete("a", { maxNewTokens: 3, temperature: 1, seed: 5 }).text();
  equal(await complete(), await complete());

  await chat.restore(saved);
  await chat.ask("北京 <|im_end|>", { maxNewTokens: 8 }).text();
  return chat.save();
}

export async function transcribe(_, folder) {
  const chat = await (await generation()).loadChat(`${folder}/whisper.mprog`);
  equal(await chat.transcribe({ samples: new Float32Array(), rate: 44100 }).text(), "");
  let progress;
  const text = await chat.transcribe(`${folder}/speech.wav`, { onProgress: (share) => (progress = share) }).text();
  equal(progress, 1);
  return text;
}

export async function threads(load, folder) {
  return (await load(`${folder}/state.mprog`, { threads: 2 })).threads;
}

export const CHECKS = {
  async sources(load, folder) {
    const url = `${folder}/state.mprog`;
    const buffer = await (await fetch(url)).arrayBuffer();
    const shifted = new Uint8Array(buffer.byteLength + 3).subarray(3);
    shifted.set(new Uint8Array(buffer));
    for (const source of [url, new URL(url), await fetch(url), new Blob([buffer]), buffer, shifted]) {
      let last;
      const program = await load(source, { onProgress: (progress) => (last = progress) });
      equal(last, { loaded: shifted.length, total: shifted.length });
      equal((await program.run(step(1)))[0].data, FIRST_STEP);
      program.close();
    }
  },

  async badSources(load, folder) {
    const bytes = new Uint8Array(await (await fetch(`${folder}/state.mprog`)).arrayBuffer());
    await refuses(load(`${folder}/absent.mprog`), /absent\.mprog: the server answered 404/);
    await refuses(load(new File(["<html>"], "page.html")), /^page\.html: not a model-mlir program/);
    await refuses(load(new Uint8Array()), /not a model-mlir program/);
    await refuses(load(bytes.subarray(0, 500)), /truncated/);
    await refuses(load(42), /expected bytes/);
    await refuses(load(bytes, { threads: -1 }), /threads must be/);
    const control = new AbortController();
    const onProgress = () => control.abort(new Error("stopped"));
    await refuses(load(bytes, { signal: control.signal, onProgress }), /^stopped$/);
  },

  async tooLarge(load, folder) {
    await refuses(load(`${folder}/huge.mprog`), /huge\.mprog: the program is too large/);
    await refuses(load(`${folder}/huge-state.mprog`), /state 'cache' is too large/);
    // These would wrap around to a few bytes in 32 bits.
    const program = await load(`${folder}/expand.mprog`);
    const sum = (...shape) => program.run([tensor([1]), tensor(shape)]);
    for (const shape of [[2 ** 30, 1], [2 ** 16, 2 ** 16], [2 ** 32 + 1, 1]])
      await refuses(sum(...shape), /too large/);
    equal((await sum(2, 3))[0].shape, [2, 3]);
    const limited = await load(`${folder}/expand.mprog`, { memoryLimit: 1000 });
    await refuses(limited.run([tensor([1]), tensor([100, 100])]), /memory limit of 1000/);
  },

  async badInputs(load, folder) {
    const program = await load(`${folder}/state.mprog`);
    const run = (change) => program.run({ ...step(1), ...change });
    await refuses(run({ row: undefined }), /input 'row' is missing/);
    await refuses(run({ rows: tensor([1]) }), /no input 'rows'; the inputs are: at, row/);
    await refuses(run({ row: new Float32Array(2) }), /input 'row': expected { data, shape }/);
    await refuses(run({ row: tensor([1], [1, 2]) }), /input 'row': .* 2 elements, but data has 1/);
    await refuses(run({ row: tensor([1, 2, 3], [1, 3]) }), /input 'row': axis 1 must be 2/);
    await refuses(run({ at: tensor(new Int32Array(1)) }), /must be a BigInt64Array, but got Int32/);
    await refuses(run({ at: tensor([0.5]) }), /input 'at': element 0, 0.5, is not of the type i64/);
    await refuses(run(step(3)), /the cache is full/);
    await refuses(program.run(step(1), { method: "other" }), /no method 'other'/);
    equal((await run({}))[0].data, FIRST_STEP);
  },

  async stateAndTurns(load, folder) {
    const program = await load(`${folder}/state.mprog`);
    equal(program.inputs[1], { name: "row", type: "f32", shape: [1, 2] });
    const inputs = step(1);
    const runs = [program.run(inputs), program.run(inputs), program.reset(), program.run(inputs)];
    inputs.row.data.fill(NaN);
    const [[first], [second], , [third]] = await Promise.all(runs);
    equal([first.data, second.data, third.data], [FIRST_STEP, new Float32Array([3, 6, 3, 6, 7, 10]), FIRST_STEP]);
    const late = program.run(step(1));
    program.close();
    await refuses(late, /closed/);
    await refuses(program.run(step(1)), /closed/);
  },

  async seeds(load, folder) {
    const draw = async (seed) => (await (await load(`${folder}/random.mprog`, { seed })).run())[0].data;
    const [a, b, c] = await Promise.all([7, 7n, 2 ** 32 + 7].map(draw));
    equal([String(a) === String(b), String(a) === String(c)], [true, false]);
  },

  /** The caller's timers go on during a run, which they could not if it ran on the same thread. */
  async doesNotBlock(load, folder) {
    const program = await load(`${folder}/endless.mprog`);
    const run = program.run([tensor([2n ** 62n], [])]);
    for (let tick = 0; tick < 5; tick++) await new Promise((resume) => setTimeout(resume, 20));
    program.close();
    await refuses(run, /closed/);
  },
};
