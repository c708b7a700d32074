/** One undo and redo for all that is done in the page. */

import { batch, computed, signal } from "@preact/signals";

export interface Step {
  name: string;
  redo(): void;
  undo(): void;
}

const MOST_STEPS = 200;

export class History {
  private readonly done = signal<Step[]>([]);
  private readonly undone = signal<Step[]>([]);
  readonly toUndo = computed(() => this.done.value.at(-1));
  readonly toRedo = computed(() => this.undone.value.at(-1));

  /** Take a step, and remember it. */
  take(step: Step): void {
    batch(() => {
      step.redo();
      this.add(step);
    });
  }

  /** Remember a step that has been taken. */
  add(step: Step): void {
    this.done.value = [...this.done.peek().slice(1 - MOST_STEPS), step];
    this.undone.value = [];
  }

  undo(): void {
    this.move(this.done, this.undone, "undo");
  }

  redo(): void {
    this.move(this.undone, this.done, "redo");
  }

  clear(): void {
    this.done.value = this.undone.value = [];
  }

  private move(from: typeof this.done, to: typeof this.done, how: "undo" | "redo"): void {
    const step = from.peek().at(-1);
    if (!step) return;
    batch(() => {
      from.value = from.peek().slice(0, -1);
      to.value = [...to.peek(), step];
      step[how]();
    });
  }
}
