// Finds the id that a site had when its archive was exported.

const SITE_ID = "[A-Za-z0-9][A-Za-z0-9._-]{0,63}";
const COMMENT_PATTERN = new RegExp(`surefix-site:(${SITE_ID})$`);
// Browsers add " (1)" or "(1)" to a repeated download.
const FILE_NAME_PATTERN = new RegExp(
  String.raw`^(${SITE_ID}?)(?: ?\(\d+\))?(?:\.surefix)?(?: ?\(\d+\))?\.zip$`,
);
const MAX_COMMENT_BYTES = 128;

/** Reads the ZIP comment, which ends the file. An archive of 0.1.0 has the id only in its file name. */
export async function readArchivedSiteId(file) {
  const tail = await file.slice(-MAX_COMMENT_BYTES).text();
  return (COMMENT_PATTERN.exec(tail) ?? FILE_NAME_PATTERN.exec(file.name))?.[1];
}
