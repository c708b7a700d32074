interface IconButtonProps {
  name: string;
  /** A path in a 16 by 16 box. */
  icon: string;
  hint?: string;
  pressed?: boolean;
  disabled?: boolean;
  /** It has nothing to do now. It is out of sight but keeps its room, so that nothing moves when it is back. */
  idle?: boolean;
  onClick: (event: MouseEvent) => void;
}

export function IconButton({ name, icon, hint, pressed, disabled, idle, onClick }: IconButtonProps) {
  return (
    <button
      type="button"
      class="featviz-icon"
      title={hint ? `${name}. ${hint}` : name}
      aria-label={name}
      aria-pressed={pressed}
      disabled={disabled || idle}
      style={idle ? { visibility: "hidden" } : undefined}
      onClick={onClick}
    >
      <svg viewBox="0 0 16 16" aria-hidden="true">
        <path d={icon} />
      </svg>
    </button>
  );
}
