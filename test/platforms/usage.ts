import { load, type Program } from "model-mlir";
import { loadChat } from "model-mlir/generate";

const program: Program = await load("model.mprog", { threads: 2, onProgress: ({ loaded }) => loaded });
const [y] = await program.run({ x: { data: new Float32Array(12), shape: [3, 4] } });
if (y.type === "f32") y.data satisfies Float32Array;
// @ts-expect-error: a tensor needs a shape.
await program.run({ x: new Float32Array(12) });
// @ts-expect-error: a number is no source.
await load(3);

const chat = await loadChat("chat.mprog", { system: "Be brief." });
for await (const piece of chat.ask("Hello", { topK: 5, jsonSchema: { type: "string" } })) piece satisfies string;
await chat.restore(await chat.save());
// @ts-expect-error: there is no such policy.
chat.ask("Hello", { whenFull: "wait" });
