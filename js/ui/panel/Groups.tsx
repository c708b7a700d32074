import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { formatCount } from "../../geometry/ticks";
import { decodeRows } from "../../wire";
import { combineFor } from "../gestures";
import { IconButton } from "../IconButton";
import { isForHost } from "../keyboard";
import type { ViewProps } from "../view";
import { Progress, useQuestion } from "./question";

/** Named groups: save the selection, reselect, rename, delete. */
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
          action="Rename"
          initial={old}
          onName={(to) => make(moving(old, to), moving(to, old))}
          onClose={close}
        />
      ) : (
        store.live &&
        store.selection.value.length > 0 && (
          <NameForm
            label="Group name"
            action="Save group"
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

interface NameFormProps {
  label: string;
  action: string;
  initial?: string;
  /** Resolves to whether the name was taken. */
  onName: (name: string) => Promise<boolean>;
  onClose?: () => void;
}

function NameForm({ label, action, initial = "", onName, onClose }: NameFormProps) {
  const name = useSignal(initial);
  const field = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    if (!initial) return;
    field.current?.focus({ preventScroll: true });
    field.current?.select();
  }, []);
  const submit = async () => {
    const text = name.value;
    if (!text.trim()) return;
    name.value = "";
    if (await onName(text.trim())) onClose?.();
    else name.value ||= text;
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "Enter" && !isForHost(event) && !event.isComposing) submit();
    if (event.key !== "Escape") return;
    field.current?.closest<HTMLElement>(".featviz")?.focus({ preventScroll: true });
    onClose?.();
  };
  return (
    <div class="featviz-line">
      <input
        ref={field}
        class="featviz-input"
        style={{ flex: 1 }}
        aria-label={label}
        placeholder={label}
        value={name.value}
        onInput={(event) => {
          name.value = event.currentTarget.value;
        }}
        onKeyDown={onKeyDown}
      />
      <button type="button" class="featviz-button" disabled={!name.value.trim()} onClick={submit}>
        {action}
      </button>
    </div>
  );
}
