/** Changed copies of a row: where the model would put them. They never join the rows. */

import { computed, type ReadonlySignal, signal } from "@preact/signals";
import type { Frame, Ghosts } from "../protocol";
import type { Host } from "./host";

export function createGhosts(host: Host, frame: ReadonlySignal<Frame>, context: () => unknown[]) {
  const latest = signal<{ ghosts: Ghosts; context: unknown[] } | null>(null);
  const show = (ghosts: Ghosts | null) => {
    latest.value = ghosts && { ghosts, context: context() };
  };
  host.listen<{ ghosts?: Ghosts }>(({ ghosts }) => ghosts && show(ghosts));
  return {
    show,
    /** They go with the frame that they were placed in, and with any change in `context`. */
    shown: computed(() => {
      const last = latest.value;
      const holds = last?.ghosts.serial === frame.value.serial && context().every((now, k) => now === last.context[k]);
      return last && holds ? last.ghosts : null;
    }),
  };
}
