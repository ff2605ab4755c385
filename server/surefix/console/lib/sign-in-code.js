// Signing in with the one-time code of a console link.

import { ApiError, server } from "./api.js";

/** Resolves to the key that `code` gives. */
export async function redeemSignInCode(code) {
  try {
    return (await server.post("pairings/redeem", { json: { code }, key: null })).key;
  } catch (error) {
    if (error.status !== 404) throw error;
    throw new ApiError(
      404,
      "This link has been used or has expired. Run surefix keys console for a new one.",
    );
  }
}
