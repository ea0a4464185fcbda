import type { LoadOptions, load } from "./index.js";

/** What `load` takes. */
export type Source = Parameters<typeof load>[0];

export interface Message {
  role: string;
  content: string;
}

/** Those that are not given are the model's own. */
export interface GenerateOptions {
  /** 0 takes the likeliest token. */
  temperature?: number;
  topK?: number;
  topP?: number;
  minP?: number;
  typicalP?: number;
  repetitionPenalty?: number;
  noRepeatNgramSize?: number;
  seed?: number;
  /** 512 by default. */
  maxNewTokens?: number;
  jsonSchema?: object | string;
  /** For a chat that outgrows the context: fails, or drops its oldest turns. */
  whenFull?: "error" | "drop";
  /** Of speech, such as "fr". By default the model tells. */
  language?: string;
  task?: "transcribe" | "translate";
  /** Ends the answer after the step that is under way. */
  signal?: AbortSignal;
  /** Gets the share of the prompt or of the sound that has been read. */
  onProgress?: (share: number) => void;
}

export interface Statistics {
  promptTokens: number;
  /** Those of the prompt that were in the cache already. */
  reusedTokens: number;
  newTokens: number;
  prefillSeconds: number;
  decodeSeconds: number;
}

/** Is made as it is read, in pieces of whole characters. */
export interface Answer extends AsyncIterable<string> {
  /** Reads what is left, and gives the whole. */
  text(): Promise<string>;
  readonly stop?: "end" | "max_new_tokens" | "context_full" | "cancelled";
  readonly statistics?: Statistics;
}

/** Beginning an answer, or changing the messages, cancels what is left of the last one. */
export interface Chat {
  /** The tokens that the cache holds. */
  readonly context: number;
  readonly threads: number;

  /** Takes a turn. The chat gains it as the answer is read. */
  ask(text: string, options?: GenerateOptions): Answer;
  /** Continues a text, which may spell special tokens, apart from the chat. */
  complete(text: string, options?: GenerateOptions): Answer;
  /** Takes a WAV file, or samples whose channels alternate. */
  transcribe(
    audio: Source | { samples: Float32Array; rate: number; channels?: number },
    options?: GenerateOptions,
  ): Answer;

  setSystem(text: string): Promise<void>;
  /** Takes back the user's last messages, with the answers to them. */
  rewind(turns?: number): Promise<void>;
  save(): Promise<Message[]>;
  restore(messages: readonly Message[]): Promise<void>;
  /** Frees the workers and the memory. */
  close(): void;
}

/** Loads a file from `python -m model_mlir.generate`. */
export function loadChat(source: Source, options?: LoadOptions & { system?: string }): Promise<Chat>;
