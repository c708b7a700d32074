import { signal } from "@preact/signals";
import type { WholeRow } from "../protocol";
import type { Kernel } from "./kernel";

const MOST_KEPT = 8;

/** The rows that were last opened in full. */
export class WholeRows {
  private readonly fetched = new Map<number, WholeRow | null>();
  private readonly version = signal(0);
  private asking = false;

  constructor(private readonly kernel: Kernel) {}

  /** Undefined while it is on its way, and null if it cannot be had. A component that calls this is drawn again. */
  get(row: number): WholeRow | null | undefined {
    this.version.value;
    if (!this.fetched.has(row) && !this.kernel.live) return null;
    if (!this.fetched.has(row)) queueMicrotask(() => this.fetch(row));
    return this.fetched.get(row);
  }

  // One question at a time, so that a review over a busy kernel does not queue one for each row.
  private async fetch(row: number): Promise<void> {
    if (this.asking) return;
    this.asking = true;
    const whole = await this.kernel.ask("row", { row }).catch((error: Error) => {
      this.kernel.failure.value = error.message;
      return null;
    });
    this.fetched.set(row, whole);
    for (const old of this.fetched.keys()) if (this.fetched.size > MOST_KEPT) this.fetched.delete(old);
    this.asking = false;
    this.version.value++;
  }
}
