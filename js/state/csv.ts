/** A table as CSV. A spreadsheet reads no cell of it as a formula. */
export function toCsv(lines: (string | number)[][]): string {
  const cell = (value: string | number) => {
    if (typeof value === "number") return Number.isNaN(value) ? "" : String(value);
    const isFormula = /^\s*[=+\-@]|^[\t\r]/.test(value) && !/^[+-]?\d+(\.\d+)?$/.test(value);
    return `"${isFormula ? "'" : ""}${value.replaceAll('"', '""')}"`;
  };
  return lines.map((line) => `${line.map(cell).join()}\n`).join("");
}
