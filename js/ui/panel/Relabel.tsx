import { useSignal } from "@preact/signals";
import { distinctNames, formatNumber } from "../../geometry/ticks";
import type { Labels } from "../../protocol";
import type { Store } from "../../state/store";
import { isForHost } from "../keyboard";
import { useOffers } from "../offers";

/** A class's name, or a target. Isolated, so that a right-to-left name cannot turn an arrow beside it round. */
export function Label({ labels, value }: { labels: Labels; value: number }) {
  if (labels.kind === "targets") return <bdi>{formatNumber(value)}</bdi>;
  return <bdi title={labels.names[value]}>{distinctNames(labels.names)[value] ?? "none"}</bdi>;
}

interface RelabelProps {
  store: Store;
  /** Called when the user has chosen. What it returns is given the value: a moment later, if the class is new. */
  target: () => (value: number) => void;
}

/** A field for a class's name, old or new, or for a new target. */
export function Relabel({ store, target }: RelabelProps) {
  const { labels } = store.rows;
  const { teaches } = store.layout.value;
  const names = labels.kind === "classes" ? labels.names : [];
  const [list, datalist] = useOffers(teaches ? store.occurring.value.map((code) => names[code]) : names);
  const refusal = useSignal<string | null>(null);
  const onInput = (event: InputEvent) => {
    refusal.value = null;
    // A choice from the list is not typed, and needs no Enter.
    if ((event.inputType ?? "insertReplacementText") === "insertReplacementText")
      choose(event.currentTarget as HTMLInputElement);
  };
  const choose = (field: HTMLInputElement) => {
    const text = field.value.trim();
    if (!text || field.readOnly) return;
    const mayBeNew = store.live && labels.kind === "classes";
    const value = parse(labels, text, mayBeNew && teaches);
    const isMeant = refusal.value !== null || (teaches && !likeNames(labels, text).length);
    if (typeof value === "number") give(field, value, target());
    else if (mayBeNew && isMeant) makeClass(field, text, target());
    else refusal.value = mayBeNew ? `${value} Enter again makes a new class.` : value;
  };
  const give = (field: HTMLInputElement, value: number, use: (value: number) => void) => {
    refusal.value = null;
    field.value = "";
    use(value);
  };
  const makeClass = async (field: HTMLInputElement, name: string, use: (value: number) => void) => {
    field.readOnly = true;
    await store.newClass(name).then(
      (code) => give(field, code, use),
      (error: Error) => {
        refusal.value = error.message;
      },
    );
    field.readOnly = false;
  };
  return (
    <>
      <input
        class="featviz-input featviz-relabel"
        list={list}
        aria-label="Relabel as"
        placeholder={labels.kind === "targets" ? "New target…" : teaches ? "Label as…" : "Relabel…"}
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
      {datalist}
    </>
  );
}

/** The codes of the classes that have the text as a part of their name. */
function likeNames(labels: Labels, text: string): number[] {
  const names = labels.kind === "classes" ? labels.names : [];
  return names.flatMap((name, code) => (name.toLowerCase().includes(text.toLowerCase()) ? code : []));
}

/**
 * The class with that name, or a target. Otherwise, why there is none.
 * A part of a name stands for the only class that has it, unless new classes are `expected`.
 */
function parse(labels: Labels, text: string, expected: boolean): number | string {
  if (labels.kind === "targets") return Number.isFinite(Number(text)) ? Number(text) : "A target is a number.";
  if (labels.names.includes(text)) return labels.names.indexOf(text);
  const codes = likeNames(labels, text);
  if (!codes.length) return `There is no class “${text}”.`;
  if (codes.length > 1) return `${codes.length} classes have “${text}” in their name. Type more of it.`;
  const only = labels.names[codes[0]];
  return expected && only.length > text.length ? `There is a class “${only}” in the list.` : codes[0];
}
