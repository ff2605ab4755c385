import { h, refill } from "../lib/dom.js";
import { colour, count, when } from "../lib/format.js";
import { SiteMap } from "../lib/map.js";
import * as ui from "../lib/ui.js";
import { createFindingNote, drawFindings, SUSPECT_COLOUR } from "./survey-findings.js";
import { SurveyImport } from "./survey-import.js";

const FADED = "#b9c4ce";

export default async function surveysPage(page) {
  const { site, api, reload } = page;
  let [surveys, coverage] = await api.getAll("surveys", "coverage");
  const map = new SiteMap(page);
  const panel = ui.panel();
  let selected = null; // a survey with its points
  let [findings, findingsError, shownFinding] = [[], null, null];
  let findingsRequestCount = 0;
  let isImporting = false;

  /** Shows the places in use, faded if there are other `points` to pick out. */
  function plot(points, suspects) {
    const dots = (some, fillColor) =>
      some.filter(({ floor }) => floor === map.floor).map((point) => map.dot(point, fillColor));
    map.include([...coverage.points, ...(points ?? []), ...suspects.flatMap((each) => each.points)]);
    map.draw(() => [
      dots(coverage.points, points ? FADED : colour(0)),
      dots(points ?? [], colour(1)),
      drawFindings(map, suspects),
    ]);
    if (points?.length > 0 && !points.some(({ floor }) => floor === map.floor))
      map.showFloor(points[0].floor);
  }

  function showLegend(pointsLabel, suspects) {
    map.legend(
      pointsLabel && [
        h("span", ui.swatch(colour(1)), pointsLabel),
        coverage.places > 0 && h("span", ui.swatch(FADED), "Other places in use"),
      ],
      suspects.length > 0 && h("span", ui.swatch(SUSPECT_COLOUR), "Suspect places"),
    );
  }

  /** The checks take seconds on a large site, so the page does not wait for them. */
  async function loadFindings() {
    const requestNumber = ++findingsRequestCount;
    const outcome = await api.get("survey-findings", { signal: page.signal }).then(
      (loaded) => [loaded, null],
      (error) => [[], error],
    );
    if (page.signal.aborted || requestNumber !== findingsRequestCount) return;
    const isUnchanged = findings.length + outcome[0].length === 0 && !findingsError && !outcome[1];
    [findings, findingsError, shownFinding] = [...outcome, null];
    if (!isUnchanged) browse();
  }

  function showFinding(finding) {
    [selected, shownFinding] = [null, finding];
    browse();
    map.showFloor(finding.points[0].floor);
    map.fit();
    map.goTo(finding.points[0]);
  }

  async function decide(finding, trusted) {
    await api.patch(`surveys/${finding.survey}`, { json: { decisions: { [finding.key]: trusted } } });
    if (Boolean(trusted) !== Boolean(finding.trusted)) ui.toast("Train again for this to take effect.");
    [finding.trusted, shownFinding] = [trusted, null];
    browse();
  }

  function enough() {
    const { places, needed_for_90, needed_for_95 } = coverage;
    if (needed_for_95 === 0)
      return h("p.note.good", `${count(places, "place")} surveyed: enough for 95% regions.`);
    const for90 = needed_for_90 > 0 ? `${needed_for_90} more for 90% regions, and ` : "";
    return h(
      "p.note.warn",
      `${count(places, "place")} surveyed. It takes ${for90}${needed_for_95} more for 95% regions.`,
    );
  }

  function line(survey) {
    const name = h(
      "button.text-button",
      { ariaPressed: survey.id === selected?.id, "data-focus": `show ${survey.id}` },
      survey.name,
    );
    name.onclick = () => ui.attempt(name, () => select(survey));
    const use = h("input", { type: "checkbox", checked: survey.included, "data-focus": `use ${survey.id}` });
    use.ariaLabel =
      use.title = `${survey.test_walk || survey.unlabelled ? "Use" : "Train on"} ${survey.name}`;
    use.onchange = () => ui.attempt(use, () => include(survey, use.checked).finally(browse));
    const facts = [count(survey.scans, "scan"), survey.devices.slice(0, 2).join(", ")];
    return ui.item(
      use,
      [
        name,
        " ",
        !survey.included && ui.badge("Left out", "warn"),
        " ",
        survey.test_walk && ui.badge("Test walk"),
        survey.unlabelled && ui.badge("No positions"),
      ],
      [h("div", facts.filter(Boolean).join(" · ")), when(survey.created_at)],
      ui.iconButton("edit", `Edit ${survey.name}`, () => edit(survey)),
      ui.iconButton("trash", `Delete ${survey.name}`, () => remove(survey)),
    );
  }

  function browse() {
    if (isImporting) return;
    const suspects = shownFinding ? [shownFinding] : findings.filter(({ trusted }) => !trusted);
    plot(selected?.points, suspects);
    showLegend(selected && "This survey", suspects);
    const how = "Walk the site with the Android app, or import a CSV of scans taken at known points.";
    refill(
      panel,
      surveys.length === 0
        ? ui.empty("surveys", "No surveys yet", how, ui.link("Pair a phone", page.href("keys")))
        : enough(),
      findingsError && h("p.note.bad", `The surveys could not be checked. ${findingsError.message}`),
      findings.map((finding) =>
        createFindingNote(finding, {
          onShow: () => showFinding(finding),
          onDecide: (trusted) => decide(finding, trusted),
        }),
      ),
      ui.dropZone(
        "Import CSV files",
        "Drop them here, or choose them. You see their points first.",
        ".csv,.tsv,.txt,.gz",
        importFiles,
        { multiple: true },
      ),
      surveys.length > 0 && [
        h(
          "div",
          h("h2", count(surveys.length, "survey")),
          h("small", "Models use the ticked ones. Click a name to see its places."),
        ),
        ui.list(surveys.map(line)),
        ui.link("Go on to training", page.href("models")),
      ],
    );
  }

  async function select(survey) {
    shownFinding = null;
    selected = survey.id === selected?.id ? null : await api.get(`surveys/${survey.id}`);
    browse();
  }

  async function include(survey, included) {
    await api.patch(`surveys/${survey.id}`, { json: { included } });
    [surveys, coverage] = await api.getAll("surveys", "coverage");
    loadFindings();
    ui.toast(`${included ? "Included" : "Left out"}. Train again for it to take effect.`);
  }

  async function edit(survey) {
    const fields = [
      ui.field("Survey name", "name", { value: survey.name, maxLength: 200 }),
      !survey.unlabelled &&
        h(
          "label.toggle",
          h("input", { type: "checkbox", name: "test_walk", checked: survey.test_walk }),
          "Test walk: grade models with it, and never train on it",
        ),
    ];
    const save = ({ name, test_walk }) =>
      api.patch(`surveys/${survey.id}`, { json: { name, test_walk: Boolean(test_walk) } });
    if (await ui.ask("Edit survey", fields, "Save", save)) reload();
  }

  async function remove(survey) {
    const text = `Its ${count(survey.scans, "scan")} will be gone for good. To keep them but not train on them, untick the survey.`;
    if (
      await ui.confirm(`Delete ${survey.name}?`, text, "Delete survey", () =>
        api.delete(`surveys/${survey.id}`),
      )
    )
      reload();
  }

  function importFiles(files) {
    isImporting = true;
    const onPreview = (result) => {
      plot(result?.points, result?.findings ?? []);
      showLegend(result && "Not saved yet", result?.findings ?? []);
    };
    const onEnd = (savedCount) => {
      isImporting = false;
      if (savedCount > 0) return reload();
      browse();
      map.fit();
    };
    return new SurveyImport(page, panel, files, { onPreview, onEnd }).openNextFile();
  }

  browse();
  loadFindings();
  return ui.page(
    "Surveys",
    "Scans taken at known places, which models learn from.",
    null,
    ui.workspace(map, panel),
  );
}
