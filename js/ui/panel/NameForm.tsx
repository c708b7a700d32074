import { useSignal } from "@preact/signals";
import { useLayoutEffect, useRef } from "preact/hooks";
import { isForHost } from "../keyboard";
import { useOffers } from "../offers";

export const PENCIL = "m3 13 .7-2.8 7-7 2.1 2.1-7 7z";

interface NameFormProps {
  label: string;
  /** What the button would do with a name. */
  action: (name: string) => string;
  offers?: string[];
  initial?: string;
  /** Resolves to whether the name was taken. */
  onName: (name: string) => Promise<boolean>;
  onClose?: () => void;
}

export function NameForm({ label, action, offers = [], initial = "", onName, onClose }: NameFormProps) {
  const name = useSignal(initial);
  const [list, datalist] = useOffers(offers);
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
        list={list}
        value={name.value}
        onInput={(event) => {
          name.value = event.currentTarget.value;
        }}
        onKeyDown={onKeyDown}
      />
      <button type="button" class="featviz-button" disabled={!name.value.trim()} onClick={submit}>
        {action(name.value.trim())}
      </button>
      {datalist}
    </div>
  );
}
