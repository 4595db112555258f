// Airflow marks its theme with a class on the page around ours.
const airflow = window.frameElement?.ownerDocument.documentElement;

function followTheme() {
  if (!airflow) return;
  const scheme = airflow.classList.contains("dark") ? "dark" : "light";
  const report = document.querySelector("iframe")?.contentDocument;
  for (const page of [document, report]) page?.documentElement?.style.setProperty("color-scheme", scheme);
}

followTheme();
if (airflow) {
  const observer = new MutationObserver(followTheme);
  observer.observe(airflow, { attributeFilter: ["class"] });
  addEventListener("pagehide", () => observer.disconnect());
}

function closeMenus(except) {
  for (const menu of document.querySelectorAll("details[open]")) if (!menu.contains(except)) menu.open = false;
}

addEventListener("click", (event) => closeMenus(event.target));
addEventListener("focusin", (event) => closeMenus(event.target));
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea");
  if (event.key === "/" && !isTyping && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    document.querySelector("input[type=search]")?.select();
  } else if (event.key === "Escape") {
    document.querySelector("details[open] summary")?.focus();
    closeMenus(null);
  } else if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.target.form?.requestSubmit();
  }
});

addEventListener("DOMContentLoaded", async () => {
  document.querySelector("iframe")?.addEventListener("load", followTheme);
  // The posts come after the page, so that a large corpus never holds up the rest of it.
  const slot = document.querySelector("[data-posts]");
  if (!slot) return;
  const reply = await fetch(slot.dataset.posts).catch(() => null);
  const isPage = reply?.headers.get("content-type")?.startsWith("text/html");
  const found = isPage && new DOMParser().parseFromString(await reply.text(), "text/html").querySelector("#answer");
  slot.replaceChildren(found || "The posts could not be loaded. Reload the page to try again.");
});
