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
  const choose = (field: HTMLInputElement) => {
    const value = parse(labels, field.value.trim());
    field.setAttribute("aria-invalid", String(value === null));
    if (value === null) return;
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
        // A choice from the list is not typed, and needs no Enter.
        onInput={(event) =>
          (event.inputType ?? "insertReplacementText") === "insertReplacementText"
            ? choose(event.currentTarget)
            : event.currentTarget.removeAttribute("aria-invalid")
        }
      />
      <datalist id={list}>
        {labels.kind === "classes" && labels.names.map((name, code) => <option key={code} value={name} />)}
      </datalist>
    </>
  );
}

/** A whole name, or a part of only one. */
function parse(labels: Labels, text: string): number | null {
  if (!text) return null;
  if (labels.kind === "targets") return Number.isFinite(Number(text)) ? Number(text) : null;
  if (labels.names.includes(text)) return labels.names.indexOf(text);
  const codes = labels.names.flatMap((name, code) => (name.toLowerCase().includes(text.toLowerCase()) ? code : []));
  return codes.length === 1 ? codes[0] : null;
}
