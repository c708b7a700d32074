import { useSignal } from "@preact/signals";
import { useLayoutEffect } from "preact/hooks";
import { IconButton } from "./IconButton";
import type { ViewProps } from "./view";

/** Which space the map is drawn from, and the analyses read. */
export function MapControls({ view: { store } }: ViewProps) {
  const { embedding, isMap } = store.layout.value;
  const layers = useSignal<(string | null)[]>([]);
  useLayoutEffect(() => {
    store.kernel.ask("layers").then(
      (names) => (layers.value = names),
      (error: Error) => (store.kernel.failure.value = error.message),
    );
  }, []);
  // A map takes a while, so a second step goes on from the layer that was last asked for.
  const asked = useSignal<{ space: string | null } | null>(null);
  const spaces = [...new Set([...layers.value, embedding, null])];
  const place = spaces.indexOf(asked.value ? asked.value.space : embedding);
  const choose = async (choice: number) => {
    const own = { space: spaces[choice] };
    asked.value = own;
    await store.setLayout({ embedding: own.space });
    if (asked.value === own) asked.value = null;
  };
  if (spaces.length < 2) return null;
  return (
    <div class="featviz-field featviz-layers">
      <span>{isMap ? "Layer" : "Analyses read"}</span>
      <IconButton name="Previous layer" icon="M10 3 5 8l5 5" disabled={place === 0} onClick={() => choose(place - 1)} />
      <select
        aria-label="Layer"
        title="The model decides from its last layer"
        value={place}
        onChange={(event) => choose(Number(event.currentTarget.value))}
      >
        {spaces.map((name, k) => (
          <option key={k} value={k}>
            {name ?? (store.predicts.value && !store.layout.value.teaches ? "last" : "embeddings")}
          </option>
        ))}
      </select>
      <IconButton
        name="Next layer"
        icon="m6 3 5 5-5 5"
        disabled={place === spaces.length - 1}
        onClick={() => choose(place + 1)}
      />
    </div>
  );
}
