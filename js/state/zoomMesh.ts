/** A decision boundary's mesh for the window that is zoomed to. The last one stays until the next arrives. */

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Frame, Limits, Mesh } from "../protocol";
import type { Kernel } from "./kernel";
import type { Synced } from "./synced";

const SETTLE_MS = 150;

/** `redraws` is whether the kernel has the model behind the frame shown. */
export function createZoomMesh(
  kernel: Kernel,
  frame: ReadonlySignal<Frame>,
  redraws: ReadonlySignal<boolean>,
  zoom: Synced<Limits | null>,
) {
  /** Null while the frame's own mesh fills the plot, which added rows can widen. */
  const limits = computed(() => {
    const { background, bounds } = frame.value;
    return zoom.value ?? (background.kind === "mesh" && `${background.window}` !== `${bounds}` ? bounds : null);
  });
  const wanted = computed(() => {
    const { serial } = frame.value;
    return redraws.value && limits.value ? JSON.stringify({ serial, limits: limits.value }) : null;
  });
  const answered = signal<string | null>(null);
  const found = signal<{ question: string; serial: number; mesh: Mesh } | null>(null);
  const error = signal<string | null>(null);
  const asking = signal(false);

  const ask = async (question: string) => {
    asking.value = true;
    const { serial, limits } = JSON.parse(question);
    try {
      const mesh = await kernel.ask("mesh", { serial, limits });
      if (mesh) found.value = { question, serial, mesh };
      error.value = null;
    } catch (failure) {
      error.value = (failure as Error).message;
    }
    answered.value = question;
    asking.value = false;
  };
  // One question at a time, so that a long pan over a slow model does not queue dozens.
  effect(() => {
    const question = wanted.value;
    if (!question || question === answered.value || asking.value) return;
    const timer = setTimeout(() => ask(question), SETTLE_MS);
    return () => clearTimeout(timer);
  });

  return {
    mesh: computed(() => (limits.value && found.value?.serial === frame.value.serial ? found.value.mesh : null)),
    /** Whether the model has drawn the mesh for this very window, and can for any other. */
    sharp: computed(() => redraws.value && (!wanted.value || wanted.value === found.value?.question)),
    waiting: computed(() => wanted.value !== null && wanted.value !== answered.value),
    error: computed(() => wanted.value && error.value),
  };
}
