import { signal } from "@preact/signals";
import type { AddedRows, Previews } from "../protocol";
import type { Kernel } from "./kernel";
import type { Rows } from "./rows";

/** A row's preview: a batch of them, and its place in that batch. */
export type PreviewRef = [Previews, number];

const MOST_KEPT = 1500;
const MOST_ASKED = 200;

/** Previews that came with the view, or else those fetched so far. */
export class PreviewCache {
  private readonly fetched = new Map<number, PreviewRef | null>();
  private readonly version = signal(0);
  private wanted = new Set<number>();
  private asking = false;

  constructor(
    private readonly rows: Rows,
    private readonly kernel: Kernel,
    private readonly batchOf: (row: number) => AddedRows | undefined,
  ) {}

  /** Null until it arrives. A component that calls this is drawn again then. */
  get(row: number): PreviewRef | null {
    const batch = this.batchOf(row);
    if (batch?.previews?.kind === this.rows.previewKind) return [batch.previews, row - batch.start];
    if (this.rows.previews && !batch) return [this.rows.previews, row];
    this.version.value;
    if (!this.fetched.has(row)) {
      this.wanted.add(row);
      queueMicrotask(() => this.fetch());
    }
    return this.fetched.get(row) ?? null;
  }

  // One question at a time, so that hovering over a busy kernel does not queue hundreds.
  private async fetch(): Promise<void> {
    if (this.asking || !this.wanted.size) return;
    const rows = Uint32Array.from([...this.wanted].slice(-MOST_ASKED)).sort();
    this.wanted = new Set();
    this.asking = true;
    const previews = await this.kernel.ask("previews", {}, rows).catch((error: Error) => {
      this.kernel.failure.value = error.message;
    });
    rows.forEach((row, index) => {
      this.fetched.set(row, previews ? [previews, index] : null);
    });
    for (const row of this.fetched.keys()) if (this.fetched.size > MOST_KEPT) this.fetched.delete(row);
    // Whatever is still on screen asks again.
    this.wanted.clear();
    this.asking = false;
    this.version.value++;
  }
}
