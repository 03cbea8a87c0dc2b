// What Streamlit's shortcuts lack. This runs again for each post.
window.dissensusPostAppeared = performance.now();
if (!window.dissensusKeys) {
  window.dissensusKeys = true;
  const TOO_SOON_MS = 250;
  const note = () => document.querySelector(".st-key-note input");
  const typing = (event) => event.target.matches("input:not([type=checkbox]), textarea");
  const plain = (event) => event.key.length === 1 && !event.ctrlKey && !event.metaKey;

  // A key that is held, or pressed before the post could be read, decides nothing.
  window.addEventListener("keydown", (event) => {
    const unseen = event.repeat || performance.now() - window.dissensusPostAppeared < TOO_SOON_MS;
    if (note() && plain(event) && !typing(event) && unseen) event.stopImmediatePropagation();
  }, true);

  // N puts the cursor in the note. Leaving any field gives the keys back to the buttons.
  window.addEventListener("keyup", (event) => {
    if (!note()) return;
    if (typing(event) && ["Enter", "Escape"].includes(event.key)) event.target.blur();
    else if (event.key === "n" && plain(event) && !typing(event)) note().focus();
  }, true);
  window.addEventListener("pointerup", (event) => {
    if (!note() || !event.target.closest("[role=option]")) return;
    setTimeout(() => document.activeElement.blur(), 150);
  }, true);
}
