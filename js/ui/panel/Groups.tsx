import { useSignal } from "@preact/signals";
import { formatCount } from "../../geometry/ticks";
import { combine } from "../../state/selection";
import { decodeRows } from "../../wire";
import { combineFor } from "../gestures";
import { IconButton } from "../IconButton";
import type { ViewProps } from "../view";
import { NameForm, PENCIL } from "./NameForm";
import { Progress, useQuestion } from "./question";

/** Named groups: save the selection or add it to one, reselect, rename, delete. */
export function Groups({ view: { store } }: ViewProps) {
  const { kernel } = store;
  const change = useQuestion<null>();
  const renaming = useSignal<string | null>(null);
  type Change = () => Promise<null>;
  /** Resolves to whether the kernel took it. */
  const make = (redo: Change, undo: Change) => {
    const made = redo().then(() => {
      store.history.add({
        name: "change of groups",
        redo: () => change.track(redo()),
        undo: () => change.track(undo()),
      });
      return null;
    });
    change.track(made);
    return made.then(
      () => true,
      () => false,
    );
  };
  const saving = (name: string, members: Uint32Array) => () => kernel.ask("save_group", { name }, members);
  const deleting = (name: string) => () => kernel.ask("delete_group", { name });
  const moving = (name: string, to: string) => () => kernel.ask("rename_group", { name, to });
  const setting = (name: string, members: Uint32Array) => () => kernel.ask("set_group", { name }, members);
  const extend = (name: string, members: Uint32Array) =>
    make(setting(name, combine(members, store.selection.value, "add", store.rows.count)), setting(name, members));
  const old = store.groups.value.find(({ name }) => name === renaming.value)?.name;
  const close = () => {
    renaming.value = null;
  };
  return (
    <>
      {old !== undefined ? (
        <NameForm
          key={old}
          label="New name"
          action={() => "Rename"}
          initial={old}
          onName={(to) => make(moving(old, to), moving(to, old))}
          onClose={close}
        />
      ) : (
        store.live &&
        store.selection.value.length > 0 && (
          <NameForm
            label="Group name"
            action={() => "Save group"}
            onName={(name) => make(saving(name, store.selection.value), deleting(name))}
          />
        )
      )}
      <div class="featviz-groups">
        {store.groups.value.map((group) => (
          <span key={group.name} class="featviz-group">
            <button
              type="button"
              class="featviz-key"
              title={`Select ${group.name}`}
              onClick={(event) => store.select(decodeRows(group), combineFor(event))}
            >
              <span dir="auto">{group.name}</span>
              <small>{formatCount(group.size)}</small>
            </button>
            {store.live && (
              <>
                {store.selection.value.length > 0 && (
                  <IconButton
                    name={`Add the selection to ${group.name}`}
                    icon="M8 3.5v9M3.5 8h9"
                    onClick={() => extend(group.name, decodeRows(group))}
                  />
                )}
                <IconButton
                  name={`Rename ${group.name}`}
                  icon={PENCIL}
                  onClick={() => {
                    renaming.value = renaming.value === group.name ? null : group.name;
                  }}
                />
                <IconButton
                  name={`Delete ${group.name}`}
                  icon="m4.5 4.5 7 7m0-7-7 7"
                  onClick={() => make(deleting(group.name), saving(group.name, decodeRows(group)))}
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
