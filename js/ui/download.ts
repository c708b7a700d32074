/** Hand a file to the user, as the browser's own download. */
export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  // VS Code offers to save the file when such a click reaches its document.
  const link = document.body.appendChild(Object.assign(document.createElement("a"), { href, download: name }));
  link.click();
  link.remove();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
