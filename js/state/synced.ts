import { type Signal, signal } from "@preact/signals";

export type Stamp = [author: string, serial: number];

export interface Stamped<T> {
  value: T;
  stamp: Stamp;
}

// Each message makes the kernel busy and then idle, which a notebook takes a frame or two to redraw.
const THROTTLE_MS = 250;

/** A value that both the page and the kernel may write. The page shows its own writes at once. */
export class Synced<T> {
  private readonly current: Signal<T>;
  /** The value as the kernel knows it, which leaves out the middle of a gesture. */
  readonly settled: Signal<T>;
  /** Whether the kernel has yet to answer the last write. */
  readonly unheard = signal(false);
  /** The same setting in other views. The kernel links them too, but may be busy or absent. */
  followers: Synced<T>[] = [];
  private serial = 0;
  private sent = 0;
  private lastStamp = "";
  private overwritten = false;
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    initial: T,
    private readonly author: string,
    private readonly send: (value: T, serial: number) => void,
  ) {
    this.current = signal(initial);
    this.settled = signal(initial);
  }

  get value(): T {
    return this.current.value;
  }

  /** Change the value, and tell the kernel now. */
  set(value: T): void {
    this.show(value);
    this.flush();
  }

  /** Change the value in the middle of a gesture. The kernel hears of it a moment later. */
  drag(value: T): void {
    this.show(value);
    this.timer ??= setTimeout(() => this.flush(), THROTTLE_MS);
  }

  flush(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    if (this.sent === this.serial || this.overwritten) return;
    this.sent = this.serial;
    this.unheard.value = true;
    this.send(this.current.peek(), this.serial);
    this.settled.value = this.current.peek();
  }

  /** Take the kernel's value, unless it only echoes a write of ours. */
  receive([author, serial]: Stamp, read: () => T): void {
    const stamp = `${author} ${serial}`;
    if (stamp === this.lastStamp) return;
    this.lastStamp = stamp;
    if (author === this.author && serial === this.sent) this.unheard.value = false;
    // A busy kernel handles our write after its own, so then our echo is the last word.
    if (author === this.author && (serial < this.serial || !this.overwritten)) return;
    this.overwritten = author !== this.author;
    this.current.value = this.settled.value = read();
  }

  /** Change the value in the page alone, until the next flush. */
  show(value: T): void {
    this.serial++;
    this.overwritten = false;
    for (const each of [this, ...this.followers]) each.current.value = value;
  }
}
