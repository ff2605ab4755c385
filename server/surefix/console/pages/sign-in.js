import { ApiError, server, session } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { canUseConsole } from "../lib/permissions.js";
import { card, field, form } from "../lib/ui.js";

export function signInPage(onSignedIn, reason) {
  async function signIn(values) {
    const key = values.key.trim();
    if (!/^[!-~]+$/.test(key))
      throw new ApiError(401, "A key is one word of plain letters, digits and signs.");
    const me = await server.get("me", { key });
    if (!canUseConsole(me))
      throw new ApiError(403, `This is a ${me.role} key. The console needs an admin key or a viewer key.`);
    session.begin(key);
    await onSignedIn();
  }

  return h(
    "main.sign-in",
    card(
      null,
      h(".brand", h("img", { src: "console/logo.svg", alt: "", width: 32, height: 32 }), "Surefix"),
      h("div", h("h1", "Sign in"), h("p.muted", "Indoor positioning that says how sure it is.")),
      h("p.note.warn", reason),
      form(
        field("Admin key or viewer key", "key", { type: "password", autocomplete: "current-password" }),
        "Sign in",
        signIn,
      ),
      h(
        "small",
        "No key? For a link that signs you in, run this on the server:",
        h("br"),
        h("code", "surefix keys console"),
      ),
    ),
  );
}
