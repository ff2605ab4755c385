// A zone's outline while it is edited: polygons of rings of corners, with an undo history.

const MIN_RING_CORNERS = 3;

const getDistance = (first, second) => Math.hypot(first.x_m - second.x_m, first.y_m - second.y_m);

function projectOntoSegment(point, start, end) {
  const [dx, dy] = [end.x_m - start.x_m, end.y_m - start.y_m];
  const fraction = ((point.x_m - start.x_m) * dx + (point.y_m - start.y_m) * dy) / (dx * dx + dy * dy) || 0;
  const clamped = Math.min(1, Math.max(0, fraction));
  return { x_m: start.x_m + clamped * dx, y_m: start.y_m + clamped * dy };
}

export class ZoneOutline {
  #history = [];

  /** `polygonsM` nests as the API's `polygons_m` does. */
  constructor(polygonsM = [[[]]]) {
    this.polygons = polygonsM.map((rings) => rings.map((ring) => ring.map(([x_m, y_m]) => ({ x_m, y_m }))));
  }

  get corners() {
    return this.polygons.flat(2);
  }

  get canUndo() {
    return this.#history.length > 0;
  }

  get isComplete() {
    return this.polygons[0][0].length >= MIN_RING_CORNERS;
  }

  /** The edge closest to `point`: its `ring`, the `index` of its end, and the `projection` of `point` on it. */
  findNearestEdge(point) {
    const edges = this.polygons.flat().flatMap((ring) =>
      ring.map((start, index) => {
        const projection = projectOntoSegment(point, start, ring[(index + 1) % ring.length]);
        return { ring, index: index + 1, projection, distance: getDistance(point, projection) };
      }),
    );
    return edges.reduce((nearest, edge) => (edge.distance < nearest.distance ? edge : nearest));
  }

  /** Inserts `corner` into `edge`, or without one after the last corner of the first ring. */
  addCorner(corner, edge) {
    this.#saveState();
    if (edge) edge.ring.splice(edge.index, 0, corner);
    else this.polygons[0][0].push(corner);
  }

  moveCorner(corner, point) {
    this.#saveState();
    Object.assign(corner, point);
  }

  /** A hole or a further polygon that is left with too few corners is removed whole. */
  removeCorner(corner) {
    this.#saveState();
    const isRing = (ring) => ring.length >= MIN_RING_CORNERS;
    const remaining = this.polygons.map((rings) =>
      rings.map((ring) => ring.filter((other) => other !== corner)),
    );
    const complete = remaining.filter(([exterior]) => isRing(exterior)).map((rings) => rings.filter(isRing));
    this.polygons = complete.length > 0 ? complete : [[remaining[0][0]]];
  }

  undo() {
    this.polygons = this.#history.pop() ?? this.polygons;
  }

  toJSON() {
    return this.polygons.map((rings) => rings.map((ring) => ring.map(({ x_m, y_m }) => [x_m, y_m])));
  }

  #saveState() {
    this.#history.push(structuredClone(this.polygons));
  }
}
