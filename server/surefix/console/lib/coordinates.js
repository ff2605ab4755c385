// Parses latitude and longitude as maps, GPS receivers and encyclopedias write them.

import { ApiError } from "./api.js";

const NUMBER = String.raw`(\d+(?:\.\d+)?)`;
const MARKED_ANGLE = String.raw`([-+]?)${NUMBER}(?:\s*°(?:\s*${NUMBER}\s*'(?:\s*${NUMBER}\s*")?)?)?`;
// Beside a hemisphere letter, spaces are enough to separate degrees, minutes and seconds.
const LOOSE_ANGLE = String.raw`([-+]?)${NUMBER}(?:[\s°]+${NUMBER}(?:[\s']+${NUMBER})?)?[\s°'"]*`;
// Each notation captures six groups per angle: prefix letter, sign, degrees, minutes, seconds, suffix letter.
const NOTATIONS = [
  [`()${MARKED_ANGLE}()`, String.raw`[\s,;/]+`],
  [`()${LOOSE_ANGLE}([NSEW])`, String.raw`[\s,;/]*`],
  [String.raw`([NSEW])\s*${LOOSE_ANGLE}()`, String.raw`[\s,;/]*`],
].map(([angle, separator]) => new RegExp(`^${angle}${separator}${angle}$`));
const GROUPS_PER_ANGLE = 6;

const normalizeText = (text) =>
  text
    .toUpperCase()
    .replace(/[−–—‐‑]/g, "-")
    .replace(/[º˚]/g, "°")
    .replace(/[′’‘´]/g, "'")
    .replace(/[″”“]|''/g, '"')
    .replace(/^[\s([]+|[\s)\]]+$/g, "");

const matchNotation = (text) => NOTATIONS.map((notation) => notation.exec(text)).find(Boolean);

function parseAngle([prefix, sign, degrees, minutes = 0, seconds = 0, suffix]) {
  const hemisphere = prefix || suffix;
  const isValid = minutes < 60 && seconds < 60 && !(sign === "-" && hemisphere);
  const magnitude = isValid ? Number(degrees) + minutes / 60 + seconds / 3600 : NaN;
  return {
    value: sign === "-" || /[SW]/.test(hemisphere) ? -magnitude : magnitude,
    isLatitude: /[NS]/.test(hemisphere),
    isLongitude: /[EW]/.test(hemisphere),
  };
}

/** Returns { lat_deg, lon_deg }, or throws an ApiError. Without hemisphere letters, latitude comes first. */
export function parseCoordinates(text) {
  const normalized = normalizeText(text);
  const match = matchNotation(normalized) ?? matchNotation(normalized.replace(/(?<=\d),(?=\d)/g, "."));
  const angles = match ? [match.slice(1), match.slice(1 + GROUPS_PER_ANGLE)].map(parseAngle) : [];
  const [latitude, longitude] = angles[0]?.isLongitude ? angles.toReversed() : angles;
  if (
    !match ||
    latitude.isLongitude ||
    longitude.isLatitude ||
    Number.isNaN(latitude.value + longitude.value)
  ) {
    throw new ApiError(422, `Write "${text}" as a latitude and a longitude: 51.5, -0.12 or 51°30′N 0°7′W.`);
  }
  if (Math.abs(latitude.value) > 90 || Math.abs(longitude.value) > 180) {
    throw new ApiError(
      422,
      `"${text}" is out of range: latitude comes first and is at most 90°, longitude 180°.`,
    );
  }
  return { lat_deg: latitude.value, lon_deg: longitude.value };
}
