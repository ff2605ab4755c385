// Turns the API's problem details, which name JSON fields, into sentences that name form fields.

const FIELD_LABELS = {
  lat_deg: "Latitude",
  lon_deg: "Longitude",
  width_m: "The plan's width in metres",
  origin_x_m: "The x of the plan's corner",
  origin_y_m: "The y of the plan's corner",
  polygons_m: "A corner's coordinate",
  grid_m: "The grid size",
  x_m: "x",
  y_m: "y",
};
// Pydantic's messages and their replacements, applied in order.
const MESSAGE_REPLACEMENTS = [
  [/^String should match pattern.*/, "is blank or has characters that are not allowed"],
  [/^Field required/, "is required"],
  [/^(Input|String|List|Value) should/, "must"],
  [/less than or equal to/, "at most"],
  [/greater than or equal to/, "at least"],
  [/(, unable to parse| after validation).*/, ""],
];

function getFieldLabel(fieldPath) {
  const name = fieldPath.split(".").at(-1).replace(/\[.*/, "");
  const words = name.replaceAll("_", " ").replace(/ m$/, " in metres").replace(/ s$/, " in seconds");
  return FIELD_LABELS[name] ?? words.replace(/^./, (letter) => letter.toUpperCase());
}

function describeFieldError({ field, message }) {
  const text = MESSAGE_REPLACEMENTS.reduce((result, pair) => result.replace(...pair), message);
  const separator = text === message ? ": " : " ";
  const sentence = field === "body" ? message : `${getFieldLabel(field)}${separator}${text}`;
  return sentence.replace(/\.?$/, ".");
}

/** The message for a response with `status` whose body was `problem` (empty if it was not JSON). */
export function describeProblem(status, problem) {
  if (problem.errors?.length)
    return [...new Set(problem.errors.map(describeFieldError))].slice(0, 3).join(" ");
  if (status === 413 && !problem.detail) return "The file is larger than the server or its proxy accepts.";
  return problem.detail ?? problem.title ?? `The server responded with status ${status}.`;
}

/** The message for a request that got no response. `mayHaveChangedData` is true if the server may have run it. */
export function describeFailure(errorName, mayHaveChangedData) {
  if (errorName === "AbortError") return "Cancelled. Nothing was stored.";
  return mayHaveChangedData
    ? "The server did not respond, so the change may or may not have been saved. Check before you repeat it."
    : "The server did not respond. Check the connection and try again.";
}
