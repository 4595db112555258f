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

// Puts the element `#answer` of a reply into `slot`. Of several requests for one slot, the last one counts.
async function load(slot, address, options) {
  const request = (slot.request = Symbol());
  slot.ariaBusy = "true";
  const reply = await fetch(address, options).catch(() => null);
  // The reloaded page goes to Airflow's login, and comes back here.
  if (reply?.status === 401) return top.location.reload();
  const html = (await reply?.text().catch(() => "")) ?? "";
  if (slot.request !== request) return;
  const answer = new DOMParser().parseFromString(html, "text/html").querySelector("#answer");
  slot.replaceChildren(answer ?? "The server did not answer. Try again.");
  slot.ariaBusy = "false";
}

function loadWhenSeen(slots) {
  const observer = new IntersectionObserver(
    (entries) => {
      for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
        observer.unobserve(target);
        load(target, target.dataset.load);
      }
    },
    { rootMargin: "300px" },
  );
  for (const slot of slots) observer.observe(slot);
}

// Scores without leaving the page, so that the browser's history holds no POST to go back to.
// The text is kept for this tab, and so outlasts a change of language or release, and a new login.
function scoreInPlace(form) {
  const box = form.elements.text;
  const slot = document.querySelector("[data-scored]");
  const score = () => load(slot, form.action, { method: "POST", body: new URLSearchParams({ text: box.value }) });
  const keep = () => sessionStorage.setItem("emolex-text", box.value);
  form.addEventListener("input", keep);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    score();
  });
  if (box.value) return keep();
  box.value = sessionStorage.getItem("emolex-text") ?? "";
  if (box.value) score();
}

addEventListener("DOMContentLoaded", () => {
  document.querySelector("iframe")?.addEventListener("load", followTheme);
  // On a phone the row of views is wider than the screen.
  for (const tab of document.querySelectorAll(".tabs [aria-current]")) {
    tab.parentElement.scrollLeft = tab.offsetLeft - tab.parentElement.offsetLeft - 40;
  }
  document.querySelector("#day")?.scrollIntoView({ block: "nearest" });
  loadWhenSeen(document.querySelectorAll("[data-load]"));
  if (document.forms.scoring) scoreInPlace(document.forms.scoring);
});
