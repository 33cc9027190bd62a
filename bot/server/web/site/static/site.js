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

// The desk. A key presses the visible control that names it.
document.body.classList.add("keys");
document.addEventListener("keydown", (event) => {
  const command = event.ctrlKey || event.metaKey;
  const key = (command ? "Control+" : "") + event.key;
  const typing = event.target.matches("input, textarea, select") && !command && key !== "Escape";
  // A key that is held down would go on to decide the next draft, unread.
  if (typing || event.repeat || event.altKey || event.isComposing) return;
  const controls = [...document.querySelectorAll("[aria-keyshortcuts]")];
  const control = controls.find((one) => one.getAttribute("aria-keyshortcuts") === key && one.checkVisibility());
  if (!control) return;
  event.preventDefault();
  control.click();
});

const editor = document.querySelector(".deciding > details");
// So would the second half of a double click.
editor?.parentElement.addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.matches("button, a")) event.preventDefault();
});
editor?.querySelector("summary").addEventListener("click", (event) => {
  event.preventDefault();
  editor.open = true;
  editor.querySelector("textarea").focus();
});
editor?.querySelector(".cancel").addEventListener("click", (event) => {
  // What was typed stays in the editor, so that a stray Escape loses nothing.
  event.preventDefault();
  editor.open = false;
  editor.querySelector("summary").focus();
});

// A long report opens at its evidence.
const evidence = document.querySelector(".desk mark");
if (evidence && evidence.offsetTop > evidence.parentElement.clientHeight * 0.8) {
  evidence.parentElement.scrollTop = evidence.offsetTop - evidence.parentElement.clientHeight / 2;
}
