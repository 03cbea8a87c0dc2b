// What Streamlit's shortcuts lack. This runs again for each post.
window.dissensusPostAppeared = performance.now();
if (!window.dissensusKeys) {
  window.dissensusKeys = true;
  const TOO_SOON_MS = 250;
  const note = () => document.querySelector(".st-key-note input");
  const onSwitch = (event) => event.target.matches("input[type=checkbox], input[type=radio]");
  const typing = (event) => event.target.matches("input, textarea") && !onSwitch(event);
  const plain = (event) => /^\S$/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);

  window.addEventListener("keydown", (event) => {
    if (!note() || !plain(event) || typing(event)) return;
    if (event.key.toLowerCase() === "n") {
      // At once, or the note's first letters would act as shortcuts.
      event.preventDefault();
      event.stopImmediatePropagation();
      note().focus();
    } else if (event.repeat || performance.now() - window.dissensusPostAppeared < TOO_SOON_MS) {
      // A key that is held, or pressed before the post could be read, decides nothing.
      event.stopImmediatePropagation();
    } else if (onSwitch(event)) {
      // A switch keeps the focus after a click, and Streamlit takes its keys for typing.
      event.stopImmediatePropagation();
      event.target.blur();
      document.body.dispatchEvent(new KeyboardEvent("keydown", event));
    }
  }, true);

  // Leaving any field gives the keys back to the buttons.
  window.addEventListener("keyup", (event) => {
    if (note() && typing(event) && ["Enter", "Escape"].includes(event.key)) event.target.blur();
  }, true);
  window.addEventListener("pointerup", (event) => {
    if (!note() || !event.target.closest("[role=option]")) return;
    setTimeout(() => document.activeElement.blur(), 150);
  }, true);
}
