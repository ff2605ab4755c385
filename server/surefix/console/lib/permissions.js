// What the signed-in key may do. `me` is the response of GET /v1/me; every page receives it.

const CONSOLE_ROLES = ["admin", "viewer"];
const VIEWER_PAGES = ["live", "floors", "zones"];

export const canUseConsole = (me) => CONSOLE_ROLES.includes(me.role);
export const canEdit = (me) => me.role === "admin";
export const canCreateSites = (me) => canEdit(me) && me.site === null;
export const canOpenPage = (me, pageName) => canEdit(me) || VIEWER_PAGES.includes(pageName);
