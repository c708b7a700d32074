/** The epochs, the frames that the page holds for them, and which one is shown. */

import { computed, effect, type ReadonlySignal, signal } from "@preact/signals";
import type { Epoch, Frame, FrameMessage } from "../protocol";
import type { Host } from "./host";
import type { Kernel } from "./kernel";
import type { Synced } from "./synced";

const ASK_BYTES = 16e6;
const PLAY_MS = 8000;

export function createTimeline(
  host: Host,
  kernel: Kernel,
  frameMessage: ReadonlySignal<FrameMessage>,
  pinned: Synced<number | null>,
  withAdded: (frame: Frame) => Frame,
) {
  const frames = new Map<number, Frame>();
  const arrived = signal(0);
  const keep = (some: Frame[]) => {
    for (const frame of some)
      if (frame.columns[0].length > (frames.get(frame.serial)?.columns[0].length ?? 0)) frames.set(frame.serial, frame);
    arrived.value = arrived.peek() + 1;
  };
  host.listen<{ frames?: Frame[] }>((message) => message.frames && keep(message.frames));

  /** The epochs that were recorded in the current layout. */
  const available = computed(() => frameMessage.value.epochs.filter(({ serial }) => serial !== null));
  const wanted = computed(() => {
    const number = pinned.value ?? Number.MAX_SAFE_INTEGER;
    return available.value.reduce((a, b) => (Math.abs(b.number - number) < Math.abs(a.number - number) ? b : a));
  });
  const frameOf = ({ serial }: Epoch): Frame | undefined => {
    arrived.value;
    return (
      frames.get(serial as number) ??
      (serial === frameMessage.value.frame.serial ? frameMessage.value.frame : undefined)
    );
  };

  // Until a wanted frame arrives, the last one stays up under its own number.
  let last: Epoch | undefined;
  const shown = computed(() => {
    const held = available.value;
    last = frameOf(wanted.value) ? wanted.value : held.find(({ serial }) => serial === last?.serial);
    return last ?? held[held.length - 1];
  });

  const asked = new Set<number>();
  let asking = false;
  const fetchMissing = async () => {
    const missing = available
      .peek()
      .filter(({ serial }) => !frames.has(serial as number) && !asked.has(serial as number));
    if (asking || !missing.length) return;
    const away = ({ number }: Epoch) => Math.abs(number - wanted.peek().number);
    const most = Math.ceil(ASK_BYTES / 12 / frameMessage.peek().frame.columns[0].length);
    const serials = missing
      .sort((a, b) => away(a) - away(b))
      .slice(0, most)
      .map(({ serial }) => serial as number);
    for (const serial of serials) asked.add(serial);
    asking = true;
    keep(await kernel.ask("frames", { serials }).catch(() => []));
    asking = false;
    fetchMissing();
  };
  effect(() => {
    const { frame, epochs } = frameMessage.value;
    const listed = new Set(epochs.map(({ serial }) => serial));
    // A later serial belongs to a list that is still on its way.
    const latest = Math.max(...epochs.map(({ serial }) => serial ?? 0));
    for (const serial of frames.keys()) if (!listed.has(serial) && serial < latest) frames.delete(serial);
    for (const serial of asked) if (!listed.has(serial)) asked.delete(serial);
    keep([frame]);
    fetchMissing();
  });

  const playing = signal(false);
  let timer: ReturnType<typeof setInterval> | undefined;
  /** The newest epoch is held as null, which follows training. */
  const numberAt = (index: number) =>
    index >= available.value.length - 1 ? null : available.value[Math.max(0, index)].number;
  const index = computed(() => available.value.indexOf(wanted.value));
  const stepMs = () => Math.max(50, Math.min(450, PLAY_MS / available.value.length));
  const pause = () => {
    clearInterval(timer);
    playing.value = false;
    pinned.flush();
  };

  const held = computed(() => frameOf(shown.value) as Frame);
  return {
    epochs: computed(() => frameMessage.value.epochs),
    unit: computed(() => frameMessage.value.unit),
    available,
    index,
    shown,
    frame: computed(() => withAdded(held.value)),
    waiting: computed(() => shown.value !== wanted.value),
    following: computed(() => pinned.value === null),
    /** The frames before the one shown, oldest first. */
    past: computed(() =>
      available.value.slice(0, available.value.indexOf(shown.value)).flatMap((epoch) => frameOf(epoch) ?? []),
    ),
    playing,
    stepMs,
    pause,
    go(to: number) {
      pause();
      pinned.set(numberAt(to));
    },
    play() {
      if (index.value === available.value.length - 1) pinned.show(numberAt(0));
      playing.value = true;
      // The kernel hears where playback stops, not of every step.
      timer = setInterval(() => {
        pinned.show(numberAt(index.value + 1));
        if (pinned.value === null) pause();
      }, stepMs());
    },
  };
}
