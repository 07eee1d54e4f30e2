// Every page works without this file.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
for (const field of document.querySelectorAll("[data-browser-zone]")) {
  if (!zone || zone === "Etc/Unknown") break;
  // Browsers still report some zones by an older name, such as Asia/Calcutta.
  if (![...field.options].some((option) => option.value === zone)) field.add(new Option(zone, zone));
  field.value = zone;
}

// Mail links to the question box, which a fragment alone would not focus.
const focusQuestion = () => location.hash === "#ask" && document.getElementById("question")?.focus();
addEventListener("hashchange", focusQuestion);
addEventListener("load", focusQuestion);

// A written answer can take a while.
for (const form of document.querySelectorAll("form[data-busy]")) {
  const button = form.querySelector("button");
  const label = button.textContent;
  form.addEventListener("submit", () => (button.textContent = form.dataset.busy));
  addEventListener("pageshow", () => (button.textContent = label));
}
