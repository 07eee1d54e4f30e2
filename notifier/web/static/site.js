// Every page works without this file.

const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;
if (zone && zone !== "Etc/Unknown") {
  for (const field of document.querySelectorAll("input[data-browser-zone]")) field.value = zone;
  for (const label of document.querySelectorAll("span[data-browser-zone]")) label.textContent = zone;
}

// A link to #follow or #ask only scrolls there, so put the cursor in the form too.
function focusForm(hash) {
  if (hash === "#follow" || hash === "#ask") {
    setTimeout(() => document.querySelector(`${hash} input[required]`)?.focus());
  }
}
addEventListener("load", () => focusForm(location.hash));
addEventListener("click", (event) => focusForm(event.target.closest("a")?.getAttribute("href")));

// A written answer can take a while.
for (const form of document.querySelectorAll("form[data-busy]")) {
  const button = form.querySelector("button");
  const label = button.textContent;
  form.addEventListener("submit", () => (button.textContent = form.dataset.busy));
  addEventListener("pageshow", () => (button.textContent = label));
}
