// The chosen event's things stay bright in the video, and the rest is dimmed.

// Corners are in thousandths of the picture. They move between samples, as the drawn boxes do.
function boxAt(track, time) {
  const place = sampleAt(time), near = moments[place], far = moments[place + (time < near.time ? -1 : 1)];
  const from = near.boxes[track], to = far?.shot === near.shot && far.boxes[track];
  if (!from || !to) return from;
  return from.map((at, corner) => at + ((to[corner] - at) * (time - near.time)) / (far.time - near.time));
}

addEventListener("time", () => {
  const tracks = isChosenNow() ? chosen.tracks.filter((track) => boxAt(track, now)) : [];
  const drawn = (track, attributes) => {
    const [x1, y1, x2, y2] = boxAt(track, now).map((at) => at / 10);
    return svg("rect", { x: `${x1}%`, y: `${y1}%`, width: `${x2 - x1}%`, height: `${y2 - y1}%`, ...attributes });
  };
  byId("spotlight").toggleAttribute("hidden", !tracks.length);
  byId("holes").replaceChildren(...tracks.map((track) => drawn(track, {})));
  byId("lit").replaceChildren(...tracks.map((track) => drawn(track, { stroke: colourOf(track) })));
});
