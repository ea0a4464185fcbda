import { load } from "model-mlir";
import { MOST_TOKENS, pictureInputs, tokenize } from "./models.js";

async function fetchList(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: the server answered ${response.status}`);
  return response.json();
}

/** One model's part of the page. */
class Panel {
  #latest;

  constructor(id, title, format) {
    this.find = (selector) => document.querySelector(`#${id} ${selector}`);
    this.title = title;
    this.format = format;
    this.ready = this.#load(`models/${id}.mprog`);
    this.ready.catch((error) => this.#show([], "", error.message));
  }

  async #load(url) {
    // A problem with a question that was asked meanwhile stays on show.
    const [bar, status] = [this.find("progress"), this.find(".status")];
    const onProgress = ({ loaded, total }) => {
      if (total) bar.value = loaded / total;
      const [done, all] = [loaded, total].map((bytes) => Math.round(bytes / 1e6));
      status.textContent = `Loading ${this.title}: ${done}${total ? ` of ${all}` : ""} MB`;
    };
    try {
      this.labels = await fetchList("models/labels.json");
      const program = await load(url, { onProgress });
      status.textContent = `${this.title} is ready.`;
      return program;
    } catch (error) {
      throw new Error(`The model could not be loaded. ${error.message}`);
    } finally {
      bar.hidden = true;
    }
  }

  /** Shows the best five for the inputs that `prepare` gives, unless a later question comes first. */
  async ask(prepare) {
    const question = (this.#latest = Symbol());
    try {
      const inputs = await prepare();
      const program = await this.ready;
      if (question !== this.#latest) return;
      if (!inputs) return this.#show([], `${this.title} is ready.`);
      const began = performance.now();
      const [scores] = await program.run(inputs);
      const time = (performance.now() - began).toFixed(0);
      const best = [...scores.data.entries()].sort((a, b) => b[1] - a[1]).slice(0, 5);
      const threads = `${program.threads} thread${program.threads > 1 ? "s" : ""}`;
      if (question === this.#latest) this.#show(best, `${this.title} took ${time} ms on ${threads}.`);
    } catch (error) {
      if (question === this.#latest) this.#show([], "", error.message);
    }
  }

  #show(best, status, problem = "") {
    const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
    const rows = best.map(([index, score]) => {
      const row = element("li", "");
      row.append(element("span", this.labels[index]), element("span", this.format(score)));
      row.style.setProperty("--share", `${100 * score}%`);
      return row;
    });
    this.find("ol").replaceChildren(...rows);
    this.find(".status").textContent = status;
    this.find(".problem").textContent = problem;
  }
}

const picture = new Panel("picture", "ResNet-18", (share) => `${(100 * share).toFixed(1)}%`);

function showPicture(file) {
  const canvas = picture.find("canvas");
  picture.ask(async () => {
    const bitmap = await createImageBitmap(file).catch(() => null);
    canvas.hidden = !bitmap;
    if (!bitmap)
      throw new Error(`${file.name} is not a picture that this browser can read. Try a JPEG or a PNG.`);
    return pictureInputs(bitmap, canvas);
  });
}

function takeFiles(event, files) {
  document.body.classList.remove("dragging");
  if (!files.length) return;
  event.preventDefault();
  showPicture(files[0]);
}

picture.find("input").onchange = (event) => takeFiles(event, event.target.files);
document.onpaste = (event) => takeFiles(event, event.clipboardData.files);
document.ondrop = (event) => takeFiles(event, event.dataTransfer.files);
document.ondragleave = () => document.body.classList.remove("dragging");
document.ondragover = (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
};

const sentence = new Panel("sentence", "MiniLM", (similarity) => similarity.toFixed(2));
const field = sentence.find("textarea");
let vocabulary;

field.oninput = () =>
  sentence.ask(async () => {
    vocabulary ??= fetchList("models/vocabulary.json").then((list) => new Map(list.map((x, i) => [x, i])));
    const data = tokenize(field.value, await vocabulary);
    if (data.length > MOST_TOKENS)
      throw new Error(`That is too long: the model reads ${MOST_TOKENS} tokens, and this has ${data.length}.`);
    return field.value.trim() && { tokens: { data, shape: [1, data.length] } };
  });

for (const idea of document.querySelectorAll("#ideas button"))
  idea.onclick = () => {
    field.value = idea.textContent;
    field.oninput();
  };

document.querySelector("footer").textContent =
  "Compiled by model-mlir, and run in WebAssembly." +
  (crossOriginIsolated ? "" : " This server does not isolate the page, so it has one thread.");
