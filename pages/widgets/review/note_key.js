// N puts the cursor in the note. Enter or Escape takes it out, so that the other keys work again.
if (!window.dissensusNoteKey) {
  window.dissensusNoteKey = true;
  document.addEventListener("keyup", (event) => {
    const note = document.querySelector(".st-key-note input");
    const typing = event.target.matches("input[type=text], input[type=search], textarea, [role=combobox]");
    if (event.target === note && ["Enter", "Escape"].includes(event.key)) note.blur();
    else if (event.key === "n" && !typing && !event.ctrlKey && !event.metaKey) note?.focus();
  });
}
