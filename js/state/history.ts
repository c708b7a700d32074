/** One undo and redo: the edits, which the kernel keeps, with this page's selections and groups between them. */

import { batch, computed, type ReadonlySignal, signal } from "@preact/signals";
import type { EditStore } from "./edits";

export interface PageStep {
  name: string;
  redo(): void;
  undo(): void;
}

interface Placed extends PageStep {
  /** The id of the last edit before it. */
  after: string | undefined;
}

interface Move {
  name: string;
  take(): void;
}

const MOST_STEPS = 200;

export class History {
  private readonly done = signal<Placed[]>([]);
  private readonly undone = signal<Placed[]>([]);
  readonly toUndo: ReadonlySignal<Move | undefined> = computed(() => {
    const { done, undone } = this.edits.decided.value;
    const step = this.done.value.at(-1);
    const isLatest = step && [done.at(-1), ...undone].some((edit) => edit?.id === step.after);
    return (isLatest ? undefined : this.editMove("undo")) ?? this.pageMove(this.done, this.undone, "undo");
  });
  readonly toRedo: ReadonlySignal<Move | undefined> = computed(() => {
    const step = this.undone.value.at(-1);
    const isNext = step && step.after === this.edits.decided.value.done.at(-1)?.id;
    return isNext ? this.pageMove(this.undone, this.done, "redo") : this.editMove("redo");
  });

  constructor(
    private readonly edits: EditStore,
    private readonly isLive: () => boolean,
  ) {}

  /** Take a step, and remember it. */
  take(step: PageStep): void {
    batch(() => {
      step.redo();
      this.add(step);
    });
  }

  /** Remember a step that has been taken. */
  add(step: PageStep): void {
    const after = this.edits.decided.peek().done.at(-1)?.id;
    this.done.value = [...this.done.peek().slice(1 - MOST_STEPS), { ...step, after }];
    this.undone.value = [];
  }

  undo(): void {
    this.toUndo.peek()?.take();
  }

  redo(): void {
    this.toRedo.peek()?.take();
  }

  private editMove(kind: "undo" | "redo"): Move | undefined {
    const step = this.edits.decided.value[kind === "undo" ? "done" : "undone"].at(-1);
    if (!step || !(step.change || this.isLive())) return undefined;
    return { name: step.name, take: () => this.edits.act({ kind, id: step.id }) };
  }

  private pageMove(from: typeof this.done, to: typeof this.done, how: "undo" | "redo"): Move | undefined {
    const step = from.value.at(-1);
    if (!step) return undefined;
    const take = () =>
      batch(() => {
        from.value = from.peek().slice(0, -1);
        to.value = [...to.peek(), step];
        step[how]();
      });
    return { name: step.name, take };
  }
}
