import { poll, server } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import * as ui from "../lib/ui.js";
import { comparison } from "./model-comparison.js";
import {
  createCalibrationNote,
  createLayoutNote,
  createModelTable,
  createRetrainingNote,
} from "./model-list.js";

const METHODS = {
  radiomap: "Radio map (recommended)",
  forest: "Random forest",
  knn: "Clustered nearest neighbours",
};

export default async function modelsPage(page) {
  const { site, api, signal, reload } = page;
  const [status, jobs, surveys, positions] = await api.getAll("training", "jobs", "surveys", "ap-positions");
  const models = await api.get("models"); // after the status, which detects a damaged model
  models.sort((a, b) => b.number - a.number);
  const used = surveys.filter((survey) => survey.included && !survey.test_walk && !survey.unlabelled);
  const training = h(".stack");

  function offerTraining(lastJob) {
    if (used.length === 0 && positions.length === 0) {
      const text = "A model learns from surveys, or from the positions of APs that range.";
      return fill(
        training,
        ui.empty(
          "surveys",
          "Nothing to train on",
          text,
          ui.link("Go to surveys", page.href("surveys"), "primary"),
          ui.link("Place the APs", page.href("ap-positions")),
        ),
      );
    }
    const scans = used.reduce((sum, survey) => sum + survey.scans, 0);
    const start = async (json) => follow(await api.post("train", { json }));
    const form = ui.form(
      ui.choice("Method", "method", used.length > 0 ? METHODS : { radiomap: METHODS.radiomap }),
      models.length > 0 ? "Retrain" : "Train",
      start,
    );
    form.classList.add("inline");
    const takeover =
      "Fixes keep flowing meanwhile, and the new model takes over unless it is clearly worse or covers less.";
    fill(
      training,
      h(
        "div",
        h("h2", "Train"),
        h(
          "p.muted",
          used.length > 0 && `Uses ${count(scans, "scan")} from ${count(used.length, "survey")}. `,
          positions.length > 0 &&
            `The radio map uses the positions of ${count(positions.length, "AP")}, and scans without positions. `,
          models.length > 0 && takeover,
        ),
      ),
      lastJob?.state === "failed" &&
        h("p.note.bad", { role: "alert" }, `The last training failed: ${lastJob.error}`),
      form,
    );
  }

  function follow({ id }) {
    const bar = h("progress", { value: 0, ariaLabel: "Training progress" });
    const step = h("p.muted", { role: "status" }, "Starting");
    fill(training, h("h2", "Training"), bar, step);
    const check = async (options) => {
      const job = await server.get(`jobs/${id}`, options);
      bar.value = job.progress;
      fill(step, job.message);
      if (job.state === "queued" || job.state === "running") return true;
      if (job.state === "succeeded")
        ui.toast(...(job.activated ? [`Model ${job.model} is answering.`] : [job.message, "warn"]));
      reload();
      return false;
    };
    poll(signal, 400, check, (error) => fill(step, error.message));
  }

  const running = jobs.find((job) => job.state === "queued" || job.state === "running");
  if (running) follow(running);
  else offerTraining(jobs[0]);
  const newestModel = positions.length > 0 && models[0] && (await api.get(`models/${models[0].number}`));
  const hasTestWalks = surveys.some((survey) => survey.included && survey.test_walk);
  const table = createModelTable(page, models, { servingModel: status.serving_model, hasTestWalks });
  return ui.page(
    "Models",
    "Each training makes a numbered model. One of them answers.",
    null,
    ui.column(
      createRetrainingNote(status),
      createCalibrationNote(
        page,
        models.find((model) => model.active),
      ),
      createLayoutNote(page, newestModel),
      ui.card(null, training),
      models.length > 0 && ui.card("All models", table),
      models.length > 1 && comparison(api, models),
    ),
  );
}
