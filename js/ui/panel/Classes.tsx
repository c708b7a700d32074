import { useSignal } from "@preact/signals";
import { formatCount } from "../../geometry/ticks";
import { countCodes, rowsWithCode } from "../../state/colouring";
import { combineFor } from "../gestures";
import { IconButton } from "../IconButton";
import type { TabProps } from "../view";
import { NameForm, PENCIL } from "./NameForm";
import { Progress, useQuestion } from "./question";

/** The classes that rows are labelled with, to select, rename and merge. */
export function Classes({ view, open }: TabProps) {
  const { store } = view;
  const renaming = useSignal<number | null>(null);
  const change = useQuestion<null>();
  const { label } = store;
  if (!open || label?.kind !== "categories") return null;
  const counts = countCodes(label, store.edits.kept.value);
  const rename = (code: number, to: string) => {
    const made = store.kernel.ask("rename_class", { code, to });
    change.track(made);
    return made.then(
      () => true,
      () => false,
    );
  };
  const choose = (code: number | null) => () => {
    renaming.value = code;
  };
  return (
    <>
      <p class="featviz-hint">To merge two classes, give one the other's name.</p>
      <Progress of={change} />
      <div class="featviz-scroll featviz-classes">
        {[...label.names.entries()]
          .filter(([code]) => counts[code])
          .sort(([, a], [, b]) => a.localeCompare(b))
          .map(([code, name]) =>
            renaming.value === code ? (
              <NameForm
                key={`new ${code}`}
                label="New name"
                action={(to) => (to !== name && label.names.includes(to) ? "Merge" : "Rename")}
                initial={name}
                offers={label.names}
                onName={(to) => rename(code, to)}
                onClose={choose(null)}
              />
            ) : (
              <span key={code} class="featviz-line">
                <button
                  type="button"
                  class="featviz-key"
                  title={`Select ${name}`}
                  onClick={(event) => view.pick(rowsWithCode(label.codes, code), combineFor(event))}
                >
                  <span dir="auto">{name}</span>
                  <small>{formatCount(counts[code])}</small>
                </button>
                <IconButton name={`Rename ${name}`} icon={PENCIL} onClick={choose(code)} />
              </span>
            ),
          )}
      </div>
    </>
  );
}
