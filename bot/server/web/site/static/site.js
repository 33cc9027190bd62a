// Conveniences. Every page works without this script.

// Each command gets a button that copies it.
for (const code of document.querySelectorAll("pre > code:not(.verbatim *)")) {
  const block = code.parentElement;
  const frame = Object.assign(document.createElement("div"), { className: "copyable" });
  const button = Object.assign(document.createElement("button"), { type: "button", className: "quiet", textContent: "Copy" });
  button.addEventListener("click", async () => {
    try {
      // Without the last line's end, which would make a terminal run it unread.
      await navigator.clipboard.writeText(code.textContent.trimEnd());
    } catch {
      // Browsers offer the clipboard only over HTTPS and on loopback.
      getSelection().selectAllChildren(code);
      if (!document.execCommand("copy")) return;
    }
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
  block.replaceWith(frame);
  frame.append(block, button);
}

// The search box has several lines, so that a log keeps them. Enter searches, and Shift+Enter breaks the line.
document.querySelector("#search textarea")?.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  event.preventDefault();
  event.target.form.requestSubmit();
});
