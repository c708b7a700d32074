/** The topics that a map names. A live page asks for them once it has a map to put them on. */

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Layout, Topics } from "../protocol";
import type { Kernel } from "./kernel";
import type { Rows } from "./rows";
import { toPositions } from "./selection";
import type { Synced } from "./synced";

export function createTopics(
  kernel: Kernel,
  rows: Rows,
  layout: ReadonlySignal<Layout>,
  setting: Synced<boolean | null>,
  newestEpoch: () => number | undefined,
) {
  const shown = computed(() => layout.value.topics !== null && (setting.value ?? layout.value.topics));
  const question = computed(() => {
    const { output, embedding, teaches } = layout.value;
    return JSON.stringify([output, embedding, rows.count, rows.previewKind, teaches || newestEpoch()]);
  });
  const answer = signal<{ question: string; topics: Topics | null } | null>(null);
  const asking = signal(false);
  effect(() => {
    const asked = question.value;
    if (!shown.value || !kernel.live || asking.value || answer.value?.question === asked) return;
    const settle = (topics: Topics | null) => {
      answer.value = { question: asked, topics };
      asking.value = false;
    };
    asking.value = true;
    kernel.ask("topics").then(settle, (error: Error) => {
      if (kernel.live) kernel.failure.value = error.message;
      settle(null);
    });
  });
  return {
    shown,
    show: (is: boolean) => setting.set(is),
    found: computed(() => {
      if (!shown.value) return null;
      return rows.topics ?? (answer.value?.question === question.value ? answer.value.topics : null);
    }),
  };
}

/** For each topic, the place in `names` of itself or of the broad topic that holds it. */
export function namesAt({ broad, names }: Topics, isBroad: boolean): number[] {
  const count = broad.length || names.length;
  return isBroad && broad.length ? broad.map((each) => count + each) : Array.from({ length: count }, (_, k) => k);
}

/** The rows of the topic at that place in `names`. */
export function rowsOfTopic(topics: Topics, name: number): Uint32Array {
  const names = namesAt(topics, name >= topics.broad.length);
  return toPositions(Uint8Array.from(topics.codes, (code) => +(names[code] === name)));
}
