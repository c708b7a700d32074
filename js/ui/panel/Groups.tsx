import { useSignal } from "@preact/signals";
import { formatCount } from "../../geometry/ticks";
import { decodeRows } from "../../wire";
import { combineFor } from "../gestures";
import { IconButton } from "../IconButton";
import { isForHost } from "../keyboard";
import type { ViewProps } from "../view";
import { Progress, useQuestion } from "./question";

/** Named groups: save the selection, reselect, rename, delete. */
export function Groups({ view: { store } }: ViewProps) {
  const { kernel, rows } = store;
  const change = useQuestion<null>();
  const renaming = useSignal<string | null>(null);
  const save = (name: string) => change.track(kernel.ask("save_group", { name }, store.selection.value));
  const rename = (to: string) => {
    change.track(kernel.ask("rename_group", { name: renaming.value, to }));
    renaming.value = null;
  };
  return (
    <>
      {renaming.value !== null ? (
        <NameForm key={renaming.value} label="New name" action="Rename" initial={renaming.value} onName={rename} />
      ) : (
        store.live &&
        store.selection.value.length > 0 && <NameForm label="Group name" action="Save group" onName={save} />
      )}
      <div class="featviz-groups">
        {store.groups.value.map((group) => (
          <span key={group.name} class="featviz-group">
            <button
              type="button"
              class="featviz-key"
              title={`Select ${group.name}`}
              onClick={(event) => store.select(decodeRows(group, rows.count), combineFor(event))}
            >
              <span>{group.name}</span>
              <small>{formatCount(group.size)}</small>
            </button>
            {store.live && (
              <>
                <IconButton
                  name={`Rename ${group.name}`}
                  icon="m3 13 .7-2.8 7-7 2.1 2.1-7 7z"
                  onClick={() => {
                    renaming.value = renaming.value === group.name ? null : group.name;
                  }}
                />
                <IconButton
                  name={`Delete ${group.name}`}
                  icon="m4.5 4.5 7 7m0-7-7 7"
                  onClick={() => change.track(kernel.ask("delete_group", { name: group.name }))}
                />
              </>
            )}
          </span>
        ))}
      </div>
      <Progress of={change} />
    </>
  );
}

interface NameFormProps {
  label: string;
  action: string;
  initial?: string;
  onName: (name: string) => void;
}

function NameForm({ label, action, initial = "", onName }: NameFormProps) {
  const name = useSignal(initial);
  const submit = () => {
    if (name.value.trim()) onName(name.value.trim());
    name.value = "";
  };
  return (
    <div class="featviz-line">
      <input
        class="featviz-input"
        style={{ flex: 1 }}
        aria-label={label}
        placeholder={label}
        value={name.value}
        onInput={(event) => {
          name.value = event.currentTarget.value;
        }}
        onKeyDown={(event) => event.key === "Enter" && !isForHost(event) && !event.isComposing && submit()}
      />
      <button type="button" class="featviz-button" disabled={!name.value.trim()} onClick={submit}>
        {action}
      </button>
    </div>
  );
}
