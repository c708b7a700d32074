import { useSignal } from "@preact/signals";
import { useMemo } from "preact/hooks";
import { distinctNames, formatNumber } from "../../geometry/ticks";
import type { Labels } from "../../protocol";
import { isForHost } from "../keyboard";

/** A class's name, or a target. Isolated, so that a right-to-left name cannot turn an arrow beside it round. */
export function Label({ labels, value }: { labels: Labels; value: number }) {
  if (labels.kind === "targets") return <bdi>{formatNumber(value)}</bdi>;
  return <bdi title={labels.names[value]}>{distinctNames(labels.names)[value] ?? "none"}</bdi>;
}

/** A field for a class's name, or a new target. */
export function Relabel({ labels, onChoose }: { labels: Labels; onChoose: (value: number) => void }) {
  const list = `featviz-${useMemo(Math.random, [])}`;
  const refusal = useSignal<string | null>(null);
  const onInput = (event: InputEvent) => {
    refusal.value = null;
    // A choice from the list is not typed, and needs no Enter.
    if ((event.inputType ?? "insertReplacementText") === "insertReplacementText")
      choose(event.currentTarget as HTMLInputElement);
  };
  const choose = (field: HTMLInputElement) => {
    const text = field.value.trim();
    const value = parse(labels, text);
    refusal.value = typeof value === "string" && text ? value : null;
    if (typeof value === "string") return;
    field.value = "";
    onChoose(value);
  };
  return (
    <>
      <input
        class="featviz-input featviz-relabel"
        list={list}
        aria-label="Relabel as"
        placeholder={labels.kind === "classes" ? "Relabel as…" : "New target…"}
        onKeyDown={(event) =>
          event.key === "Enter" && !isForHost(event) && !event.isComposing && choose(event.currentTarget)
        }
        aria-invalid={refusal.value !== null}
        onInput={onInput}
      />
      {refusal.value && (
        <p class="featviz-note featviz-refusal" role="alert">
          {refusal.value}
        </p>
      )}
      <datalist id={list}>
        {labels.kind === "classes" && labels.names.map((name, code) => <option key={code} value={name} />)}
      </datalist>
    </>
  );
}

/** The class with that whole name, or the only one with it as a part; or a target. Otherwise, why there is none. */
function parse(labels: Labels, text: string): number | string {
  if (labels.kind === "targets") return text && Number.isFinite(Number(text)) ? Number(text) : "A target is a number.";
  if (labels.names.includes(text)) return labels.names.indexOf(text);
  const codes = labels.names.flatMap((name, code) => (name.toLowerCase().includes(text.toLowerCase()) ? code : []));
  if (!codes.length) return `There is no class “${text}”.`;
  return codes.length === 1 && text
    ? codes[0]
    : `${codes.length} classes have “${text}” in their name. Type more of it.`;
}
