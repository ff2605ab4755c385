// The console's frame: signing in, the sidebar, and one page for each address.

import { ApiError, client, poll, server, session } from "./lib/api.js";
import { fill, h, icon } from "./lib/dom.js";
import { canOpenPage } from "./lib/permissions.js";
import { button, card, column, empty, link, page, toast } from "./lib/ui.js";
import { clearUnsaved, confirmDiscard, hasPendingSubmission, hasUnsavedWork } from "./lib/unsaved-work.js";
import { redeemSignInCode } from "./lib/sign-in-code.js";
import { signInPage } from "./pages/sign-in.js";

// Each is the default export of pages/NAME.js, fetched when first opened. A page is given
// { site, me, api, href, signal, reload } and gives back its elements; `signal` aborts when it is left.
const PAGES = {
  live: "Live",
  devices: "Devices",
  history: "History",
  floors: "Floors",
  zones: "Zones",
  "ap-positions": "AP positions",
  surveys: "Surveys",
  models: "Models",
  accuracy: "Accuracy",
  aps: "Access points",
  keys: "Phones and keys",
  settings: "Settings",
};

const HEARTBEAT_INTERVAL_MS = 4000; // how soon a page that makes no requests notices an outage

const app = document.getElementById("app");
let showing = new AbortController();
let [sites, me] = [[], null]; // kept, so that the navigation stays during an outage

/** A link of the form #code=CODE&site=SITE or #key=KEY signs in. The secret leaves the address bar at once. */
async function takeKeyFromLink() {
  const given = new URLSearchParams(location.hash.slice(1));
  if (!given.has("key") && !given.has("code")) return;
  history.replaceState(null, "", given.has("site") ? `#/sites/${given.get("site")}/live` : "#/");
  session.begin(given.get("key") ?? (await redeemSignInCode(given.get("code"))));
}

function leavePage() {
  showing.abort();
  clearUnsaved();
  showing = new AbortController();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  return showing.signal;
}

function signOut(reason) {
  leavePage();
  session.end();
  sites = [];
  document.title = "Sign in · Surefix";
  fill(app, signInPage(show, reason));
  app.querySelector("input").focus();
}

function sidebar(sites, site, current, me) {
  const option = (one) =>
    h("option", { value: `#/sites/${one.id}/${current ?? "live"}`, selected: one === site }, one.name);
  const entry = ([name, label]) =>
    h(
      "a.nav-item",
      { href: `#/sites/${site.id}/${name}`, ariaCurrent: name === current ? "page" : null },
      icon(name),
      label,
    );
  const onchange = ({ target }) => {
    location.hash = target.value;
    target.selectedIndex = sites.indexOf(site) + 1; // the navigation may yet be refused
  };
  return h(
    ".sidebar",
    h(
      "a.brand",
      { href: "#/" },
      h("img", { src: "console/logo.svg", alt: "", width: 28, height: 28 }),
      "Surefix",
    ),
    sites.length > 0 &&
      h(
        "select",
        { ariaLabel: "Site", onchange },
        h("option", { value: "#/" }, "All sites"),
        sites.map(option),
      ),
    h(
      "nav",
      site
        ? Object.entries(PAGES)
            .filter(([name]) => canOpenPage(me, name))
            .map(entry)
        : h("a.nav-item", { href: "#/", ariaCurrent: "page" }, icon("sites"), "Sites"),
    ),
    h(
      "button.nav-item",
      { onclick: async () => (await confirmDiscard()) && signOut() },
      icon("leave"),
      "Sign out",
    ),
  );
}

const trouble = (title, text, action) =>
  page(title, null, null, column(card(null, empty("sites", title, text, action))));

async function content(sites, me, siteId, name, signal) {
  if (!siteId) return (await import("./pages/sites.js")).default({ sites, me });
  const site = sites.find((one) => one.id === siteId);
  if (!site || !Object.hasOwn(PAGES, name)) {
    return trouble("Not found", "There is no such site or page.", link("See all sites", "#/", "primary"));
  }
  if (!canOpenPage(me, name)) {
    return trouble(
      "Not allowed",
      "This page needs an admin key.",
      link("Go to Live", `#/sites/${site.id}/live`),
    );
  }
  const href = (other) => `#/sites/${site.id}/${other}`;
  const reload = () => signal.aborted || show();
  return (await import(`./pages/${name}.js`)).default({
    site,
    me,
    api: client("sites", site.id),
    href,
    signal,
    reload,
  });
}

async function show() {
  try {
    await takeKeyFromLink();
  } catch (error) {
    if (!session.key) return signOut(error.message);
  }
  if (!session.key) return signOut();
  const signal = leavePage();
  const [, siteId, name = "live"] = location.hash.match(/^#\/sites\/([^/]+)(?:\/(.+))?$/) ?? [];
  app.querySelector("main")?.setAttribute("aria-busy", true);

  let body;
  try {
    [sites, me] = await server.getAll("sites", "me");
    body = await content(sites, me, siteId, name, signal);
  } catch (error) {
    if (!(error instanceof ApiError)) console.error(error);
    if (error.status === 0)
      addEventListener("connectionchange", ({ detail }) => detail && show(), { signal });
    body = trouble("This page did not load", error.message, button("Try again", show, { kind: "primary" }));
  }
  if (signal.aborted) return;

  const site = sites.find((one) => one.id === siteId);
  const main = h("main", body);
  const heading = main.querySelector("h1");
  const skip = h("button.button.skip", { onclick: () => heading.focus() }, "Skip to content");
  fill(app, skip, h(".shell", sidebar(sites, site, site && name, me), main));
  document.title = [heading.textContent, site?.name, "Surefix"].filter(Boolean).join(" · ");
  app.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  heading.focus({ preventScroll: true });
}

addEventListener("hashchange", async ({ oldURL, newURL }) => {
  const isSubmitting = hasPendingSubmission();
  if (isSubmitting || hasUnsavedWork()) {
    history.replaceState(null, "", oldURL);
    if (isSubmitting) return toast("Wait until the server has responded.", "bad");
    if (!(await confirmDiscard())) return;
    history.replaceState(null, "", newURL);
  }
  show();
});
poll(
  new AbortController().signal,
  HEARTBEAT_INTERVAL_MS,
  (options) => session.key && server.get("me", options),
);
addEventListener("keyrefused", () => signOut("That key is no longer valid. Sign in with another."));
// A file dropped beside a drop zone would otherwise replace the console in this tab.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => event.dataTransfer.types.includes("Files") && event.preventDefault());
}
show();
