// What goes into the two models, and what their outputs mean. Each gives a score for every label.

const SIDE = 224;
const MEAN = [0.485, 0.456, 0.406];
const DEVIATION = [0.229, 0.224, 0.225];
export const MOST_TOKENS = 256;

/** Draws the middle of a picture as ResNet was trained to see it, and gives the model's inputs. */
export function pictureInputs(bitmap, canvas) {
  canvas.width = canvas.height = SIDE;
  const context = canvas.getContext("2d", { willReadFrequently: true });
  const side = 0.95 * Math.min(bitmap.width, bitmap.height);
  const [left, top] = [(bitmap.width - side) / 2, (bitmap.height - side) / 2];
  context.fillStyle = "white";
  context.fillRect(0, 0, SIDE, SIDE);
  context.imageSmoothingQuality = "high";
  context.drawImage(bitmap, left, top, side, side, 0, 0, SIDE, SIDE);
  const pixels = context.getImageData(0, 0, SIDE, SIDE).data;
  const data = new Float32Array(3 * SIDE * SIDE);
  for (let color = 0; color < 3; color++)
    for (let i = 0; i < SIDE * SIDE; i++)
      data[color * SIDE * SIDE + i] = (pixels[4 * i + color] / 255 - MEAN[color]) / DEVIATION[color];
  return { pixels: { data, shape: [1, 3, SIDE, SIDE] } };
}

const SPLITS = "\\p{P}!-/:-@\\[-`{-~\\p{Script=Han}";
const WORD = new RegExp(`[${SPLITS}]|[^\\s${SPLITS}]+`, "gu");

/** BERT's WordPiece: each word is cut into the longest pieces that the vocabulary has. */
export function tokenize(text, vocabulary) {
  const plain = text.toLowerCase().normalize("NFD").replace(/\p{Mn}|(?!\s)\p{C}/gu, "");
  const pieces = (plain.match(WORD) ?? []).flatMap((word) => {
    const found = [];
    for (let start = 0, end; start < word.length; start = end) {
      const piece = () => (start ? "##" : "") + word.slice(start, end);
      for (end = word.length <= 100 ? word.length : 0; end > start && !vocabulary.has(piece()); ) end--;
      if (end <= start) return ["[UNK]"];
      found.push(piece());
    }
    return found;
  });
  return ["[CLS]", ...pieces, "[SEP]"].map((piece) => vocabulary.get(piece));
}
