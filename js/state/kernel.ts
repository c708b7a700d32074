import { effect, signal } from "@preact/signals";
import type { Answers, Progress } from "../protocol";
import { encodeRows } from "../wire";
import type { Host } from "./host";

interface Reply {
  author: string;
  serial: number;
  question: string | null;
  value?: never;
  error?: string;
  /** Sent alone, ahead of the reply. */
  progress?: Progress;
}

const DISCONNECTED = "Python is gone.";

/** Questions for the kernel. There is no time limit: it answers when the running cell ends. */
export class Kernel {
  /** The last failure that no one control is there to show. */
  readonly failure = signal<string | null>(null);
  /** How far the kernel is with a long answer. */
  readonly progress = signal<Progress | null>(null);
  private readonly waiting = new Map<number, (reply: Pick<Reply, "value" | "error">) => void>();
  private serial = 0;

  constructor(
    private readonly host: Host,
    private readonly count: () => number,
  ) {
    host.listen<Reply>((reply) => {
      if (reply.author !== host.author) return;
      this.progress.value = this.waiting.size ? (reply.progress ?? null) : null;
      if (reply.progress) return;
      if (!reply.question) this.failure.value = reply.error ?? null;
      else this.waiting.get(reply.serial)?.(reply);
    });
    effect(() => {
      if (host.disconnected.value) for (const settle of this.waiting.values()) settle({ error: DISCONNECTED });
    });
  }

  get live(): boolean {
    return this.host.live && !this.host.disconnected.value;
  }

  /** `rows`, if the question is about some, must be sorted. `numbers` travel after them, as bytes. */
  ask<Q extends keyof Answers>(
    question: Q,
    value: object = {},
    rows?: Uint32Array,
    numbers = new Float64Array(),
  ): Promise<Answers[Q]> {
    if (this.host.disconnected.peek()) return Promise.reject(new Error(DISCONNECTED));
    const serial = ++this.serial;
    const encoded = rows && encodeRows(rows, this.count());
    const bytes = new Uint8Array((encoded?.bytes.length ?? 0) + numbers.byteLength);
    bytes.set(encoded?.bytes ?? []);
    bytes.set(new Uint8Array(numbers.buffer), bytes.length - numbers.byteLength);
    return new Promise((resolve, reject) => {
      this.waiting.set(serial, (reply) => {
        this.waiting.delete(serial);
        if (reply.error === undefined) resolve(reply.value as never);
        else reject(new Error(reply.error));
      });
      this.host.send(
        {
          question,
          serial,
          value: { ...value, numbers: numbers.length, ...(encoded && { encoding: encoded.encoding }) },
        },
        bytes,
      );
    });
  }
}
