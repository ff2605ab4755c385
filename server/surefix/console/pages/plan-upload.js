// Previews a picture or a PDF, and opens it in the plan editor.

import { server } from "../lib/api.js";
import * as ui from "../lib/ui.js";
import { editPlan } from "./plan-editor.js";

const INITIAL_WIDTH_M = 50; // only used to draw the picture until its scale is set

/** Has the server render one page of `file`. The picture's URL is valid until `signal` aborts. */
export async function renderPreview(file, pageNumber, signal) {
  const options = { file, query: { page: pageNumber }, storesNothing: true, signal };
  const response = await server.raw("POST", "plan-previews", options);
  const image = new Image();
  image.src = URL.createObjectURL(await response.blob());
  signal.addEventListener("abort", () => URL.revokeObjectURL(image.src));
  await image.decode();
  const { src: url, width: width_px, height: height_px } = image;
  return {
    pageNumber,
    pageCount: Number(response.headers.get("Plan-Pages")),
    picture: { url, width_px, height_px, m_per_px: INITIAL_WIDTH_M / width_px },
  };
}

/**
 * Edits `preview`, the first page of `file`, starting at the origin of `currentPlan` if there is one.
 * `onSave` receives the placement and the `page` that is on screen. The other options are editPlan's.
 */
export function editUploadedPlan({ file, preview, currentPlan, signal, onSave, onCancel, ...editorOptions }) {
  const origin = { origin_x_m: currentPlan?.origin_x_m ?? 0, origin_y_m: currentPlan?.origin_y_m ?? 0 };
  const cancellation = new AbortController();
  const editorSignal = AbortSignal.any([signal, cancellation.signal]);

  // One render runs at a time, and the loop ends only when the picture matches the field.
  async function showSelectedPage(input) {
    try {
      while (input.validity.valid && input.valueAsNumber !== preview.pageNumber) {
        preview = await renderPreview(file, input.valueAsNumber, editorSignal);
        replacePicture({ ...preview.picture, ...origin });
      }
    } catch (error) {
      input.value = preview.pageNumber;
      if (!editorSignal.aborted) throw error;
    }
  }

  const pageField =
    preview.pageCount > 1 &&
    ui.numberField(`Page of the PDF, 1 to ${preview.pageCount}`, "page", {
      value: preview.pageNumber,
      min: 1,
      max: preview.pageCount,
      step: 1,
      oninput: ({ target }) => ui.attempt(target, () => showSelectedPage(target)),
    });
  const replacePicture = editPlan({
    ...editorOptions,
    plan: { ...preview.picture, ...origin },
    scaled: false,
    extra: pageField,
    onSave: (placement) => onSave({ ...placement, page: preview.pageNumber }),
    onCancel() {
      cancellation.abort();
      onCancel();
    },
  });
}
